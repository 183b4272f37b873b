"""A batch for one stream, or a reading each for many: checked first, then applied in slices."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from operator import attrgetter

import numpy as np

from phasetrack.batch import Batch
from phasetrack.errors import InvalidInputError
from phasetrack.observations import FORECAST, LABEL, Observations
from phasetrack.types import Label

from .clock import CLOCK
from .kernel import Integers, advance_for, rehearse
from .settings import resolve
from .stream import Stream
from .summary import summarise

_KIND = attrgetter("model.name", "channels", "needs_times", "step_cost")


class Work:
    """Nothing changes before `begin`, and nothing is refused after the constructor."""

    def __init__(self, streams: Sequence[Stream], batch: Batch, names: Sequence[str]) -> None:
        """There is one stream, or one for each reading. `names` are theirs, for error messages."""
        self.streams, self.batch = streams, batch
        kinds = dict(zip(map(_KIND, streams), streams, strict=True)).values()
        self._models = {stream.model.name: stream.model.dimensions for stream in kinds}
        self.step_cost = max(stream.step_cost for stream in kinds)

        self._special = self._labels_by_stream()
        """The streams that need more than a kernel call, with the labels that each is given."""
        width, timed = batch.values.shape[1], len(batch.times)
        if any(stream.channels != width or (stream.needs_times and not timed) for stream in kinds):
            self._special = {stream: self._special.get(stream, ()) for stream in streams}
        for stream, labels in self._special.items():
            try:
                stream.check(batch, labels)
            except InvalidInputError as error:
                raise type(error)(f"map {names[streams.index(stream)]!r}: {error}") from None

        self._addresses = self._find_addresses()
        self._costs = self._cost_so_far(mixed=len(kinds) > 1)
        self.seconds: float = len(batch) * self.step_cost if self._costs is None else self._costs[-1]

    @property
    def resized(self) -> bool:
        """Whether a stream may have gained channels or labels."""
        return bool(self._special)

    def _find_addresses(self) -> Integers:
        if len(self.streams) == 1:
            return self.streams[0].addresses
        return np.fromiter(map(attrgetter("address"), self.streams), np.int64, len(self.streams))

    def _labels_by_stream(self) -> dict[Stream, Sequence[Label]]:
        codes, labels = self.batch.codes, self.batch.labels
        # A lone reading may be cut from a call on many maps, and still list the others' labels.
        if not labels or len(self.streams) != len(codes):
            return {self.streams[0]: labels} if labels else {}
        given: dict[Stream, Sequence[Label]] = defaultdict(list)
        for stream, code in zip(self.streams, codes.tolist(), strict=True):
            if code >= 0:
                given[stream].append(labels[code])  # type: ignore[attr-defined]
        return dict(given)

    def _cost_so_far(self, mixed: bool) -> np.ndarray | None:
        """The seconds up to each reading, gaps included; None if every reading costs the same."""
        batch = self.batch
        if not len(batch.times) and not mixed:
            return None
        steps = np.ones(len(batch), np.int64)
        rehearse(self._addresses, batch.times, batch.local, np.empty(len(self.streams), CLOCK.dtype), steps)
        return (steps * ([s.step_cost for s in self.streams] if mixed else self.step_cost)).cumsum()

    def begin(self) -> None:
        batch, streams = self.batch, self.streams
        self._codes = batch.codes
        self._table = np.empty((FORECAST + batch.values.shape[1], len(batch)))
        for stream, labels in self._special.items():
            stream.make_room(batch.values.shape[1], labels)
        if self._special:
            self._addresses = self._find_addresses()
        if batch.labels and len(streams) != len(batch):
            self._codes = streams[0].codes(batch.labels)[batch.codes]
        elif batch.labels:
            rows = zip(streams, batch.codes.tolist(), strict=True)
            self._codes = np.array(
                [-1 if k < 0 else s.labels.index(batch.labels[k]) for s, k in rows], np.int32
            )

    def slices(self, seconds: float) -> Iterator[tuple[int, int]]:
        """Ranges of readings that each take about that long."""
        start = 0
        while start < len(self.batch):
            if self._costs is None:
                stop = start + int(seconds / self.step_cost)
            else:
                stop = int(self._costs.searchsorted(self._costs[start] + seconds))
            stop = min(max(stop, start + 1), len(self.batch))
            yield start, stop
            start = stop

    def run(self, start: int, stop: int) -> None:
        batch = self.batch
        for model in self._models:
            advance = advance_for(model)
            advance(
                self._addresses, batch.values, batch.times, batch.local, self._codes, self._table, start, stop
            )

    def finish(self) -> Observations:
        dimensions = max(self._models.values())
        if len(self.streams) == 1:
            return Observations(self._table, dimensions, self.streams[0].labels)
        codes, index = self._table[LABEL], {}  # type: ignore[var-annotated]
        rows = np.flatnonzero(codes >= 0)
        named = (
            self.streams[row].labels[int(code)]
            for row, code in zip(rows.tolist(), codes[rows].tolist(), strict=True)
        )
        codes[rows] = [index.setdefault(label, len(index)) for label in named]
        return Observations(self._table, dimensions, list(index))


def warm_up(model: str) -> None:
    """Compile the kernels that a server uses for this model, or load them from the cache."""
    stream = Stream.new(resolve({"model": model}))
    work = Work([stream], Batch.of([0.0], timestamps=[0]), [model])
    work.begin()
    work.run(0, 1)
    summarise(stream.addresses)
