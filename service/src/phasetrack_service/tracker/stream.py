"""One stream's state and labels. It has no lock: `Tracker` and the registry each keep calls in order."""

from collections.abc import Collection
from typing import Self

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from phasetrack.batch import Batch, check_label_count
from phasetrack.errors import InvalidInputError, LimitError
from phasetrack.limits import MAX_HORIZON
from phasetrack.observations import FORECAST, Observations
from phasetrack.types import Change, History, Label, Phase, Settings

from ..models import MODELS
from . import snapshot
from .kernel import advance_for, next_reading
from .phases import current_name, describe_phases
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


class Stream:
    __slots__ = ("address", "addresses", "channels", "labels", "model", "needs_times", "state", "step_cost")

    def __init__(self, state: State, channels: int, labels: tuple[Label, ...]) -> None:
        settings = state.settings
        self.model = MODELS[settings.model]
        self.step_cost = self.model.cost(settings.parameters)
        self.needs_times = settings.on_change or settings.label_hours
        self.labels = labels
        """In order, so that a label's code is its rank however the stream was cut into batches."""
        self._adopt(state, channels)

    def _adopt(self, state: State, channels: int) -> None:
        self.state, self.channels = state, channels
        self.address, self.addresses = state.address, np.array([state.address])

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
    def nbytes(self) -> int:
        """Roughly the memory that it takes, Python's objects included."""
        return self.state.memory.nbytes + 700 + 200 * len(self.labels)

    @property
    def steps(self) -> int:
        return self.state.readings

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
        if labels and not set(labels).issubset(self.labels):
            known, tracker = self.labels, self.state.tracker
            self.labels = tuple(sorted({*known, *labels}, key=snapshot.label_order))
            recode = self.codes(known)
            tracker.book.name = recode[tracker.book.name]
            used = tracker.pairs.label[: tracker.pairs.count]
            used[:] = recode[used]

    def codes(self, labels: Collection[Label]) -> NDArray[np.int32]:
        """This stream's code for each label, then -1 for no label."""
        index = {label: code for code, label in enumerate(self.labels)}
        return np.array([*map(index.__getitem__, labels), -1], np.int32)

    def observe(self, batch: Batch) -> Observations:
        """Check and apply a batch at once. `Work` does it in slices, and for many streams."""
        (count, channels), codes = batch.values.shape, batch.codes
        if not count:
            channels = self.channels
        elif channels != self.channels or self.needs_times or batch.labels:
            self.check(batch, batch.labels)
            self.make_room(channels, batch.labels)
            codes = self.codes(batch.labels)[codes]
        table = np.empty((FORECAST + channels, count))
        advance = advance_for(self.model.name)
        advance(self.addresses, batch.values, batch.times, batch.local, codes, table, 0, count)
        return Observations(table, self.model.dimensions, self.labels)

    def forecast(self, horizon: int) -> NDArray[np.float64]:
        """A row for each of the next readings, found by letting a copy coast."""
        if not 1 <= horizon <= MAX_HORIZON:
            raise LimitError(f"a forecast reaches 1 to {MAX_HORIZON} readings ahead, not {horizon}")
        copy = self.copy(learning=False)
        copy.needs_times = False
        first = [next_reading(self.state.tracker, k) for k in range(self.channels)]
        rest = copy.observe(Batch(np.full((horizon - 1, self.channels), np.nan)))
        return np.vstack([first, rest.table[FORECAST:].T])

    def label(self) -> Label | None:
        code = current_name(self.state.tracker.book) if self.labels else -1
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
            positions=recent.position[latest, : self.model.dimensions].ravel().tolist(),
            chi_steps=pairs.curve_step[: pairs.points].tolist(),
            chi=pairs.curve[: pairs.points].tolist(),
        )

    def weights(self) -> dict[str, NDArray[np.float64]]:
        viewed = self.model.view(self.state.head.model, self.state.weights)
        weights = {name: array.astype(np.float64) for name, array in viewed.items()}
        if "input" in weights:
            low, high = (to_stream(self.state.tracker.scale, 0, end) for end in (0.0, 1.0))
            weights["input"] = low + weights["input"] * (high - low)
        return weights


def _latest(count: int, size: int) -> NDArray[np.int64]:
    """The places in use in a ring, oldest first."""
    return np.arange(max(count - size, 0), count) % size
