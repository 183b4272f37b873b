"""Gaussians from arithmetic alone, because libm's `exp` gives different bits on different processors."""

import math

import numpy as np

from .base import Weights
from .jit import inner
from .simd import LANES, Vector, smaller, splat


@inner
def bell(deviations: Vector) -> Vector:
    """exp(−d²/2) to within 1e-5. It stops falling at 1e-14, far above the denormals."""
    x = smaller(deviations * deviations, splat(64)) * splat(-1 / 64)
    power = splat(1 / 120)
    for coefficient in (1 / 24, 1 / 6, 1 / 2, 1.0, 1.0):
        power = power * x + splat(coefficient)
    for _ in range(5):
        power = power * power
    return power


def gaussian_taps(deviation: float, radius: int) -> Weights:
    """A blur's weights at distances 0 to `radius`. Mirrored about the first, they sum to 1."""
    distances = (np.arange((radius // LANES + 1) * LANES) / deviation).astype(np.float32)
    taps = bell(distances.reshape(-1, LANES)).ravel()[: radius + 1]
    return np.asarray(taps / (2 * math.fsum(taps) - 1), np.float32)
