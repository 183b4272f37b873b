"""The models, as numba kernels over plain arrays."""
