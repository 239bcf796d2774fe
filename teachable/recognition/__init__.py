"""The four parts that both `Perception` and the nodes are made of, and what they use."""
