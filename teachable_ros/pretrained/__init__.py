"""How the nodes use `models_node` without ever waiting for it."""
