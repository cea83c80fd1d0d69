"""What happens over time: simulation, ZTCF, sweeps, origins, sensitivity, uncertainty."""
