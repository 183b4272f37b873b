"""A map's units: the cells of a square grid that lie inside a disc, and their activity."""

import math

import numpy as np
from numpy.typing import NDArray

from ..jit import inner
from ..layout import Field, Layout, Record, fixed, integer, real
from ..simd import LANES, at_most, first_bit, load, splat

MAX_RADIUS = 24
MAX_STRIDE = 2 * MAX_RADIUS
MAX_CELLS = MAX_STRIDE * MAX_STRIDE


def grid() -> Field:
    """A number for each cell, row after row."""
    return real(MAX_CELLS, np.float32)


DISC = Layout(
    inside=fixed(np.float32, MAX_CELLS),  # 1 for a unit, else 0
    side=fixed(np.int64),  # 2R − 1: the paper's rows and columns 0 and 2R hold no unit
    stride=fixed(np.int64),  # the side in whole vectors' worth of cells
    cells=fixed(np.int64),
    units=fixed(np.int64),
)

ACTIVITY = Layout(
    u=grid(),
    active=integer(0, MAX_CELLS - 1, MAX_CELLS, np.uint16),  # the cells where u > 0
    count=integer(0, MAX_CELLS),
)


def start_disc(disc: Record, radius: int) -> None:
    disc.side = 2 * radius - 1
    disc.stride = math.ceil(disc.side / LANES) * LANES
    disc.cells = disc.side * disc.stride
    rows, columns = np.divmod(np.arange(disc.cells), disc.stride)
    disc.inside[: disc.cells] = (rows + 1 - radius) ** 2 + (columns + 1 - radius) ** 2 < radius**2
    disc.units = np.count_nonzero(disc.inside)


def square(disc: Record, values: NDArray[np.float32]) -> NDArray[np.float32]:
    """A grid in the paper's coordinates, with 2R + 1 rows and columns, and 0 outside the disc."""
    return np.pad((values * disc.inside)[: disc.cells].reshape(-1, disc.stride)[:, : disc.side], 1)


@inner
def list_active(disc: Record, activity: Record) -> None:
    u, count = activity.u[:], 0
    for first in range(0, disc.cells, 64):
        cells = 0
        for at in range(0, 64, LANES):
            cells |= at_most(splat(1e-9), load(u, first + at)) << at
        while cells:
            activity.active[count] = first + first_bit(cells)
            count += 1
            cells &= cells - 1
    activity.count = count


@inner
def barycentre(disc: Record, activity: Record) -> tuple[float, float]:
    """Equation 7, as a row and a column."""
    row, column, mass = 0.0, 0.0, 1e-30
    for cell in activity.active[: activity.count]:
        row += activity.u[cell] * (cell // disc.stride + 1)
        column += activity.u[cell] * (cell % disc.stride + 1)
        mass += activity.u[cell]
    return row / mass, column / mass
