# Between the nodes: every context by its id, and what became of earlier ones.

uint32[] contexts_keys
ContextInfo[] contexts
uint32[] successors_keys   # Contexts that were merged away ...
uint32[] successors        # ... and the context that stands for each now.
