"""A map's present in a few numbers, for its status and for metrics over a whole fleet."""

import time
from datetime import datetime
from math import isnan
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from phasetrack.times import EPOCH, MICROSECOND, SECOND
from phasetrack.types import Label, Settings, State, Status

from ..models.base import MAX_PHASES
from ..models.jit import kernel
from .change import skill
from .chi import held_out_error, window_chi
from .clock import NO_TIME
from .kernel import Integers, tracker_at
from .phases import current_name, current_phase, listed, outlook

_WHOLE = "steps skipped phase phase_count change_count label steps_in_phase next_phase last_time learning"
_REAL = "confidence surprise steps_until_next chi held_out_error forecast_skill interval"
SUMMARY = np.dtype([(name, np.int64) for name in _WHOLE.split()] + [(name, float) for name in _REAL.split()])
"""Fields are as in `Status`. An unknown real is NaN, `label` is a code and `last_time` microseconds."""

Summaries: TypeAlias = NDArray[Any]

BLANK = np.zeros(1, SUMMARY)
BLANK[["phase", "label", "next_phase", "last_time", "learning"]] = (-1, -1, -1, NO_TIME, True)
BLANK[_REAL.split()] = (np.nan,) * len(_REAL.split())

STATES: tuple[State, ...] = ("new", "unknown", "tracking", "stale", "damaged")
_STALE_INTERVALS, _STALE_AT_LEAST, _STALE_UNTIMED, _STALE_ON_CHANGE = 5, 60.0, 3600.0, 86_400.0


@kernel
def _summarise(addresses: Integers, summaries: Summaries) -> None:
    for k in range(len(addresses)):
        tracker, out = tracker_at(addresses[k]), summaries[k]
        book, clock = tracker.book, tracker.clock
        out.steps, out.skipped, out.learning = tracker.readings, tracker.skipped, tracker.learning
        out.phase, out.label, out.steps_in_phase = (
            current_phase(book),
            current_name(book),
            book.steps_in_phase,
        )
        out.next_phase, out.steps_until_next = outlook(book)
        out.phase_count, out.change_count = 0, tracker.change_count
        for slot in range(MAX_PHASES):
            out.phase_count += listed(book, slot)
        out.confidence = tracker.verdict.confidence if tracker.started else np.nan
        out.surprise = tracker.surprise if tracker.started else np.nan
        out.chi = window_chi(tracker.pairs, tracker.dimensions)
        out.held_out_error = held_out_error(tracker.pairs)
        out.forecast_skill = skill(tracker.detector)
        out.last_time, out.interval = clock.last, clock.interval / SECOND if clock.interval else np.nan


def summarise(addresses: Integers) -> Summaries:
    summaries = np.empty(len(addresses), SUMMARY)
    _summarise(addresses, summaries)
    return summaries


def patience(settings: Settings) -> float:
    """The seconds of silence that the settings allow; NaN if that depends on the stream's interval."""
    return settings.stale_after or (_STALE_ON_CHANGE if settings.on_change else np.nan)


def last_heard(summaries: Summaries, arrived: Any) -> NDArray[np.float64]:
    """Seconds since 1970 of the last timestamp or, for a stream with none, of the last arrival."""
    stamps: NDArray[np.int64] = summaries["last_time"]
    return np.where(stamps == NO_TIME, arrived, stamps / SECOND)


def states_of(summaries: Summaries, allowed: Any, arrived: Any, damaged: Any) -> NDArray[np.intp]:
    """Indexes into STATES. `allowed` is each map's `patience`."""
    usual = np.maximum(_STALE_INTERVALS * summaries["interval"], _STALE_AT_LEAST)
    allowed = np.where(np.isnan(allowed), np.where(np.isnan(usual), _STALE_UNTIMED, usual), allowed)
    stale = time.time() - last_heard(summaries, arrived) > allowed
    living = np.where(summaries["steps"] == 0, 0, np.where(stale, 3, 1 + (summaries["phase"] >= 0)))
    return np.where(damaged, 4, living)


def as_datetime(microseconds: int) -> datetime | None:
    return None if microseconds == NO_TIME else EPOCH + int(microseconds) * MICROSECOND


def status_of(
    summary: np.void, settings: Settings, state: int, label: Label | None, name: str = ""
) -> Status:
    fields: dict[str, Any] = {
        field: None if isnan(value) else value
        for field, value in zip(SUMMARY.names or (), summary.item(), strict=True)
    }
    fields |= {
        "label": label,
        "learning": bool(fields["learning"]),
        "last_time": as_datetime(fields["last_time"]),
        "next_phase": fields["next_phase"] if fields["next_phase"] >= 0 else None,
        "steps_in_phase": fields["steps_in_phase"] if fields["phase"] >= 0 else None,
    }
    return Status(name=name, settings=settings, state=STATES[state], **fields)
