"""Arithmetic on rows of 64 floats, written so that it vectorises and gives the same bits anywhere."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..base import MAX_PHASES
from ..jit import inner
from ..layout import Field, Record, Shape, real

UNITS = MAX_PHASES
f32 = np.float32

Row: TypeAlias = NDArray[np.float32]
Channels: TypeAlias = Record
"""An array of `state.CHANNEL` records."""


def single(shape: Shape = ()) -> Field:
    return real(shape, np.float32)


@inner
def total(row: Row) -> float:
    """The sum, in eight chains that the processor can overlap."""
    result = f32(0)
    for lane in range(8):
        chain = row[lane]
        for i in range(1, UNITS // 8):
            chain += row[8 * i + lane]
        result += chain
    return float(result)


@inner
def peak(row: Row) -> int:
    """The index of the greatest value, to 5 digits. Non-negative floats order as their bits do."""
    best = np.int32(0)
    for i in range(UNITS):
        best = max(best, np.int32((f32(row[i]).view(np.int32) | (UNITS - 1)) - i))
    return int(~best & (UNITS - 1))
