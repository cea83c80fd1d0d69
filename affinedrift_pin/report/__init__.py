"""The page, its 3D scene and its plots. It draws what it is given, and computes no mechanics."""
