"""What `console_node` needs of the other nodes."""
