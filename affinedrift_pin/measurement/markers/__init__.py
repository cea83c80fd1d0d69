"""From marker tracks to joint angles: cleaning, calibration and fitting."""
