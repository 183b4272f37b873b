"""Readings as checked columns, from lists, NumPy arrays or pandas objects."""

from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta
from typing import Any, Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from .errors import InvalidInputError, LimitError
from .labels import check_label, check_label_count, encode_labels
from .limits import MAX_CHANNELS, MAX_MAGNITUDE
from .types import Label

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)
EARLIEST, LATEST = ((datetime(year, 1, 1, tzinfo=UTC) - EPOCH) // MICROSECOND for year in (1000, 9999))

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
            batch.times, batch.local = _times(timestamps)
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
            _check_times(self.times)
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


def _extent(column: NDArray[Any]) -> tuple[Any, Any]:
    """The least and the greatest. A call often has one reading, and two reductions outweigh its step."""
    if column.size == 1:
        only = column.item()
        return only, only
    return (column.min(), column.max()) if column.size else (0, 0)


def _rows(values: Any) -> NDArray[np.float64]:
    try:
        rows = np.asarray(values.astype(float).filled(np.nan) if hasattr(values, "filled") else values)
        if rows.dtype.kind == "O" and hasattr(values, "isna"):
            rows = np.where(values.isna(), np.nan, rows)
        elif rows.dtype.kind in "cmM":
            raise TypeError(f"they are {rows.dtype}")
        rows = rows.astype(np.float64, "C")
    except (TypeError, ValueError, OverflowError) as error:
        raise InvalidInputError(f"values must be numbers: {error}") from None
    if rows.ndim > 2:
        raise InvalidInputError(f"values must be a column or a row for each reading, not {rows.ndim}-D")
    return rows if rows.ndim == 2 else rows.reshape(-1, 1)


def _check_values(values: NDArray[np.float64]) -> None:
    if not 1 <= values.shape[1] <= MAX_CHANNELS:
        raise LimitError(f"a reading has 1 to {MAX_CHANNELS} channels, not {values.shape[1]}")
    if values.size == 1 and abs(values.item()) <= MAX_MAGNITUDE:
        return
    wild = np.abs(values) > MAX_MAGNITUDE
    if wild.any():
        row, channel = np.argwhere(wild)[0]
        raise InvalidInputError(
            f"value {row} is {values[row, channel]}: a reading cannot be infinite or beyond "
            f"±{MAX_MAGNITUDE:g}; use NaN for a missing one"
        )


def _times(timestamps: Any) -> tuple[NDArray[np.int64], bool]:
    """Microseconds, and whether they lack a zone. Numbers are seconds since 1970."""
    # NumPy gets a zoned column of pandas, polars or Arrow in UTC, with no sign that it had a zone.
    kind = getattr(timestamps, "dtype", getattr(timestamps, "type", None))
    zoned = getattr(kind, "tz", getattr(kind, "time_zone", None)) is not None
    try:
        stamps = np.array(timestamps, "M8[us]" if zoned else None, ndmin=1)
        if stamps.ndim != 1:
            raise ValueError("they must be one column")
        if stamps.dtype.kind in "iuf":
            times, local = np.rint(stamps * 1e6), False
        elif stamps.dtype.kind == "M":
            times, local = stamps.astype("M8[us]", copy=False).view(np.int64), not zoned
        else:
            times, local = _from_moments(list(map(_moment, stamps.tolist())))
    except (TypeError, ValueError) as error:
        raise InvalidInputError(
            f"timestamps must be datetimes, ISO 8601 text or seconds since 1970: {error}"
        ) from None
    _check_times(times)
    return times.astype(np.int64, copy=False), local


def _from_moments(moments: list[datetime]) -> tuple[NDArray[np.int64], bool]:
    naive = {moment.tzinfo is None for moment in moments}
    if len(naive) > 1:
        raise ValueError("some have a time zone and some have none")
    epoch = EPOCH.replace(tzinfo=None) if True in naive else EPOCH
    return np.array([(moment - epoch) // MICROSECOND for moment in moments], np.int64), True in naive


def _moment(stamp: Any) -> datetime:
    if isinstance(stamp, datetime):
        return stamp
    if isinstance(stamp, str):
        return datetime.fromisoformat(stamp)
    if isinstance(stamp, date):
        return datetime.combine(stamp, time())
    raise TypeError(f"they are not all of one kind, or {stamp!r:.40} is none of these")


def _check_times(times: NDArray[Any]) -> None:
    first, last = _extent(times)
    if not EARLIEST <= first <= last <= LATEST:
        usable = (times >= EARLIEST) & (times <= LATEST)
        raise InvalidInputError(
            f"timestamp {usable.argmin()} is missing or outside the years 1000 to 9998; "
            "a number counts seconds since 1970"
        )


def _check_labels(codes: NDArray[np.int32], labels: Sequence[Label]) -> None:
    check_label_count(len(labels))
    for label in labels:
        check_label(label)
    low, high = _extent(codes)
    if len(codes) and not -1 <= low <= high < len(labels):
        raise InvalidInputError(f"label indexes must be from -1 to {len(labels) - 1}")
