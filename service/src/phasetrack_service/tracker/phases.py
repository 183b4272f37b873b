"""The book of phases: a lasting id for each of the model's slots, and what is typical of each."""

from collections.abc import Sequence

import numpy as np

from phasetrack.limits import MAX_LABELS
from phasetrack.types import Label, Phase, Successor

from ..models.base import MAX_CHANNELS, MAX_PHASES, Reading
from ..models.jit import inlined, inner
from ..models.layout import Layout, Record, counter, flag, integer, real

_SUCCESSORS, _NAMES = 4, 3
_MEMORY = 32
"""Roughly how many visits, readings or labels a phase's averages reach back."""
_FORGOTTEN = 1024
"""A phase is no longer listed after this many moves between others. An idle stream makes none."""

BOOK = Layout(
    slot=integer(-1, MAX_PHASES - 1),
    steps_in_phase=counter(),
    whole=flag(),  # this visit was seen from its start with no reading missing, so its length counts
    moves=counter(),
    issued=counter(),
    id=integer(-1, 2**53, MAX_PHASES),
    entered=counter(MAX_PHASES),  # the value of `moves` at the last visit
    readings=integer(0, _MEMORY, (MAX_CHANNELS, MAX_PHASES), np.uint8),
    value=real((MAX_CHANNELS, MAX_PHASES), np.float32),
    visits=integer(0, _MEMORY, MAX_PHASES, np.uint8),
    duration=real(MAX_PHASES, np.float32),
    successor=integer(-1, MAX_PHASES - 1, (MAX_PHASES, _SUCCESSORS), np.int16),
    successor_votes=real((MAX_PHASES, _SUCCESSORS), np.float32),
    name=integer(-1, MAX_LABELS - 1, (MAX_PHASES, _NAMES), np.int16),
    name_votes=real((MAX_PHASES, _NAMES), np.float32),
)


def start_book(book: Record) -> None:
    book.slot = book.id = book.successor = book.name = -1


@inlined
def enter(book: Record, verdict: Record, reading: Reading, learn: bool) -> None:
    """Follow the model into a slot. `reading` is in the stream's units."""
    if verdict.renewed:
        book.slot = -1
        for slot in range(MAX_PHASES):
            book.id[slot] = -1
    slot, left = verdict.slot, book.slot
    born = slot >= 0 and (verdict.born or book.id[slot] < 0)
    if born:
        _open(book, slot)
    if slot != left or born:
        known = slot >= 0 and left >= 0 and slot != left
        if known and learn:
            _vote(book.successor[left], book.successor_votes[left], slot)
        if learn and left >= 0 and ((known and book.whole) or _overdue(book)):
            book.duration[left] = _with_this_visit(book)
            book.visits[left] = min(book.visits[left] + 1, _MEMORY)
        book.slot, book.steps_in_phase, book.whole = slot, 0, known
        if slot >= 0:
            book.moves += known and learn
            book.entered[slot] = book.moves
    book.steps_in_phase += 1
    if not learn:
        book.whole = False
    elif slot >= 0:
        for k in range(len(reading)):
            if not np.isnan(reading[k]):
                _average(book, k, slot, reading[k])


@inner
def _overdue(book: Record) -> bool:
    """Whether this visit is longer than usual. Then it counts even if its start or its end was not seen."""
    return bool(book.visits[book.slot] and book.steps_in_phase > book.duration[book.slot])


@inner
def _with_this_visit(book: Record) -> float:
    mean = book.duration[book.slot]
    return float(mean + (book.steps_in_phase - mean) / min(book.visits[book.slot] + 1, _MEMORY))


@inlined
def _average(book: Record, channel: int, slot: int, value: float) -> None:
    count = book.readings[channel, slot] = min(book.readings[channel, slot] + 1, _MEMORY)
    mean = book.value[channel, slot] + (value - book.value[channel, slot]) / count
    book.value[channel, slot] = mean if abs(mean) > 1e-30 else 0.0  # denormals would slow an idle stream


@inner
def _open(book: Record, slot: int) -> None:
    """Give the slot an id that was never used, and forget what its last phase was like."""
    book.id[slot] = book.issued
    book.issued += 1
    book.visits[slot] = 0
    for k in range(MAX_CHANNELS):
        book.readings[k, slot] = 0
    for k in range(_NAMES):
        book.name[slot, k], book.name_votes[slot, k] = -1, 0
    for other in range(MAX_PHASES):
        for k in range(_SUCCESSORS):
            if other == slot or book.successor[other, k] == slot:
                book.successor[other, k], book.successor_votes[other, k] = -1, 0


@inner
def _vote(candidates: Record, votes: Record, choice: int) -> None:
    """Count with fading memory in a few places, the leader first. A newcomer takes the last place."""
    place = len(votes) - 1
    for k in range(len(votes)):
        votes[k] = votes[k] * (1 - 1 / _MEMORY) if votes[k] > 1e-3 else 0
        if candidates[k] == choice:
            place = k
    count = votes[place] + 1 if candidates[place] == choice else 1
    while place > 0 and count > votes[place - 1]:
        candidates[place], votes[place] = candidates[place - 1], votes[place - 1]
        place -= 1
    candidates[place], votes[place] = choice, count


@inner
def teach_name(book: Record, code: int) -> None:
    if book.slot >= 0:
        _vote(book.name[book.slot], book.name_votes[book.slot], code)


@inner
def current_phase(book: Record) -> int:
    return int(book.id[book.slot]) if book.slot >= 0 else -1


@inner
def current_name(book: Record) -> int:
    return int(book.name[book.slot, 0]) if book.slot >= 0 else -1


@inner
def listed(book: Record, slot: int) -> bool:
    return bool(slot >= 0 and book.id[slot] >= 0 and book.moves - book.entered[slot] < _FORGOTTEN)


@inner
def outlook(book: Record) -> tuple[int, float]:
    """The likeliest next phase, or -1, and the expected steps until it, or NaN."""
    if book.slot < 0:
        return -1, np.nan
    until = np.nan
    if book.visits[book.slot]:
        until = max(book.duration[book.slot] - book.steps_in_phase + 1.0, 1.0)
    for slot in book.successor[book.slot]:
        if listed(book, slot):
            return book.id[slot], until
    return -1, until


def describe_phases(book: Record, channels: int, labels: Sequence[Label]) -> list[Phase]:
    def describe(slot: int) -> Phase:
        votes = {
            int(book.id[other]): float(count)
            for other, count in zip(book.successor[slot], book.successor_votes[slot], strict=True)
            if count > 0 and listed(book, other)
        }
        duration = _with_this_visit(book) if slot == book.slot and _overdue(book) else book.duration[slot]
        return Phase(
            id=int(book.id[slot]),
            values=np.where(book.readings[:channels, slot], book.value[:channels, slot], np.nan).tolist(),
            duration=float(duration) if book.visits[slot] else None,
            successors=[Successor(phase, count / sum(votes.values())) for phase, count in votes.items()],
            label=labels[book.name[slot, 0]] if book.name[slot, 0] >= 0 else None,
        )

    return [describe(slot) for slot in np.argsort(book.id) if listed(book, slot)]
