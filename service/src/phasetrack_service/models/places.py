"""Phases for the papers' models, which only give a position: a phase is a place where winners gather."""

import numpy as np

from .base import MAX_PHASES
from .jit import inner
from .layout import Layout, Record, counter, integer, real

PLACES = Layout(
    used=integer(0, MAX_PHASES),
    last=integer(-1, MAX_PHASES - 1),
    clock=counter(),
    seen=counter(MAX_PHASES),
    centre=real((MAX_PHASES, 2)),
    following=real(MAX_PHASES),
)

_RATE = 0.1


@inner
def locate(
    places: Record, x: float, y: float, reach: float, value: float, learn: bool, verdict: Record
) -> None:
    """Write the verdict for a position. A place holds the positions within `reach` of its centre."""
    slot, least = -1, reach * reach
    for place in range(places.used):
        dx, dy = x - places.centre[place, 0], y - places.centre[place, 1]
        if dx * dx + dy * dy < least:
            slot, least = place, dx * dx + dy * dy
    verdict.born = learn and slot < 0
    if learn:
        if places.last >= 0:
            places.following[places.last] += _RATE * (value + 1e-12 - places.following[places.last])
        if slot < 0:
            slot = places.used if places.used < MAX_PHASES else int(np.argmin(places.seen))
            places.used = max(places.used, slot + 1)
            places.centre[slot, 0], places.centre[slot, 1], places.following[slot] = x, y, value
        places.centre[slot, 0] += _RATE * (x - places.centre[slot, 0])
        places.centre[slot, 1] += _RATE * (y - places.centre[slot, 1])
        places.clock += 1
        places.seen[slot] = places.clock
    places.last = verdict.slot = slot
    verdict.position[0], verdict.position[1] = x, y
    verdict.confidence = 1 - least / (reach * reach)
    verdict.forecast[0] = places.following[slot] if slot >= 0 else value
