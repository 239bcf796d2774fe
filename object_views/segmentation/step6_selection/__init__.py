"""Which things stand on a surface or are held, and which are furniture or people."""
