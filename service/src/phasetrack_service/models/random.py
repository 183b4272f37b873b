"""A seeded generator that lives in a model's state, so that saving a map saves its future draws too."""

import numpy as np

from .base import Weights
from .jit import inner, kernel
from .layout import Layout, Record, integer

RANDOM = Layout(word=integer(0, 2**64 - 1, dtype=np.uint64))
"""The state of SplitMix64 (Steele, Lea and Flood, 2014)."""


def seed_random(random: Record, seed: int) -> None:
    random.word = seed % 2**64


@inner
def _word(random: Record) -> np.uint64:
    random.word += np.uint64(0x9E3779B97F4A7C15)
    bits: np.uint64 = random.word
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inner
def uniform(random: Record) -> float:
    """The next draw from [0, 1). It has 24 bits, so it is the same number as a float32."""
    return float(np.int64(_word(random) >> np.uint64(40)) * 2.0**-24)


@kernel
def fill_uniform(random: Record, out: Weights) -> None:
    """Draws from [0, 1), by MurmurHash3's finaliser over a counter: 32-bit work, which vectorises."""
    counter = np.uint32(_word(random))
    for i in range(len(out)):
        bits = counter = np.uint32(counter + np.uint32(0x9E3779B9))
        bits = np.uint32((bits ^ (bits >> np.uint32(16))) * np.uint32(0x85EBCA6B))
        bits = np.uint32((bits ^ (bits >> np.uint32(13))) * np.uint32(0xC2B2AE35))
        out[i] = np.float32(np.int32(bits >> np.uint32(8))) * np.float32(2.0**-24)
