"""The file formats that motions and markers come in."""
