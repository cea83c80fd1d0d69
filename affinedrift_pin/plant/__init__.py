"""A description made ready to compute with: coordinates, loads, inputs, constraints, and terms from
Pinocchio.
"""
