"""The declared model: URDF checks, plant file, inputs, passive loads, constraints."""
