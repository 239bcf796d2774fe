"""The default method: a growing Bernoulli mixture, with a tree built over its components."""
