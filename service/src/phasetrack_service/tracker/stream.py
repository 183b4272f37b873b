"""One stream's state and labels. It has no lock: `Tracker` and the registry each keep calls in order."""

from collections.abc import Collection
from functools import cache, lru_cache
from typing import Self

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from phasetrack.batch import NO_CODES, Batch
from phasetrack.errors import InvalidInputError, LimitError
from phasetrack.labels import FIRST, check_label_count, in_order
from phasetrack.limits import MAX_HORIZON
from phasetrack.observations import FORECAST, Observations
from phasetrack.types import Change, History, Label, Phase, Settings

from ..models import MODELS
from . import snapshot
from .kernel import advance_for, count_steps, next_reading
from .phases import describe_phases
from .scaling import to_stream
from .settings import resolve
from .state import CHANGES, RECENT, State, size_of
from .summary import as_datetime


def check_fit(settings: Settings, channels: int | None, batch: Batch, labelled: bool) -> None:
    """The checks that need no state. `channels` is None until a map's first reading decides it."""
    width = batch.values.shape[1]
    if channels is None:
        size_of(settings, width)
    elif width != channels:
        raise InvalidInputError(f"this map's readings have {channels} channel(s), not {width}")
    if (settings.on_change or settings.label_hours) and not len(batch.times):
        raise InvalidInputError("a map with on_change or label_hours needs timestamps")
    if settings.label_hours and labelled:
        raise InvalidInputError("this map is labelled by the hour, and takes no other labels")


class Kind:
    """What streams that take readings in the same way share."""

    def __init__(self, model: str, channels: int, needs_times: bool, step_cost: float) -> None:
        self.model, self.advance = MODELS[model], advance_for(model)
        self.channels, self.needs_times, self.step_cost = channels, needs_times, step_cost

    def takes(self, batch: Batch) -> bool:
        """Whether the batch's values and times need no check, and no room made for them."""
        return batch.values.shape[1] == self.channels and (not self.needs_times or len(batch.times) > 0)


_kind = lru_cache(1024)(Kind)


@cache
def _single(code: int) -> NDArray[np.int32]:
    return np.array([code], np.int32)


class Stream:
    __slots__ = ("address", "addresses", "codes", "kind", "labels", "state")

    def __init__(self, state: State, channels: int, labels: tuple[Label, ...]) -> None:
        self._adopt(state, channels)
        self._name(labels)

    def _adopt(self, state: State, channels: int) -> None:
        settings = state.settings
        cost = MODELS[settings.model].cost(settings.parameters)
        timed = settings.on_change or settings.label_hours
        self.state, self.kind = state, _kind(settings.model, channels, timed, cost)
        self.address, self.addresses = state.address, np.array([state.address])

    def _name(self, labels: tuple[Label, ...]) -> None:
        self.labels = labels
        """In order, so that a label's code is its rank however the stream was cut into batches."""
        self.codes = {} if self.settings.label_hours else {label: k for k, label in enumerate(labels)}
        """Of the labels that it can be given with no further check."""

    @classmethod
    def new(cls, settings: Settings) -> Self:
        return cls(State(settings, 1), 1, tuple(range(24)) if settings.label_hours else ())

    @classmethod
    def from_bytes(cls, data: bytes, trusted: bool = False) -> Self:
        return cls(*snapshot.decode(data, trusted))

    def to_bytes(self) -> bytes:
        return snapshot.encode(self.state, self.channels, self.labels)

    def copy(self, learning: bool | None = None, stale_after: float | None = None) -> "Stream":
        settings = self.settings
        if stale_after is not None:
            settings = replace(settings, stale_after=resolve({"stale_after": stale_after}).stale_after)
        state = State(settings, self.channels, self.state.memory.data)
        if learning is not None:
            state.tracker.learning = learning
        return Stream(state, self.channels, self.labels)

    @property
    def settings(self) -> Settings:
        return self.state.settings

    @property
    def channels(self) -> int:
        return self.kind.channels

    @property
    def nbytes(self) -> int:
        """Roughly the memory that it takes, Python's objects included."""
        return self.state.memory.nbytes + 700 + 200 * len(self.labels)

    @property
    def steps(self) -> int:
        return self.state.readings.value

    def check(self, batch: Batch, labels: Collection[Label]) -> None:
        """Refuse a batch that this stream cannot take. `labels` are those of the batch meant for it."""
        check_fit(self.settings, self.channels if self.steps else None, batch, bool(labels))
        if labels:
            check_label_count(len({*self.labels, *labels}))

    def make_room(self, channels: int, labels: Collection[Label]) -> None:
        """Get ready for a checked batch. The first reading decides the number of channels."""
        if channels != self.channels:
            state = State(self.settings, channels)
            state.tracker.learning = self.state.tracker.learning
            self._adopt(state, channels)
        if any(label not in self.codes for label in labels):
            known, tracker = self.labels, self.state.tracker
            self._name(in_order({*known, *labels}))
            moved = self._codes_of(known)
            tracker.book.name = moved[tracker.book.name]
            used = tracker.pairs.label[: tracker.pairs.count]
            used[:] = moved[used]

    def _codes_of(self, labels: Collection[Label]) -> NDArray[np.int32]:
        """Then -1, for no label."""
        return np.array([*map(self.codes.__getitem__, labels), -1], np.int32)

    def codes_for(self, batch: Batch) -> NDArray[np.int32] | None:
        """This stream's code for each reading's label. None if the batch needs `check` and `make_room`."""
        codes, labels = batch.codes, batch.labels
        if not self.kind.takes(batch):
            return None
        if not labels:
            return codes
        try:
            if codes is FIRST:
                return _single(self.codes[labels[0]])
            return codes if labels == self.labels and self.codes else self._codes_of(labels).take(codes)
        except KeyError:
            return None

    def observe(self, batch: Batch) -> Observations:
        """Check and apply a batch at once. `Work` does it in slices, and for many streams."""
        codes = self.codes_for(batch) if len(batch.values) else NO_CODES
        if codes is not None:
            return self.advance(batch, codes)
        self.check(batch, batch.labels)
        self.make_room(batch.values.shape[1], batch.labels)
        return self.observe(batch)

    def seconds_for(self, batch: Batch) -> float:
        """An estimate, gaps included."""
        steps = count_steps(self.address, batch.times, batch.local) if len(batch.times) else len(batch.values)
        return steps * self.kind.step_cost

    def advance(self, batch: Batch, codes: NDArray[np.int32]) -> Observations:
        """Apply a batch for which `codes_for` gave those codes."""
        kind, count = self.kind, len(batch.values)
        table = np.empty((FORECAST + kind.channels, count))
        kind.advance(self.addresses, batch.values, batch.times, batch.local, codes, table, 0, count)
        return Observations(table, kind.model.dimensions, self.labels)

    def forecast(self, horizon: int) -> NDArray[np.float64]:
        """A row for each of the next readings, found by letting a copy coast."""
        if not 1 <= horizon <= MAX_HORIZON:
            raise LimitError(f"a forecast reaches 1 to {MAX_HORIZON} readings ahead, not {horizon}")
        first = [next_reading(self.state.tracker, k) for k in range(self.channels)]
        missing = Batch(np.full((horizon - 1, self.channels), np.nan))
        rest = self.copy(learning=False).advance(missing, NO_CODES)
        return np.vstack([first, rest.table[FORECAST:].T])

    def label(self, code: int) -> Label | None:
        return self.labels[code] if code >= 0 else None

    def phases(self) -> list[Phase]:
        return describe_phases(self.state.tracker.book, self.channels, self.labels)

    def changes(self) -> list[Change]:
        tracker = self.state.tracker
        log = tracker.changes
        return [
            Change(step=int(log.reading[k]), time=as_datetime(log.time[k]), size=float(log.ratio[k]))
            for k in _latest(tracker.change_count, CHANGES)
        ]

    def history(self) -> History:
        tracker = self.state.tracker
        recent, pairs, latest = tracker.recent, tracker.pairs, _latest(tracker.steps, RECENT)
        return History(
            values=np.where(recent.missing, np.nan, recent.value)[latest].tolist(),
            phases=recent.phase[latest].tolist(),
            positions=recent.position[latest, : self.kind.model.dimensions].ravel().tolist(),
            chi_steps=pairs.curve_step[: pairs.points].tolist(),
            chi=pairs.curve[: pairs.points].tolist(),
        )

    def weights(self) -> dict[str, NDArray[np.float64]]:
        viewed = self.kind.model.view(self.state.head.model, self.state.weights)
        weights = {name: array.astype(np.float64) for name, array in viewed.items()}
        if "input" in weights:
            low, high = (to_stream(self.state.tracker.scale, 0, end) for end in (0.0, 1.0))
            weights["input"] = low + weights["input"] * (high - low)
        return weights


def _latest(count: int, size: int) -> NDArray[np.int64]:
    """The places in use in a ring, oldest first."""
    return np.arange(max(count - size, 0), count) % size
