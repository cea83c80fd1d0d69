"""The same mechanics for a single state, with nothing rebuilt for each call.

This is the one twin of the general solve, and it exists for speed alone. It covers the usual plants
and the ordinary states. For any other it gives None, and the general solve answers, warns or
refuses. A property test holds the two together.

NumPy's cost here is per call, not per number, so the code is written for few calls. That is why it
uses `.dot` for `@`, and BLAS and LAPACK directly.
"""
