# A change to the lessons that `undo` can take back.

uint64 id                       # Never given to another change.
string description              # Such as "teach 'mug'".
float64 time                    # Seconds since 1970; 0 if it is not known.
