"""Which map serves the stream: a ring, and of what period, or the levels."""

from ..jit import inner
from ..layout import Record
from .memory import MATURE, compare, echo
from .period import best_multiple, fading, find_period, same_period, unexplained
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
    memory.steady = memory.steady + every if same_period(period, memory.candidate) else 0
    memory.candidate = period
    _choose_timekeeper(state, every)
    replaced = _adopt(state, channels) or _drop(state, every)
    memory.long_lag = best_multiple(memory, ring.period) if ring.cells else 0
    return replaced


@inner
def _choose_timekeeper(state: Record, elapsed: int) -> None:
    """A stream that switches regularly, but whose laps add up their errors, is left to the stopwatch."""
    period = state.memory.candidate
    drifts = fading(state.memory, period) > (0.0 if state.free else 0.2) if period > 0 else state.free > 0
    disputed = (drifts and switches(state.stopwatch)) != state.free
    state.disputed = state.disputed + elapsed if disputed else 0
    laps = 48 if state.free else 8 if state.ring.cells else 0  # a change of map costs the phases their ids
    if state.disputed > laps * state.stopwatch.interval.mean:
        state.free, state.disputed = 1 - state.free, 0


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
    if memory.steady < probation:
        return False
    at_period, elsewhere = echo(memory, channels, period)
    shows = at_period < min(0.15 + left, 0.85) * elsewhere
    return bool(shows and (not agreed or miscut or ring.idle or at_period < 0.5 * ring.strain))


@inner
def _drop(state: Record, elapsed: int) -> bool:
    """Give up a ring that the stopwatch has displaced, or whose cycle is long gone."""
    ring = state.ring
    ring.unsupported = 0 if state.memory.candidate > 0 or ring.idle else ring.unsupported + elapsed
    dropped = ring.cells > 0 and (state.free > 0 or ring.unsupported > 1024 + 8 * ring.period)
    if dropped:
        ring.cells = 0
    return bool(dropped)
