"""The 64 places for the levels' phases, and who may take one."""

import numpy as np

from ..envelope import clamp, toward
from ..jit import inner
from ..layout import Record
from .rows import UNITS
from .state import ROUTED

SETTLED = 3
"""Visits after which a unit is a phase."""

_KEEP = 256  # readings for which each visit, up to 64, keeps an unused phase from being replaced


@inner
def clear_levels(levels: Record) -> None:
    levels.crowding = levels.age = levels.stayed = levels.dwell = 0
    levels.unit = levels.sure = levels.before = -1
    for unit in range(UNITS):
        levels.visits[unit] = levels.used[unit] = 0


@inner
def touch(state: Record, unit: int) -> None:
    state.levels.used[unit], state.levels.visits[unit] = state.steps, min(state.levels.visits[unit] + 1, 1e4)


@inner
def claim(state: Record, stage: int, routed: bool) -> int:
    """Take the unit longest out of use, or return -1. The first are left for those that need `routes`."""
    levels, spare, earliest = state.levels, -1, state.steps
    for place in range(UNITS):
        unit = place if routed else UNITS - 1 - place
        due = levels.used[unit] + int(_KEEP * clamp(levels.visits[unit] - SETTLED + 1, 0, 64))
        if due < earliest:
            spare, earliest = unit, due
    crowded = spare < 0 or (levels.visits[spare] > 0 and state.steps - levels.used[spare] < 4 * _KEEP)
    levels.crowding = toward(levels.crowding, 8 * crowded, 0.004 if crowded else 0.001)
    if spare >= 0:
        release(levels, spare)
        levels.stage[spare], levels.visits[spare], levels.used[spare] = stage, 1, state.steps
    return spare


@inner
def release(levels: Record, unit: int) -> None:
    levels.visits[unit] = levels.used[unit] = levels.scatter[unit] = levels.reported[unit] = 0
    for a in range(ROUTED):
        for b in range(ROUTED):
            if unit in (a, b, np.int64(levels.branch[a, b])):
                levels.branch[a, b] = 0
            if unit < ROUTED:
                levels.routes[unit, a, b] = levels.routes[a, unit, b] = levels.routes[a, b, unit] = 0
