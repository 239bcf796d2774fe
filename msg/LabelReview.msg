# How well the stored views of one label tell it from the others.

string label
uint32 view_count
bool needs_another_side     # Its views are all nearly the same.
string[] confused_with      # Labels that some of its views are taken for, likeliest first.
float32[] confusion_rates   # For each of those, the share of its views.
