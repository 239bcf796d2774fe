# Everything that has been taught. An id that is not listed was forgotten or merged.

string memory_id        # Names the memory that the ids belong to.
Category[] categories
uint32[] merged_ids     # Categories that were merged away ...
uint32[] successor_ids  # ... and the category that holds the views of each now.
uint64 last_lesson      # Number of the newest stored view, for `get_lesson`.
