"""Putting a measured motion on the ground: by its measured loads, or by its declared contacts."""
