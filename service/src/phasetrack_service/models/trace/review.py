"""Which map serves the stream: a ring, and of what period, or the levels."""

from ..jit import inner
from ..layout import Record
from .levels import discrete
from .memory import MATURE, active_share, compare, echo, whole_lag
from .period import best_multiple, fading, find_period, on_calendar, same_period, unexplained
from .ring import cells_for, seed_ring
from .rows import UNITS, Channels
from .state import BLOCK
from .stopwatch import switches


@inner
def review(state: Record, channels: Channels) -> bool:
    """Compare the last block, and now and then act on it. Returns whether the map was replaced."""
    ring, memory = state.ring, state.memory
    held = ring.period if ring.cells or state.free else 0.0
    patience = max(2 * ring.cells, 64) * (2 if ring.jumps > 0.01 else 1)  # longer if interruptions are usual
    failing = ring.failing >= patience or ring.idle
    was_broken, ring.broken = ring.broken, ring.cells > 0 and failing
    if ring.broken and not was_broken:
        memory.compared = memory.steady = 0  # the past would only mislead the search
    compare(memory, channels, held)
    every = BLOCK * (1 if memory.compared < 256 else 4 if memory.compared < MATURE else 32)
    if memory.compared % every:
        return False
    period = find_period(memory, held)
    memory.steady = memory.steady + every if abs(period - memory.candidate) < 0.09 * period else 0
    memory.candidate = period
    _choose_timekeeper(state, discrete(state.levels, channels[0]), every)
    replaced = _adopt(state, channels) or _drop(state, every)
    memory.long_lag = best_multiple(memory, ring.period) if ring.cells else 0
    return replaced


@inner
def _choose_timekeeper(state: Record, stepped: bool, elapsed: int) -> None:
    """Leave to the levels a cycle whose laps add up their errors, if it switches or a ring explains little.

    More is asked of a ring if the stream dwells on levels, so that the last value beats the last lap.
    Otherwise a day or a week is trusted, though the weather makes its laps differ more and more.
    """
    ring, memory, free = state.ring, state.memory, state.free > 0
    period, wanted = memory.candidate, free and (switches(state.stopwatch) or stepped)
    if period > 0:
        dwells = stepped and (free or memory.mismatch[1] < memory.mismatch[whole_lag(period)])
        left = unexplained(memory, period)
        loose = left > 0.3 if dwells else left > 0.68 and not on_calendar(period)
        wanted = fading(memory, period) > (0.0 if free or dwells else 0.2) and (
            loose or switches(state.stopwatch)
        )
    state.disputed = state.disputed + elapsed if wanted != free else 0
    laps = 16 if free else 8 if ring.cells else 0  # a change of map costs the phases their ids
    if state.disputed > laps * ring.period:
        state.free, state.disputed = wanted, 0


@inner
def _adopt(state: Record, channels: Channels) -> bool:
    """Follow the candidate period. Returns whether that took a new ring."""
    ring, period = state.ring, state.memory.candidate
    if period > 0 and not state.free and _earns_ring(ring, state.memory, channels):
        ring.relaid = ring.cells > 0 and not ring.broken and same_period(period, ring.period)
        seed_ring(ring, channels, state.memory.head, period)
        return True
    if period > 0 and (state.free or same_period(period, ring.period)):
        ring.period = max(period, ring.cells)
    return False


@inner
def _earns_ring(ring: Record, memory: Record, channels: Channels) -> bool:
    """A period must stand for a while, longer if it explains little, and then show in the latest lap."""
    period = memory.candidate
    agreed = ring.cells > 0 and same_period(period, ring.period)
    # A ring that was laid for 9.8 readings, when the cycle proves to have 10, is laid again, once.
    miscut = period % 1 == 0 and period < 2 * UNITS and cells_for(period) != ring.cells and not ring.relaid
    if agreed and not (ring.broken or miscut):
        return False
    left = unexplained(memory, period)
    probation = max(period * (1 + 8 * left * left), 32)
    if ring.cells and ring.idle:  # only a lasting cycle, far smaller than the old one, displaces it
        probation *= 8
    elif ring.cells and not ring.broken:
        probation = max(3 * probation, 0 if agreed else 1024 * left)
    if memory.steady < probation or _coincidence(memory, period, left):
        return False
    at_period, elsewhere = echo(memory, channels, period)
    shows = at_period < min(0.15 + left, 0.85) * elsewhere
    return bool(shows and (not agreed or miscut or ring.idle or at_period < 0.5 * ring.strain))


@inner
def _coincidence(memory: Record, period: float, left: float) -> bool:
    """Whether a dip may be a single echo, such as a second heating, or a few rare events that lined up."""
    if active_share(memory) < 0.4 and (left > 0.4 or memory.compared < 5 * period):
        return True
    far = best_multiple(memory, period)
    return far > 0 and unexplained(memory, far) > 0.8 + 0.2 * left


@inner
def _drop(state: Record, elapsed: int) -> bool:
    """Give up a ring that the stopwatch has displaced, or whose cycle is long gone."""
    ring = state.ring
    ring.unsupported = 0 if state.memory.candidate > 0 or ring.idle else ring.unsupported + elapsed
    dropped = ring.cells > 0 and (state.free > 0 or ring.unsupported > 1024 + 8 * ring.period)
    if dropped:
        ring.cells = 0
    return bool(dropped)
