"""phasetrack embedded: one map, in this process."""

import os
import threading
from pathlib import Path
from typing import Any, Self, Unpack

import numpy as np
from numpy.typing import NDArray

from phasetrack.batch import Batch
from phasetrack.files import write_whole
from phasetrack.observations import Observations
from phasetrack.types import Change, History, Options, Phase, Settings, Status

from .settings import resolve
from .stream import Stream
from .summary import patience, states_of, status_of, summarise


class Tracker:
    """One stream's map. It gives the same answers as a served map with the same settings.

    `phasetrack.Settings` describes the options. Threads may share a tracker, and separate trackers run
    in parallel.
    """

    def __init__(self, model: str | None = None, **options: Unpack[Options]) -> None:  # type: ignore[misc]
        self._stream = Stream.new(resolve({"model": model, **options}))
        self._lock = threading.Lock()

    @property
    def settings(self) -> Settings:
        return self._stream.settings

    def observe(self, values: Any, timestamps: Any = None, labels: Any = None) -> Observations:
        """Learn from readings, and say what each was. A batch that is refused changes nothing."""
        batch = Batch.of(values, timestamps, labels)
        with self._lock:
            return self._stream.observe(batch)

    def classify(self, values: Any, timestamps: Any = None) -> Observations:
        """What the map, frozen as it is, would make of these readings if they came next."""
        return self._copy(learning=False).observe(Batch.of(values, timestamps))

    def forecast(self, horizon: int = 1) -> NDArray[np.float64]:
        """The next readings: shape (horizon,), or (horizon, channels)."""
        with self._lock:
            rows = self._stream.forecast(horizon)
        return rows[:, 0] if rows.shape[1] == 1 else rows

    def status(self) -> Status:
        with self._lock:
            summaries = summarise(self._stream.addresses)
            label = self._stream.label(summaries["label"].item())
        state = states_of(summaries, patience(self.settings), arrived=np.nan, damaged=False)[0]
        return status_of(summaries[0], self.settings, state, label)

    def phases(self) -> list[Phase]:
        """The phases in use, by id."""
        return self._copy().phases()

    def changes(self) -> list[Change]:
        """The latest 32 change events, oldest first."""
        return self._copy().changes()

    def history(self) -> History:
        return self._copy().history()

    def weights(self) -> dict[str, NDArray[np.float64]]:
        return self._copy().weights()

    def update(self, *, learning: bool | None = None, stale_after: float | None = None) -> Status:
        with self._lock:
            self._stream = self._stream.copy(learning, stale_after)
        return self.status()

    def freeze(self) -> Status:
        """Go on tracking, but stop learning."""
        return self.update(learning=False)

    def resume(self) -> Status:
        return self.update(learning=True)

    def export(self) -> bytes:
        """The map, in the format that servers import and export."""
        with self._lock:
            return self._stream.to_bytes()

    def save(self, path: str | os.PathLike[str]) -> None:
        write_whole(path, self.export())

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        tracker = cls.__new__(cls)
        tracker._stream, tracker._lock = Stream.from_bytes(data), threading.Lock()
        return tracker

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        return cls.from_bytes(Path(path).read_bytes())

    def __reduce__(self) -> tuple[Any, ...]:
        """Copies and other processes get the saved form, never an address of this process."""
        return self.from_bytes, (self.export(),)

    def _copy(self, learning: bool | None = None) -> Stream:
        with self._lock:
            return self._stream.copy(learning)
