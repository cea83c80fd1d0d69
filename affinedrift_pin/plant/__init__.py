"""A description made ready to compute with: coordinates, loads, inputs and constraints."""
