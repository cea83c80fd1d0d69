"""From a capture's markers to a calibrated golfer and a swing."""
