"""What holds at one state: W, the decomposition, its outputs, inverse dynamics, authority."""
