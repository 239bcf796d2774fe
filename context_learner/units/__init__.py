"""What all methods share: a visible unit for each label, and a hidden unit for each context."""
