"""Independent models of a plant, and their comparison with the Pinocchio result."""
