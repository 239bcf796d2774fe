# Between the nodes: what the object map adds to the scene.

string memory_id
uint32[] nearby          # The categories that are remembered near the camera.
uint32[] homes           # Categories that a person gave a home ...
uint32[] home_contexts   # ... and the context of each.
