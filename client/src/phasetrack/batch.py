"""Readings as checked columns, from lists, NumPy arrays or pandas objects."""

from collections.abc import Sequence
from typing import Any, Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from .errors import InvalidInputError, LimitError
from .labels import check_label, check_label_count, encode_labels
from .limits import MAX_CHANNELS, MAX_MAGNITUDE
from .times import check_times, encode_times
from .types import Label

_FLOAT = np.dtype(np.float64)
NO_TIMES: NDArray[np.int64] = np.empty(0, np.int64)
NO_CODES: NDArray[np.int32] = np.empty(0, np.int32)


class Batch(msgspec.Struct, gc=False):
    """A column that was not given is empty. Arrays are contiguous and writable, as kernels want them."""

    values: NDArray[np.float64]
    """A row for each reading and a column for each channel."""
    times: NDArray[np.int64] = NO_TIMES
    """Microseconds since 1970."""
    local: bool = False
    """The times are clock times in the map's zone, not UTC."""
    codes: NDArray[np.int32] = NO_CODES
    """Indexes into `labels`; -1 for no label."""
    labels: Sequence[Label] = ()

    @classmethod
    def of(cls, values: Any, timestamps: Any = None, labels: Any = None) -> Self:
        batch = cls(_rows(values))
        if timestamps is not None:
            batch.times, batch.local = encode_times(timestamps)
            batch._check_length("timestamps", batch.times)
        if labels is not None:
            batch.codes, batch.labels = encode_labels(labels)
            batch._check_length("labels", batch.codes)
        _check_values(batch.values)
        return batch

    def checked(self) -> Self:
        """For columns that did not come through `of`."""
        _check_values(self.values)
        if len(self.times):
            self._check_length("timestamps", self.times)
            check_times(self.times)
        if len(self.codes) or self.labels:
            self._check_length("labels", self.codes)
            _check_labels(self.codes, self.labels)
        return self

    def _check_length(self, name: str, column: NDArray[Any]) -> None:
        if len(column) != len(self.values):
            raise InvalidInputError(f"unequal lengths: {len(self.values)} values and {len(column)} {name}")

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: slice | NDArray[np.intp]) -> "Batch":
        times, codes = (column[rows] if len(column) else column for column in (self.times, self.codes))
        return Batch(self.values[rows], times, self.local, codes, self.labels)  # type: ignore[arg-type]


def _rows(values: Any) -> NDArray[np.float64]:
    try:
        rows = np.array(
            values.astype(float).filled(np.nan) if hasattr(values, "filled") else values, order="C"
        )
        if rows.dtype is not _FLOAT:
            if rows.dtype.kind == "O" and hasattr(values, "isna"):
                rows = np.where(values.isna(), np.nan, rows)
            elif rows.dtype.kind in "cmM":
                raise TypeError(f"they are {rows.dtype}")
            rows = rows.astype(_FLOAT, "C")
    except (TypeError, ValueError, OverflowError) as error:
        raise InvalidInputError(f"values must be numbers: {error}") from None
    if rows.ndim > 2:
        raise InvalidInputError(f"values must be a column or a row for each reading, not {rows.ndim}-D")
    return rows if rows.ndim == 2 else rows.reshape(-1, 1)


def _check_values(values: NDArray[np.float64]) -> None:
    if not 1 <= values.shape[1] <= MAX_CHANNELS:
        raise LimitError(f"a reading has 1 to {MAX_CHANNELS} channels, not {values.shape[1]}")
    # One reading a call is common, and a NumPy reduction would cost more than the model's step.
    if values.size == 1 and abs(values.item()) <= MAX_MAGNITUDE:
        return
    wild = np.abs(values) > MAX_MAGNITUDE
    if wild.any():
        row, channel = np.argwhere(wild)[0]
        raise InvalidInputError(
            f"value {row} is {values[row, channel]}: a reading cannot be infinite or beyond "
            f"±{MAX_MAGNITUDE:g}; use NaN for a missing one"
        )


def _check_labels(codes: NDArray[np.int32], labels: Sequence[Label]) -> None:
    check_label_count(len(labels))
    for label in labels:
        check_label(label)
    listed = codes.tolist() if len(codes) < 32 else [codes.min(), codes.max()]
    if listed and not -1 <= min(listed) <= max(listed) < len(labels):
        raise InvalidInputError(f"label indexes must be from -1 to {len(labels) - 1}")
