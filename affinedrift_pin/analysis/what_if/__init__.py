"""What would have happened: branches, sweeps, sensitivity and uncertainty."""
