"""Mechanics derived a second time, from the URDF and the plant file's keys alone.

Nothing here may import Pinocchio or the rest of the package's mechanics: a shared mistake would
pass for agreement. Six-vectors are linear, then angular, and units are SI. A body's `spin` is its
angular velocity, and a `bias` is the acceleration that remains when the joint accelerations are
zero.
"""
