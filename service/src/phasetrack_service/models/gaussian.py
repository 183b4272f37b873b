"""Gaussians from arithmetic alone, because libm's `exp` gives different bits on different processors."""

import math

import numpy as np

from .base import Weights


def gaussian_taps(deviation: float, radius: int) -> Weights:
    """A blur's weights at distances 0 to `radius`. Mirrored about the first, they sum to 1."""
    taps = [_exp(-0.5 * (distance / deviation) * (distance / deviation)) for distance in range(radius + 1)]
    return (np.array(taps) / (2 * math.fsum(taps) - 1)).astype(np.float32)


def _exp(x: float) -> float:
    power = 1 + max(x, -40.0) / 2**28
    for _ in range(28):
        power *= power
    return power
