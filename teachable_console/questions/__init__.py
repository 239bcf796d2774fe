"""What the robot keeps seeing and does not know, as questions for a person."""
