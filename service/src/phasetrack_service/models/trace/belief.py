"""The forward filter of the ring: which cell is the stream in?

The belief has three parts. `fitting`: in a cell, and following its template. `astray`: in a cell, but
doing something else, as a school does on a Sunday. `lost`: anywhere, after an interruption.
"""

import numpy as np

from ..envelope import clamp
from ..jit import inner, on_stack
from ..layout import Record
from .rows import UNITS, Row, f32, peak, total

# Chances at each turn. Those of a slip and of a jump are floors, under rates that the ring learns.
STRAY, RETURN, FIND, SLIP, JUMP = 0.01, 0.15, 0.1, 1e-6, 1e-4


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
    slip, jump = f32(SLIP + ring.slips / 2), f32(JUMP + ring.jumps)
    onward, stays = f32(1 - STRAY - 2 * slip - jump), f32(1 - RETURN - jump)
    found, cells = f32(ring.lost * FIND / ring.cells + 1e-12), np.int32(ring.cells)
    for c in range(UNITS):
        fitted, strayed, inside = ring.fitting[c + 1], ring.astray[c], f32(np.int32(c) < cells)
        prior = onward * fitted + slip * (ring.fitting[c] + ring.fitting[c + 2]) + f32(RETURN) * strayed
        fitting[c] = (prior + found) * evidence[c] * inside
        astray[c] = (stays * strayed + f32(STRAY) * fitted + f32(1e-15)) * inside
        belief[c] = fitting[c] + astray[c]
    lost = ring.lost * (1 - FIND) + jump * (1 - ring.lost)
    scale = f32(1 / (total(belief) + lost))
    for c in range(UNITS):
        ring.fitting[c + 2], ring.astray[c + 1] = scale * fitting[c], scale * astray[c]
    _close(ring)
    ring.cell, ring.lost = peak(belief), clamp(scale * lost, 0.0, 1.0)
    ring.confidence = clamp(scale * belief[ring.cell], 0.0, 1.0)
    return bool(scale * fitting[ring.cell] > 0.015)
