"""`./run demo`: the nodes, taught through their services by a simulated person."""
