"""What `teachable doctor` finds in frames and recordings."""
