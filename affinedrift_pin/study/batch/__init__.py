"""Many motions: the manifest, the run and the study's table."""
