# A real thing, where it was last seen.

uint32 id                           # Lasting, and never given to another thing. Not an id from `objects`.
string label                        # Empty for an unknown thing.
float32 confidence                  # In `label`, pooled over the sightings, from 0 to 1.
geometry_msgs/Pose pose             # Centre of the box in the fixed frame: z up from the surface, x along the longer side.
geometry_msgs/Vector3 size          # Full extents of that box.
string shape                        # "box" or "cylinder".
uint32 surface_id                   # Of what it stands on; 0 if that is not known.
bool in_sight
uint32 object_id                    # Its id on `objects` while it is in sight, or else 0.
builtin_interfaces/Time last_seen   # The stamp of the last frame that showed it.
uint32 sightings                    # Frames that showed it.
uint32 context_id                   # Of the place where it stands; 0 if that is not known.
float64 time                        # When it was last seen, in seconds since 1970 whatever the stamps say; or 0.
uint32 last_object_id               # Its id on `objects` then; 0 after a restart.
