"""Mechanics derived a second time, from the URDF and the declaration alone.

Nothing here may import Pinocchio or the rest of the package's mechanics: a shared mistake would
pass for agreement. Six-vectors are linear, then angular, and units are SI.
"""
