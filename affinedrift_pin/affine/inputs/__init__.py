"""What the inputs must be for a motion, and what they could do at a state."""
