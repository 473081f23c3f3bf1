"""Physical laws, each written once for the estimator, the correction and the simulator.

The elementwise laws take NumPy arrays or PyTorch tensors alike.
"""
