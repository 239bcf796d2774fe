# Between the nodes: every context by its id, and what became of earlier ones.

uint32[] contexts_keys
ContextInfo[] contexts
uint32[] successors_keys   # Contexts that were merged away ...
uint32[] successors        # ... and the context that stands for each now.
uint32[] marks_keys        # Every id so far ...
uint32[] marks             # ... and what tells its context from one that had it in a file that is gone.
