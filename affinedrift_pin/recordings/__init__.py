"""Files in: tables, bags, C3D, TRC and measured loads."""
