"""The hour that a clock shows twice when daylight saving ends."""

from datetime import datetime, timedelta
from functools import cache

import polars as pl

from phasetrack.times import DAY, HOUR, SECOND, zone_named

# With no zone given, a clock may go back when one of these does. Together they cover today's rules.
_ZONES = (
    "Atlantic/Azores", "Europe/London", "Europe/Berlin", "Europe/Helsinki", "America/New_York",
    "America/Havana", "America/Mexico_City", "America/Santiago", "America/Sao_Paulo", "America/Asuncion",
    "Australia/Sydney", "Pacific/Auckland", "Africa/Cairo", "Africa/Casablanca", "Asia/Beirut",
)  # fmt: skip
NIGHT = (pl.col("time") + DAY // 2) // DAY

_EPOCH = datetime(1970, 1, 1)
_MINUTE = 60 * SECOND
_STEP = timedelta(minutes=30)


@cache
def _repeated_span(day: int, zone: str | None) -> tuple[int, int] | None:
    """Return the first and last clock time that may be shown twice on a day, counted from 1970."""
    if not 0 <= day < 100_000:
        return None
    midnight = _EPOCH + timedelta(days=day)
    halves = [
        half
        for rules in map(zone_named, [zone] if zone else _ZONES)
        if rules.utcoffset(midnight) != rules.utcoffset(midnight + timedelta(days=1))
        for half in range(48)
        if _is_repeated((midnight + half * _STEP).replace(tzinfo=rules))
    ]
    if not halves:
        return None
    return day * DAY + min(halves) * 30 * _MINUTE, day * DAY + (max(halves) + 1) * 30 * _MINUTE


def _is_repeated(clock: datetime) -> bool:
    return clock.timestamp() < clock.replace(fold=1).timestamp()


def may_repeat(times: pl.Series, zone: str | None) -> pl.Series:
    """Return which clock times lie in an hour that may be shown twice, its end included."""
    days = times // DAY
    spans = {day: span for day in days.unique() if (span := _repeated_span(day, zone))}
    found = days.is_in(list(spans))
    if spans:
        rows = found.arg_true()
        low, high = (days[rows].replace_strict({d: span[i] for d, span in spans.items()}) for i in (0, 1))
        found = found.scatter(rows, (times[rows] >= low) & (times[rows] <= high))
    return found


def second_pass(rows: pl.DataFrame, *, in_order: bool, overlapping: bool) -> pl.Series:
    """Return, for each row of the hour's second pass, the clock time at which the first pass ended.

    `rows` are those that `may_repeat`; the result is null for the others among them. Exports write
    the passes one after the other, so that the clock steps back once, or sorted, with each time twice.
    `in_order` says that the rest of the input never steps back, `overlapping` that it repeats rows.
    """
    time, value = pl.col("time"), pl.struct(pl.col("^value.*$"))
    night, stamp = [pl.col("map"), NIGHT], ["map", "time"]
    rows = rows.with_columns(
        back=(time <= time.shift()).fill_null(False).over(night), differs=(value != value.first()).over(stamp)
    )
    back, differs = pl.col("back"), pl.col("differs")
    # Of rows with one time, the second pass is the first with another value, or else the second.
    twin = (pl.int_range(pl.len()) == pl.max_horizontal(differs.arg_max(), 1)).over(stamp)
    rows = rows.with_columns(twin=twin & (differs | (not overlapping)))
    stepped = in_order & (back.sum() == 1)
    turn = (
        pl.when(stepped)
        .then(pl.when(back.cum_sum() > 0).then(time.shift().filter(back).max()))
        .otherwise(pl.when("twin").then(time.filter("twin").max()))
    )
    ended = rows.select(turn.over(night)).to_series()
    return ended.set((ended - rows["time"] >= HOUR).fill_null(False), None)


def catching_up(rows: pl.DataFrame, ended: pl.Series, turns: pl.DataFrame) -> pl.Series:
    """Return rising moments for clock times of no known zone. `turns` has each map's and night's `ended`.

    From the turn on, moments advance at three quarters of real time until the clock overtakes them,
    three hours later. A map takes each such reading as one ordinary step. And since no later time
    moves, two exports of a meter agree on its readings' moments wherever they begin.
    """
    time = rows["time"]
    if turns.is_empty():
        return time
    turn = rows.select("map", night=NIGHT).join(
        turns, on=["map", "night"], how="left", maintain_order="left"
    )["turn"]
    slowed = turn + (time + HOUR - turn) * 3 // 4
    behind = (ended.is_not_null() | (time > turn)) & (slowed > time)
    return slowed.zip_with(behind.fill_null(False), time)
