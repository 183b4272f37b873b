"""Readings as checked columns, from lists, NumPy arrays or pandas objects."""

from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime, time, timedelta
from numbers import Real
from typing import Any, Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from .errors import InvalidInputError, LimitError
from .limits import MAX_CHANNELS, MAX_LABEL_LENGTH, MAX_LABELS, MAX_MAGNITUDE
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
            batch.codes, batch.labels = _coded(labels)
            batch._check_length("labels", batch.codes)
        return batch.checked()

    def checked(self) -> Self:
        values = self.values
        if not 1 <= values.shape[1] <= MAX_CHANNELS:
            raise LimitError(f"a reading has 1 to {MAX_CHANNELS} channels, not {values.shape[1]}")
        # One reading a call is common, and a NumPy reduction would cost more than the model's step.
        if values.size != 1 or abs(values.item()) > MAX_MAGNITUDE:
            wild = np.abs(values) > MAX_MAGNITUDE
            if wild.any():
                row, channel = np.argwhere(wild)[0]
                raise InvalidInputError(
                    f"value {row} is {values[row, channel]}: a reading cannot be infinite or beyond "
                    f"±{MAX_MAGNITUDE:g}; use NaN for a missing one"
                )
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

    def split(self, size: int) -> Iterator["Batch"]:
        """At least one part. Each lists all the labels, so that too many are refused with the first."""
        if len(self) <= size:
            yield self
        else:
            yield from (self[start : start + size] for start in range(0, len(self), size))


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
            times = np.rint(stamps * 1e6)
            _check_times(times)
            return times.astype(np.int64), False
        if stamps.dtype.kind == "M":
            return stamps.astype("M8[us]").view(np.int64), not zoned
        moments = list(map(_moment, stamps.tolist()))
        naive = {moment.tzinfo is None for moment in moments}
        if len(naive) > 1:
            raise ValueError("some have a time zone and some have none")
        epoch = EPOCH.replace(tzinfo=None) if True in naive else EPOCH
        return np.array([(moment - epoch) // MICROSECOND for moment in moments], np.int64), True in naive
    except InvalidInputError:
        raise
    except (TypeError, ValueError) as error:
        raise InvalidInputError(
            f"timestamps must be datetimes, ISO 8601 text or seconds since 1970: {error}"
        ) from None


def _moment(stamp: Any) -> datetime:
    if isinstance(stamp, datetime):
        return stamp
    if isinstance(stamp, str):
        return datetime.fromisoformat(stamp)
    if isinstance(stamp, date):
        return datetime.combine(stamp, time())
    raise TypeError(f"they are not all of one kind, or {stamp!r:.40} is none of these")


def _check_times(times: NDArray[Any]) -> None:
    usable = (times >= EARLIEST) & (times <= LATEST)
    if not usable.all():
        raise InvalidInputError(
            f"timestamp {usable.argmin()} is missing or outside the years 1000 to 9998; "
            "a number counts seconds since 1970"
        )


def _coded(labels: Any) -> tuple[NDArray[np.int32], list[Label]]:
    if hasattr(labels, "isna"):
        missing = np.asarray(labels.isna())
        labels = (
            np.where(missing, np.array(None), labels.to_numpy(object)) if missing.any() else labels.to_numpy()
        )
    distinct, places = _distinct(labels)
    names: dict[Label, int] = {}
    codes = [-1 if name is None else names.setdefault(name, len(names)) for name in map(_label, distinct)]
    return np.array(codes, np.int32).take(places), list(names)


def _distinct(column: Any) -> tuple[list[Any], NDArray[np.intp]]:
    """Items, and the place of each entry among them."""
    if isinstance(column, np.ndarray) and column.ndim == 1 and column.dtype.kind == "i" and len(column) > 64:
        low = int(column.min())
        if int(column.max()) - low < len(column):  # counting is five times quicker than hashing
            places = column.astype(np.intp) - low
            return [low + k if n else None for k, n in enumerate(np.bincount(places).tolist())], places
    items = column.tolist() if isinstance(column, np.ndarray) else column
    try:
        items = [items] if isinstance(items, str | Real) else list(items)
        index = {item: place for place, item in enumerate(dict.fromkeys(items))}
    except TypeError:
        raise InvalidInputError("labels must be one column of integers or strings") from None
    return list(index), np.fromiter(map(index.__getitem__, items), np.intp, len(items))


def _label(item: Any) -> Label | None:
    """None, NaN, -1 and the empty string mean no label."""
    item = item.item() if isinstance(item, np.generic) else item
    if item is None or (isinstance(item, str | int | float) and (item != item or item in (-1, ""))):
        return None
    if isinstance(item, str):
        return str(item)
    if isinstance(item, int) or (isinstance(item, float) and item.is_integer()):
        return int(item)
    raise InvalidInputError(f"a label is an integer or a string, not {item!r:.40}")


def check_label(label: Label) -> None:
    if isinstance(label, int):
        if not -(2**63) <= label < 2**63:
            raise LimitError("an integer label must fit in 64 bits")
    elif len(label) > MAX_LABEL_LENGTH:
        raise LimitError(f"a label has at most {MAX_LABEL_LENGTH} characters, not {len(label)}")
    elif label.encode(errors="replace").decode() != label:
        raise InvalidInputError(f"the label {label!r} is not valid Unicode")


def check_label_count(count: int) -> None:
    if count > MAX_LABELS:
        raise LimitError(f"a map has at most {MAX_LABELS} distinct labels, and this would make {count}")


def _check_labels(codes: NDArray[np.int32], labels: Sequence[Label]) -> None:
    check_label_count(len(labels))
    for label in labels:
        check_label(label)
    if len(codes) and not -1 <= codes.min() <= codes.max() < len(labels):
        raise InvalidInputError(f"label indexes must be from -1 to {len(labels) - 1}")
