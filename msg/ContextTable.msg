# Every context, what became of earlier ones, and what belongs where.

string memory_id              # Names the memory that the category ids belong to.
ContextInfo[] contexts
uint32[] merged_ids           # Contexts that were merged away ...
uint32[] successor_ids        # ... and the context that stands for each now.
uint32[] category_ids         # Categories that have been part of a scene ...
uint32[] usual_context_ids    # ... and the context in which each is likeliest.
uint8[] foreign               # A row for each of `contexts`, a column for each of `category_ids`: 1 if out of place there.
