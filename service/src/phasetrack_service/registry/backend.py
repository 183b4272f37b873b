"""What the gRPC and HTTP servers need: one registry, or a cluster of them."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

import msgspec
import numpy as np
from numpy.typing import NDArray

from phasetrack.batch import Batch
from phasetrack.observations import Observations
from phasetrack.types import Description, Status
from phasetrack.writers import Token

from .census import Census


class Answer(msgspec.Struct, gc=False):
    observations: Observations
    steps: int
    """The readings that the map has now taken; of the first map, if there are many."""


class Update(NamedTuple):
    """Readings that a watched map took."""

    step: int
    batch: Batch
    observations: Observations


class Ranking(NamedTuple):
    total: int
    worst: list[tuple[float, Status]]
    """With how bad each is, the worst first."""


class Backend(Protocol):
    """Calls on one map apply in the order they were made. Only `poll` may be cancelled."""

    async def open(self) -> None: ...

    async def close(self) -> None: ...

    async def create(self, names: list[str], options: Mapping[str, Any]) -> int:
        """Open or create maps. Return how many were new."""

    async def status(self, name: str) -> Status: ...

    async def describe(self, name: str) -> Description: ...

    async def page(self, after: str, size: int, contains: str) -> list[Status]:
        """The next maps by name."""

    async def update(self, name: str, learning: bool | None, stale_after: float | None) -> Status: ...

    async def delete(self, name: str, token: Token | None) -> None: ...

    async def observe(
        self, names: list[str], batch: Batch, token: Token | None, expected_steps: int | None = None
    ) -> Answer:
        """There is one name, or one for each reading."""

    def observe_now(
        self, name: str, batch: Batch, token: Token | None, expected_steps: int | None
    ) -> Answer | None:
        """`observe`, if a small batch would wait for nothing. Otherwise None, and nothing is done."""

    async def classify(self, name: str, batch: Batch) -> Observations: ...

    async def forecast(self, name: str, horizon: int) -> NDArray[np.float64]: ...

    async def weights(self, name: str) -> dict[str, NDArray[np.float64]]: ...

    async def export(self, name: str) -> bytes: ...

    async def restore(self, name: str, data: bytes, token: Token | None) -> None:
        """Import a map under a name that is free."""

    async def poll(self, name: str, step: int | None) -> list[Update]:
        """What the map took from that step on, after a wait of a few seconds at most.

        With no step: one empty update that says where the map stands.
        """

    async def ranking(self, size: int, contains: str) -> Ranking: ...

    async def census(self, cap: int, pattern: str) -> Census:
        """Figures for the fleet, and for the first `cap` maps whose names match the glob."""
