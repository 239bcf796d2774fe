"""Cuts a frame into objects. `finder` lists the steps in order, and each has a file here."""
