"""A batch for one stream, or a reading each for many: checked first, then applied in slices."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from operator import attrgetter
from typing import cast

import numpy as np
from numpy.typing import NDArray

from phasetrack.batch import Batch
from phasetrack.errors import InvalidInputError
from phasetrack.observations import FORECAST, LABEL, Observations
from phasetrack.types import Label

from .clock import CLOCK
from .kernel import Advance, Integers, Table, rehearse
from .settings import resolve
from .stream import Stream
from .summary import summarise


class Work(ABC):
    """Nothing changes before `begin`, and nothing is refused after the constructor."""

    batch: Batch
    streams: Sequence[Stream]
    growing: Collection[Stream] = ()
    """The streams that may gain channels or labels."""
    step_cost: float
    seconds: float
    """An estimate."""

    _kernels: Collection[Advance]
    _addresses: Integers
    _codes: NDArray[np.int32]
    _table: Table
    _costs: NDArray[np.float64] | None = None
    """The seconds up to each reading, gaps included; None if every reading costs the same."""

    @abstractmethod
    def begin(self) -> None: ...

    @abstractmethod
    def finish(self) -> Observations: ...

    def at_once(self) -> Observations:
        self.begin()
        self.run(0, len(self.batch.values))
        return self.finish()

    def _estimate(self, step_costs: float | list[float]) -> None:
        batch = self.batch
        steps = np.ones(len(batch), np.int64)
        rehearse(self._addresses, batch.times, batch.local, np.empty(len(self.streams), CLOCK.dtype), steps)
        self._costs = (steps * step_costs).cumsum()
        self.seconds = self._costs[-1]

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
        for advance in self._kernels:
            advance(
                self._addresses, batch.values, batch.times, batch.local, self._codes, self._table, start, stop
            )


def work_for(streams: Sequence[Stream], batch: Batch, names: Sequence[str]) -> Work:
    """There is one stream, or one for each reading. `names` are theirs, for error messages."""
    # A lone reading may be cut from a call on many maps, and still list the others' labels.
    if len(streams) > 1 or (batch.labels and len(batch) == 1):
        return _Round(streams, batch, names)
    return _Series(streams, batch, names)


def _check(stream: Stream, batch: Batch, labels: Collection[Label], name: str) -> None:
    try:
        stream.check(batch, labels)
    except InvalidInputError as error:
        raise type(error)(f"map {name!r}: {error}") from None


class _Series(Work):
    """Every reading is for the one stream."""

    def __init__(self, streams: Sequence[Stream], batch: Batch, names: Sequence[str]) -> None:
        (stream,) = self.streams = streams
        kind, codes = stream.kind, stream.codes_for(batch)
        if codes is None:
            _check(stream, batch, batch.labels, names[0])
            self.growing = streams
        else:
            self._codes = codes
        self.batch, self._kernels, self._addresses = batch, (kind.advance,), stream.addresses
        self.step_cost, self.seconds = kind.step_cost, kind.step_cost * len(batch.values)
        if len(batch.times):
            self._estimate(kind.step_cost)

    def begin(self) -> None:
        count, channels = self.batch.values.shape
        self._table = np.empty((FORECAST + channels, count))
        for stream in self.growing:
            stream.make_room(channels, self.batch.labels)
            self._addresses, self._codes = (
                stream.addresses,
                cast(NDArray[np.int32], stream.codes_for(self.batch)),
            )

    def finish(self) -> Observations:
        (stream,) = self.streams
        return Observations(self._table, stream.kind.model.dimensions, stream.labels)


class _Round(Work):
    """Each reading has a stream of its own. A stream may come again."""

    growing: dict[Stream, Collection[Label]]
    """With the labels that each lacks."""

    def __init__(self, streams: Sequence[Stream], batch: Batch, names: Sequence[str]) -> None:
        self.streams, self.batch = streams, batch
        kinds = set(map(attrgetter("kind"), streams))
        self._kernels = {kind.advance for kind in kinds}
        self._dimensions = max(kind.model.dimensions for kind in kinds)
        self.step_cost = max(kind.step_cost for kind in kinds)
        self.growing = self._new_labels() if batch.labels else {}
        if not all(kind.takes(batch) for kind in kinds):
            self.growing = {stream: self.growing.get(stream, ()) for stream in streams}
        if self.growing:
            name_of = dict(zip(streams, names, strict=True))
            for stream, labels in self.growing.items():
                _check(stream, batch, labels, name_of[stream])
        self._find_addresses()
        self.seconds = self.step_cost * len(batch)
        if len(kinds) > 1 or len(batch.times):
            self._estimate(
                [stream.kind.step_cost for stream in streams] if len(kinds) > 1 else self.step_cost
            )

    def _find_addresses(self) -> None:
        self._addresses = np.fromiter(map(attrgetter("address"), self.streams), np.int64, len(self.streams))

    def _new_labels(self) -> dict[Stream, Collection[Label]]:
        labels, new = self.batch.labels, defaultdict[Stream, set[Label]](set)
        for stream, code in zip(self.streams, self.batch.codes.tolist(), strict=True):
            if code >= 0 and labels[code] not in stream.codes:
                new[stream].add(labels[code])
        return dict(new)

    def begin(self) -> None:
        batch = self.batch
        count, channels = batch.values.shape
        self._table, self._codes = np.empty((FORECAST + channels, count)), batch.codes
        for stream, lacking in self.growing.items():
            stream.make_room(channels, lacking)
        if self.growing:
            self._find_addresses()
        if labels := batch.labels:
            rows = zip(self.streams, batch.codes.tolist(), strict=True)
            self._codes = np.array([-1 if k < 0 else stream.codes[labels[k]] for stream, k in rows], np.int32)

    def finish(self) -> Observations:
        codes, index = self._table[LABEL], dict[Label, int]()
        rows = np.flatnonzero(codes >= 0)
        pairs = zip(rows.tolist(), codes[rows].astype(np.intp).tolist(), strict=True)
        codes[rows] = [index.setdefault(self.streams[row].labels[code], len(index)) for row, code in pairs]
        return Observations(self._table, self._dimensions, list(index))


def warm_up(model: str) -> None:
    """Compile the kernels that a server uses for this model, or load them from the cache."""
    stream, batch = Stream.new(resolve({"model": model})), Batch.of([0.0], timestamps=[0])
    stream.seconds_for(batch)
    work_for([stream], batch, [model]).at_once()
    summarise(stream.addresses)
