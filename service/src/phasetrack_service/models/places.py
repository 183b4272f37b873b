"""Phases for the papers' models, which only give a position: a phase is a place where winners gather.

A place holds the positions within a reach of its centre. The reach follows how closely positions
repeat, so it is small on a clean stream and spans a whole cluster on a noisy one.
"""

import math

import numpy as np

from .base import MAX_PHASES
from .jit import inlined
from .layout import Layout, Record, counter, fixed, integer, real

_RATE = 0.1
_PROVEN = 4  # visits before a place is reported as a phase
_FORGOTTEN = 2000  # readings without a visit
_WIDEST = 5.0  # reach, in least reaches
_RECENT = 32  # positions among which one is expected to repeat
_LOYAL, _MOST_LOYAL = 4, 16
_NOWHERE = 1e6  # the centre of a free slot

_SLOTS = integer(0, MAX_PHASES - 1, MAX_PHASES, np.uint8)

PLACES = Layout(
    least_reach=fixed(np.float64),
    scatters=fixed(np.float64),  # in a reach
    scatter=real(),  # the running median of the distance to the nearest recent position, in least reaches
    recent=real((_RECENT, 2), np.float32),
    slots=integer(0, MAX_PHASES),  # all from here on are free
    last=integer(-1, MAX_PHASES - 1),
    clock=counter(),
    x=real(MAX_PHASES, np.float32),
    y=real(MAX_PHASES, np.float32),
    typical=real(MAX_PHASES, np.float32),  # the running mean of a place's readings
    following=real(MAX_PHASES, np.float32),  # and of those that come next
    previous=real(),  # the last reading
    carry=real(),  # the share of its departure from the typical that tends to remain in the next
    visits=integer(0, 255, MAX_PHASES, np.uint8),
    source=_SLOTS,  # the place that this one is usually entered from
    loyalty=integer(0, _MOST_LOYAL, MAX_PHASES, np.uint8),  # how usually
    heir=_SLOTS,  # the place last entered from this one, among those loyal to it
    seen=counter(MAX_PHASES),
)


def start_places(places: Record, least_reach: float, scatters: float) -> None:
    places.least_reach, places.scatters, places.last = least_reach, scatters, -1
    places.x[:] = _NOWHERE


@inlined
def stimulus(reading: float, verdict: Record) -> float:
    """What a map is shown: the reading, or its forecast if it is missing.

    It is kept near [0, 1], or one wild reading would drag units out of use, and off 0, or weights that
    decay toward it would become denormal.
    """
    value = verdict.forecast[0] if math.isnan(reading) else reading
    return min(max(value, -1.0), 2.0) if abs(value) > 1e-9 else 1e-9


@inlined
def locate(places: Record, x: float, y: float, value: float, learn: bool, verdict: Record) -> None:
    """Write the verdict for the position at which a map put a value."""
    reach = places.least_reach * min(max(places.scatters * places.scatter, 1.0), _WIDEST)
    slot, distance = _nearest(places, x, y, reach)
    if _strays_from_heir(places, slot, x, y):
        slot, distance = int(places.heir[places.last]), reach / 2
    verdict.born = False
    if learn:
        if slot < 0:
            slot = _found(places, x, y, value)
        if places.last >= 0:
            _learn_move(places, places.last, slot, value)
        _measure_scatter(places, x, y)
        verdict.born = _visit(places, slot, x, y)
        _tidy(places, slot, reach)
    known = slot >= 0 and places.visits[slot] >= _PROVEN
    places.last, places.previous = slot, value
    verdict.slot = slot if known else -1
    verdict.position[0], verdict.position[1] = x, y
    verdict.confidence = (1 - distance / reach) * min(places.visits[slot] * _RATE, 1.0) if known else 0.0
    verdict.forecast[0] = _forecast(places, slot) if slot >= 0 else value


@inlined
def _forecast(places: Record, slot: int) -> float:
    return float(places.following[slot] + places.carry * (places.previous - places.typical[slot]))


@inlined
def _nearest(places: Record, x: float, y: float, reach: float) -> tuple[int, float]:
    """The nearest place within reach and its distance, or -1 and the reach."""
    slot, nearest = -1, reach * reach
    for place in range(places.slots):
        dx, dy = x - places.x[place], y - places.y[place]
        if dx * dx + dy * dy < nearest:
            slot, nearest = place, dx * dx + dy * dy
    return slot, min(math.sqrt(nearest), reach)


@inlined
def _strays_from_heir(places: Record, nearest: int, x: float, y: float) -> bool:
    """Whether the position belongs to the place that always comes next, though it missed that place.

    A state's winner can wander over a plateau of equal weights, far wider than the others' scatter. A
    place that still holds two states is entered from two others, so this does not keep it from splitting.
    """
    last = places.last
    heir = int(places.heir[max(last, 0)])
    if heir in (nearest, last) or places.source[heir] != last or places.loyalty[heir] < _LOYAL:
        return False
    dx, dy, widest = x - places.x[heir], y - places.y[heir], _WIDEST * places.least_reach
    return bool((nearest < 0 or places.source[nearest] == last) and dx * dx + dy * dy < widest * widest)


@inlined
def _learn_move(places: Record, last: int, slot: int, value: float) -> None:
    departure, rate = places.previous - places.typical[last], max(1 / max(places.visits[last], 1), _RATE)
    nudge = math.copysign(0.005, (value - _forecast(places, last)) * departure)
    places.carry = min(max(places.carry + nudge, 0.0), 1.0)
    places.typical[last] += rate * departure
    places.following[last] += rate * (value - places.following[last])
    if places.source[slot] == last:
        places.loyalty[slot] = min(places.loyalty[slot] + 1, _MOST_LOYAL)
        if places.loyalty[slot] >= _LOYAL:
            places.heir[last] = slot
    elif places.loyalty[slot] >= _LOYAL:
        places.loyalty[slot] -= _LOYAL - 1
    else:
        places.source[slot], places.loyalty[slot] = last, 1


@inlined
def _measure_scatter(places: Record, x: float, y: float) -> None:
    """Nudge the median now and then, at a prime interval so that all states of a cycle have a say."""
    if places.clock % 13 == 0:
        limit, repeats = places.scatter * places.least_reach, False
        for i in range(_RECENT):
            dx, dy = x - places.recent[i, 0], y - places.recent[i, 1]
            repeats |= dx * dx + dy * dy <= limit * limit
        places.scatter = min(
            max(places.scatter + (-0.01 if repeats else 0.01), 0.0), _WIDEST / places.scatters
        )
    places.recent[places.clock % _RECENT, 0], places.recent[places.clock % _RECENT, 1] = x, y


@inlined
def _found(places: Record, x: float, y: float, value: float) -> int:
    """Make a place in the first free slot, or else in the one unvisited for longest."""
    slot = 0
    for place in range(MAX_PHASES):
        if places.seen[place] < places.seen[slot]:
            slot = place
    places.x[slot], places.y[slot], places.following[slot], places.visits[slot] = x, y, value, 0
    places.typical[slot], places.loyalty[slot] = value, 0
    places.slots = max(places.slots, slot + 1)
    return slot


@inlined
def _visit(places: Record, slot: int, x: float, y: float) -> bool:
    """Move a place toward a position. Whether this visit makes it a phase."""
    visits = places.visits[slot] = min(places.visits[slot] + 1, 255)
    places.x[slot] += _RATE * (x + 1e-9 - places.x[slot])
    places.y[slot] += _RATE * (y + 1e-9 - places.y[slot])
    places.clock += 1
    places.seen[slot] = places.clock
    return bool(visits == _PROVEN)


@inlined
def _tidy(places: Record, current: int, reach: float) -> None:
    """Free the slot whose turn it is, if it is forgotten or a better known place is within its reach."""
    slot = places.clock // 8 % MAX_PHASES
    if places.clock % 8 or slot == current or places.visits[slot] == 0:
        return
    x, places.x[slot] = places.x[slot], _NOWHERE
    rival, _ = _nearest(places, x, places.y[slot], reach)
    if places.clock - places.seen[slot] > _FORGOTTEN or (
        rival >= 0 and places.visits[rival] >= places.visits[slot]
    ):
        places.visits[slot] = places.seen[slot] = 0
        while places.slots > 0 and places.visits[places.slots - 1] == 0:
            places.slots -= 1
    else:
        places.x[slot] = x
