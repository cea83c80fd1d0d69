"""The consistent fit: a motion moved, within its markers' error, until the ground explains it."""
