"""Times as microseconds since 1970, from whatever callers have."""

from datetime import UTC, date, datetime, time, timedelta
from functools import cache
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from .errors import InvalidInputError

SECOND = 1_000_000
HOUR = 3600 * SECOND
DAY = 24 * HOUR

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)
EARLIEST, LATEST = ((datetime(year, 1, 1, tzinfo=UTC) - EPOCH) // MICROSECOND for year in (1000, 9999))


@cache  # ZoneInfo itself remembers only eight
def zone_named(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise InvalidInputError(f"unknown time zone {name!r:.60}; use a name such as Europe/Paris") from None


def encode_times(timestamps: Any) -> tuple[NDArray[np.int64], bool]:
    """Microseconds, and whether they lack a zone. Numbers are seconds since 1970."""
    # NumPy gets a zoned column of pandas, polars or Arrow in UTC, with no sign that it had a zone.
    kind = getattr(timestamps, "dtype", getattr(timestamps, "type", None))
    zoned = getattr(kind, "tz", getattr(kind, "time_zone", None)) is not None
    try:
        stamps = np.array(timestamps, "M8[us]" if zoned else None, ndmin=1)
        if stamps.ndim != 1:
            raise ValueError("they must be one column")
        if stamps.dtype.kind in "iuf":
            times, local = _from_seconds(stamps), False
        elif stamps.dtype.kind == "M":
            times, local = stamps.astype("M8[us]", copy=False).view(np.int64), not zoned
        else:
            times, local = _from_moments(list(map(_moment, stamps.tolist())))
    except (TypeError, ValueError) as error:
        raise InvalidInputError(
            f"timestamps must be datetimes, ISO 8601 text or seconds since 1970: {error}"
        ) from None
    check_times(times)
    return times.astype(np.int64, copy=False), local


def _from_seconds(seconds: NDArray[Any]) -> NDArray[Any]:
    if len(seconds) == 1 and abs(only := float(seconds.item())) < 1e12:  # sooner than any NumPy arithmetic
        return np.array([round(only * SECOND)])
    rounded: NDArray[Any] = np.rint(np.multiply(seconds, SECOND, dtype=np.float64))
    return rounded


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


def check_times(times: NDArray[Any]) -> None:
    if len(times) == 1 and EARLIEST <= times.item() <= LATEST:  # sooner than any NumPy reduction
        return
    usable = (times >= EARLIEST) & (times <= LATEST)
    if not usable.all():
        raise InvalidInputError(
            f"timestamp {usable.argmin()} is missing or outside the years 1000 to 9998; "
            "a number counts seconds since 1970"
        )
