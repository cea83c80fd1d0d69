"""What is wrong with measured samples.

A fault is repaired where the repair is certain, and otherwise named.
"""
