"""The maps that readings go to: in this process, or on a server."""

from collections.abc import Sequence
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from phasetrack.errors import NotFoundError
from phasetrack.observations import Observations
from phasetrack.types import Change, Options, Phase, Settings, Status

if TYPE_CHECKING:
    from phasetrack import Client


Runs: TypeAlias = Sequence[tuple[int, str]]
"""How many readings in a row belong to each meter. Without --by, the one meter is named ""."""
Columns: TypeAlias = Sequence[NDArray[np.generic] | None]
"""Values, timestamps and labels."""

_ASKED_ONE_BY_ONE = 100


class Target(Protocol):
    def settings(self) -> Settings | None:
        """The settings of the one map, if it exists already."""

    def open(self, meters: list[str]) -> dict[str, Status]:
        """Make sure of a map for each meter. Return at least the statuses of those that existed."""

    def observe(self, runs: Runs, columns: Columns) -> Observations: ...

    def describe(self) -> tuple[list[Phase], list[Change]]:
        """The one map's phases and changes."""


class Embedded:
    """Trackers in this process. A file gives its meters one after another, so only a live pipe's are kept."""

    def __init__(self, options: Options, *, live: bool) -> None:
        from ..tracker import Tracker  # numba, which a run against a server need not wait for

        self._new = partial(Tracker, **options)
        self._live = live
        self._trackers: dict[str, Tracker] = {"": self._new()}

    def settings(self) -> None:
        return None

    def open(self, meters: list[str]) -> dict[str, Status]:
        return {}

    def observe(self, runs: Runs, columns: Columns) -> Observations:
        answers, stop = [], 0
        for count, meter in runs:
            start, stop = stop, stop + count
            if meter not in self._trackers:
                if not self._live:
                    self._trackers.clear()
                self._trackers[meter] = self._new()
            own = (None if column is None else column[start:stop] for column in columns)
            answers.append(self._trackers[meter].observe(*own))
        return Observations.join(answers)

    def describe(self) -> tuple[list[Phase], list[Change]]:
        return self._trackers[""].phases(), self._trackers[""].changes()


class Served:
    """Maps on a server, named `name`, or after their meters with `name` and a hyphen in front."""

    def __init__(self, client: "Client", name: str | None, options: Options) -> None:
        self._client, self._prefix, self._options = client, name, options
        # Opening a map is a call, and a pipe may bring a line at a time.
        self._map = lru_cache(1)(client.get_map)

    def _name(self, meter: str) -> str:
        return "-".join(filter(None, (self._prefix, meter)))

    def settings(self) -> Settings | None:
        try:
            return self._map(self._name("")).status().settings
        except NotFoundError:
            return None

    def open(self, meters: list[str]) -> dict[str, Status]:
        by_name = {self._name(meter): meter for meter in meters}
        if self._client.create_maps(list(by_name), **self._options) == len(by_name):
            return {}
        if len(by_name) <= _ASKED_ONE_BY_ONE:
            return {meter: self._client.get_map(name).status() for name, meter in by_name.items()}
        listed = self._client.list_maps(self._prefix or "")
        return {by_name[status.name]: status for status in listed if status.name in by_name}

    def observe(self, runs: Runs, columns: Columns) -> Observations:
        if len(runs) == 1:
            return self._map(self._name(runs[0][1])).observe(*columns)
        names = [name for count, meter in runs for name in [self._name(meter)] * count]
        return self._client.observe_many(names, *columns)

    def describe(self) -> tuple[list[Phase], list[Change]]:
        description = self._map(self._name("")).describe()
        return description.phases, description.changes
