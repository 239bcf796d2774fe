# What the object map adds to the scene. Ids are those of `categories` and `contexts`.

std_msgs/Header header        # The stamp of the last frame.
string memory_id
uint32[] nearby_ids           # The categories that are remembered near the camera.
uint32[] home_category_ids    # Categories that a person gave a home ...
uint32[] home_context_ids     # ... and the context of each.
