"""The forward filter of the ring: which cell is the stream in?

The belief has three parts. `fitting`: in a cell, and following its template. `astray`: in a cell, but
doing something else, as a school does on a Sunday. `lost`: anywhere, after an interruption.
"""

import numpy as np

from ..envelope import clamp
from ..jit import inner, on_stack
from ..layout import Record
from ..simd import LANES, count_from, larger, load, smaller, splat, store, total
from .rows import UNITS, Row, f32, peak

# Chances at each turn. Those of a slip and of a jump are floors, under rates that the ring learns.
STRAY, RETURN, FIND, SLIP, JUMP = 0.01, 0.15, 0.1, 1e-6, 1e-4
_LEAST = 1e-12  # keeps a belief from becoming a denormal


@inner
def stand_at_end(ring: Record) -> None:
    for c in range(UNITS):
        ring.fitting[2 + c], ring.astray[1 + c] = c == ring.cells - 1, 0
    ring.cell, ring.lost = ring.cells - 1, 0.0
    _close(ring)


@inner
def _close(ring: Record) -> None:
    """Copy the last cells to the front, so that each cell's predecessors lie just before it."""
    ring.fitting[0], ring.fitting[1] = ring.fitting[ring.cells], ring.fitting[ring.cells + 1]
    ring.astray[0] = ring.astray[ring.cells]


@inner
def update_belief(ring: Record, evidence: Row) -> bool:
    """Move the belief on by one cell and weigh it. Returns whether its peak fits the template at all."""
    rows = on_stack((3, UNITS), np.float32)
    fitting, astray, belief = rows[0], rows[1], rows[2]
    slip, jump = SLIP + ring.slips / 2, JUMP + ring.jumps
    onward, slips = splat(f32(1 - STRAY - 2 * slip - jump)), splat(f32(slip))
    strays, stays, returns = splat(f32(STRAY)), splat(f32(1 - RETURN - jump)), splat(f32(RETURN))
    found, summed = splat(f32(ring.lost * FIND / ring.cells + _LEAST)), splat(f32(0))
    for c in range(0, ring.cells, LANES):
        fitted, strayed = load(ring.fitting[:], c + 1), load(ring.astray[:], c)
        slipped = slips * (load(ring.fitting[:], c) + load(ring.fitting[:], c + 2))
        inside = smaller(larger(splat(f32(ring.cells)) - count_from(f32(c)), splat(f32(0))), splat(f32(1)))
        fits = ((onward * fitted + slipped) + (returns * strayed + found)) * (load(evidence, c) * inside)
        strays_now = (stays * strayed + strays * fitted + splat(f32(_LEAST))) * inside
        store(fitting, c, fits)
        store(astray, c, strays_now)
        store(belief, c, fits + strays_now)
        summed = summed + (fits + strays_now)
    lost = ring.lost * (1 - FIND) + jump * (1 - ring.lost)
    scale = f32(1 / (total(summed) + lost))
    for c in range(0, ring.cells, LANES):
        store(ring.fitting[:], c + 2, splat(scale) * load(fitting, c))
        store(ring.astray[:], c + 1, splat(scale) * load(astray, c))
    _close(ring)
    ring.cell, ring.lost = peak(belief, ring.cells), clamp(float(scale) * lost, 0.0, 1.0)
    ring.confidence = clamp(scale * belief[ring.cell], 0.0, 1.0)
    return bool(scale * fitting[ring.cell] > 0.015)
