# The kind of place that the robot is in.

uint8 NO_INPUT=0                 # No frame has come for 3 s.
uint8 NOTHING_KNOWN=1            # Nothing that it has learned is in sight.
uint8 SETTLING=2                 # The scene is still changing.
uint8 STABLE=3

std_msgs/Header header           # Of the last evidence.
uint8 state
uint32 id                        # 0: none.
string name
float32 probability
float32 new_place                # The probability of a place that it has not seen.
ContextInfo[] ancestors          # The contexts above this one, from general to specific.
ContextMatch[] alternatives      # Other likely contexts. A scene that mixes two has the second here.
string[] objects                 # The taught labels in the scene, and a detector's.
string[] untaught                # Its other things, such as "small red thing", and its furniture.
string[] because                 # Those of both that speak most for this context.
LabelProbability[] expected      # Not seen, likeliest first.
LabelProbability[] out_of_place  # Seen, but unlikely here.
ContextMatch sure                # The most specific of it and its ancestors with a probability of 0.9 or more; else id 0.
