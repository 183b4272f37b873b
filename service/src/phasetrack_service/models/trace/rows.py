"""Rows of float32, with an entry for each unit of the map."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..base import MAX_PHASES
from ..jit import inner
from ..layout import Field, Record, Shape, real
from ..simd import LANES, at_most, first_bit, larger, least, load, splat, total

UNITS = MAX_PHASES
f32 = np.float32

Row: TypeAlias = NDArray[np.float32]
Channels: TypeAlias = Record
"""An array of `state.CHANNEL` records."""


def single(shape: Shape = ()) -> Field:
    return real(shape, np.float32)


@inner
def row_sum(row: Row) -> np.float32:
    summed = splat(f32(0))
    for at in range(0, UNITS, LANES):
        summed = summed + load(row, at)
    return f32(total(summed))


@inner
def peak(row: Row, count: int) -> int:
    """The index of the first greatest of `count` values. The row holds zeros up to the next whole vector."""
    most = zeros = splat(f32(0))
    for at in range(0, count, LANES):
        most = larger(load(row, at), most)
    most, mask = splat(-least(zeros - most)), 0
    for at in range(0, count, LANES):
        mask |= at_most(most, load(row, at)) << at
    return min(first_bit(mask), count - 1)
