"""Measurements in: tables, markers, smoothing, marker fitting."""
