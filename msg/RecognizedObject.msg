# An object in sight, and what it is taken for.

uint32 id                        # Stable while the object is in sight, never 0.
string label                     # Empty unless `known`.
bool known
string best_guess                # The likeliest label, even if not `known`. Empty if nothing was taught.
float32 confidence               # In `best_guess`, from 0 to 1.
uint32 category_id               # A lasting id of `label`, which no other label gets; 0 unless `known`.
string[] groups                  # Of `label`; without one, those that it is sure to be in.

string appearance_label          # As `label`, but without the context's prior. Contexts learn from this alone.
float32 appearance_confidence
uint32 appearance_category_id

geometry_msgs/Pose pose          # Centre of the visible box: z up from the surface, x along the longer side.
geometry_msgs/Vector3 size       # Full extents of that box.
bool supported                   # False for something held up.
bool truncated                   # Cut by the edge of the image.
sensor_msgs/PointCloud2 cloud    # Empty, except from `find_objects` with `include_cloud`.
