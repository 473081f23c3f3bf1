"""Makes the shipped weights from simulation alone. Needs the `train` extra."""
