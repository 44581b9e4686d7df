"""The classifier's training, in Numba kernels. It needs no torch."""
