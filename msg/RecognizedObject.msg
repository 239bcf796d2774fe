# An object in sight, and what it is taken for.

uint32 id                        # Stable while the object is in sight, never 0.
string label                     # Empty unless `known`.
bool known
string best_guess                # The likeliest label, even if not `known`. Empty if nothing was taught.
float32 confidence               # In `best_guess`, from 0 to 1.
uint32 category_id               # A lasting id of `label`, which no other label gets; 0 unless `known`.
string[] groups                  # Of `label`; without one, those that it is sure to be in.
uint32 kind_id                   # Shared by untaught things that look alike and keep being seen; else 0.

string appearance_label          # As `label`, but without the context's prior. Contexts learn from this alone.
float32 appearance_confidence
uint32 appearance_category_id

geometry_msgs/Pose pose          # Centre of the whole thing's box, as estimated: z up, x along the longer side.
geometry_msgs/Vector3 size       # Full extents of that box.
string shape                     # "cylinder" if the upright one in that box fits better, or else "box".
uint32 surface_id                # Of what it stands on; 0 if it is held, or if that is not in sight.
string camera                    # The name of the camera that sees it.
bool supported                   # False for something held up.
bool truncated                   # Cut by the edge of the image.
sensor_msgs/PointCloud2 cloud    # Empty, except from `find_objects` with `include_cloud`.
ObjectCrop[<=1] crop             # Likewise: its mask. The points of `cloud` are its pixels, row by row.
