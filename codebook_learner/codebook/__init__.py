"""Visual words: Gaussian mixtures learned one view at a time, and the encoding of a view with them."""
