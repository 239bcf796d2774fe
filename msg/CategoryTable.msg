# Between the nodes: everything that has been taught, by category id. An id that is not listed was forgotten or merged.

string memory_id          # Names the memory that the ids belong to.
uint32[] labels_keys
string[] labels
uint32[] view_counts_keys
uint32[] view_counts
uint32[] successors_keys  # Categories that were merged away ...
uint32[] successors       # ... and the category that holds the views of each now.
Group[] groups
uint64 last_lesson        # Number of the newest stored view.
