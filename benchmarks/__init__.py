"""Speed beside other tools. Run `python -m benchmarks`; docs/benchmarks.md gives the method."""

import os

# Set before NumPy loads: every comparison is on one thread.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
