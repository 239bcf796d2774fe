# Every context, and what became of earlier ones.

ContextInfo[] contexts
uint32[] merged_ids           # Contexts that were merged away ...
uint32[] successor_ids        # ... and the context that stands for each now.
