"""`./run demo`: the four nodes, taught through their services by a simulated person."""
