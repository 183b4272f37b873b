"""What a map made of each reading of a batch."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .types import Label

if TYPE_CHECKING:
    import pandas as pd

# The rows of `Observations.table`. A position takes two, and the forecast one for each channel.
POSITION, PHASE, CONFIDENCE, SURPRISE, CHANGE, LABEL, SKIPPED, FORECAST = 0, 2, 3, 4, 5, 6, 7, 8


class Observations:
    """NumPy arrays with one entry a reading, each computed from that reading and earlier ones only.

    They are rows of one table, so that a call with one reading allocates once. Reading `phase`,
    `change`, `skipped` or `label` converts that row, once.
    """

    def __init__(self, table: NDArray[np.float64], dimensions: int, labels: Sequence[Label] = ()) -> None:
        self.table = table
        self.dimensions = dimensions
        self.labels = labels

    def __len__(self) -> int:
        return len(self.table[PHASE])

    def __getitem__(self, readings: slice | NDArray[Any]) -> "Observations":
        return Observations(self.table[:, readings], self.dimensions, self.labels)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Observations):
            return NotImplemented
        mine, theirs = (np.delete(each.table, LABEL, 0) for each in (self, other))
        return np.array_equal(mine, theirs, equal_nan=True) and np.array_equal(self.label, other.label)

    def __repr__(self) -> str:
        return f"<Observations of {len(self)} readings, phase={np.array2string(self.phase, threshold=12)}>"

    def _rows(self, first: int, count: int) -> NDArray[np.float64]:
        rows: NDArray[np.float64] = self.table[first] if count == 1 else self.table[first : first + count].T
        return rows

    @property
    def position(self) -> NDArray[np.float64]:
        """The winner's place on the map: shape (n,), or (n, 2) for a map with two dimensions."""
        return self._rows(POSITION, self.dimensions)

    @cached_property
    def phase(self) -> NDArray[np.int64]:
        """A stable id; -1 while warming up or unknown."""
        return self._rows(PHASE, 1).astype(np.int64)

    @property
    def confidence(self) -> NDArray[np.float64]:
        """How sure the phase is, from 0 to 1."""
        return self._rows(CONFIDENCE, 1)

    @property
    def surprise(self) -> NDArray[np.float64]:
        """How unexpected the reading was; 0 for a missing one."""
        return self._rows(SURPRISE, 1)

    @property
    def forecast(self) -> NDArray[np.float64]:
        """The next reading, in the stream's units: shape (n,), or (n, channels)."""
        return self._rows(FORECAST, len(self.table) - FORECAST)

    @cached_property
    def change(self) -> NDArray[np.bool_]:
        """True on the one reading at which a lasting change of dynamics is detected."""
        return self._rows(CHANGE, 1).astype(np.bool_)

    @cached_property
    def skipped(self) -> NDArray[np.bool_]:
        """True for a duplicate or late reading, which repeats the answer before it."""
        return self._rows(SKIPPED, 1).astype(np.bool_)

    @cached_property
    def label(self) -> NDArray[np.object_]:
        """The caller's label that the phase has come to stand for, or None."""
        return np.array([*self.labels, None], object)[self._rows(LABEL, 1).astype(np.intp)]

    def columns(self) -> dict[str, NDArray[Any]]:
        """Every field as flat columns. One with several is numbered: `position_0`, `position_1`."""
        columns: dict[str, NDArray[Any]] = {}
        for name in ("phase", "confidence", "surprise", "forecast", "change", "label", "position", "skipped"):
            field = getattr(self, name)
            columns |= {name: field} if field.ndim == 1 else {f"{name}_{k}": c for k, c in enumerate(field.T)}
        return columns

    def to_dataframe(self, index: Any = None) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.columns(), index=index)

    @staticmethod
    def empty(channels: int) -> "Observations":
        return Observations(np.empty((FORECAST + channels, 0)), 1)

    @staticmethod
    def join(parts: Sequence["Observations"]) -> "Observations":
        """One after another."""
        if len(parts) == 1:
            return parts[0]
        table = np.concatenate([part.table for part in parts], axis=1)
        index: dict[Label, int] = {}
        codes = [
            np.array([*(index.setdefault(label, len(index)) for label in part.labels), -1])[
                part.table[LABEL].astype(np.intp)
            ]
            for part in parts
        ]
        table[LABEL] = np.concatenate(codes)
        return Observations(table, max(part.dimensions for part in parts), list(index))
