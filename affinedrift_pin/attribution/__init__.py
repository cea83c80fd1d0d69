"""Accounting along a measured motion."""
