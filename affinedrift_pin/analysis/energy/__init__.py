"""Energy flow along a motion."""
