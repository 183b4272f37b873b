"""Putting a batch of readings in the order in which they were taken, one for each moment."""

import polars as pl

from phasetrack.errors import InvalidInputError
from phasetrack.times import DAY

from .daylight import NIGHT, catching_up, may_repeat, second_pass
from .notes import Notes, line_error, listing

_CLASHING_SHARE = 0.1
_CLASHES_FORGIVEN = 2
_METERS_REMEMBERED = 10_000


def _step(column: str) -> pl.Expr:
    """The change from the row above, null where another map's rows begin."""
    return pl.when(pl.col("map") == pl.col("map").shift()).then(pl.col(column).diff())


def _grouped(rows: pl.DataFrame, *then_by: str) -> pl.DataFrame:
    """Return the rows of each map together, maps in the order in which they first appear."""
    if rows["map"].n_unique() > 1:
        return rows.sort(pl.col("line").min().over("map"), *then_by, maintain_order=True)
    return rows.sort(then_by, maintain_order=True) if then_by else rows


class Arranger:
    """Sorts batches by map and time, and adds `moment`: microseconds since 1970, rising within a map.

    With a zone, or for absolute times, `moment` is UTC. Otherwise it is the clock time, except for the
    hours after the clock has gone back (see `catching_up`).
    """

    def __init__(self, zone: str | None, notes: Notes, advice: str) -> None:
        """`advice` says how to keep apart series that turn out to be mixed."""
        self._zone, self._notes, self._advice = zone, notes, advice
        self._absolute: bool | None = None
        self._meters: pl.DataFrame | None = None
        self._last_night: pl.DataFrame | None = None
        self._turns = pl.DataFrame(schema={"map": pl.Categorical, "night": pl.Int64, "turn": pl.Int64})

    def arrange(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Return a batch from `Reader`, with a `map` column, in order."""
        if "meter" in rows:
            self._refuse_mixed_meters(rows)
            rows = rows.drop("meter")
        rows = _grouped(rows)
        if "time" not in rows:
            return rows
        rows = self._with_moments(self._oldest_first(rows))
        if rows.select((_step("moment") <= 0).any()).item():
            self._notes.count(
                "Sorted the input, which steps back in time at {}",
                rows.filter(_step("moment") < 0, _step("time") < 0),
            )
            rows = self._without_repeats(_grouped(rows, "moment"))
        return rows

    def _refuse_mixed_meters(self, rows: pl.DataFrame) -> None:
        """Several meters at once are no single stream. A meter that replaces another is."""
        time = pl.col("time" if "time" in rows else "line")
        spans = rows.select("meter", start=time, end=time, count=1).drop_nulls()
        spans = spans if self._meters is None else pl.concat([self._meters, spans])
        spans = spans.group_by("meter").agg(pl.min("start"), pl.max("end"), pl.sum("count")).sort("start")
        self._meters = spans.tail(_METERS_REMEMBERED)
        overlap = (spans["start"] < spans["end"].cum_max().shift()).any()
        if overlap or ("time" not in rows and 1 < spans.height <= spans["count"].sum() // 2):
            raise InvalidInputError(
                f"the input mixes the meters {listing(spans['meter'], most=4)}; {self._advice}"
            )

    def _oldest_first(self, rows: pl.DataFrame) -> pl.DataFrame:
        if rows.select(_step("time").sign().sum()).item() >= 0:
            return rows
        self._notes.say("The input runs from newest to oldest, and was reversed.")
        return _grouped(rows.reverse())

    def _with_moments(self, rows: pl.DataFrame) -> pl.DataFrame:
        if self._absolute is None:
            self._absolute = rows["absolute"][0]
        if self._zone is None and (odd := rows.filter(pl.col("absolute") != self._absolute)).height:
            raise line_error(
                odd["line"][0],
                "times with and without an offset are mixed; give --timezone for those without",
            )
        time = pl.col("time")
        if rows["absolute"].all():
            return rows.with_columns(moment=time)
        ended = self._second_pass(rows)
        self._notes.count("Kept {} of an hour that daylight saving repeats", rows.filter(time <= ended))
        if self._zone is None:
            turns = rows.select("map", night=NIGHT, turn=ended).drop_nulls()
            self._turns = pl.concat([self._turns, turns]).unique(["map", "night"], keep="last")
            return rows.with_columns(moment=catching_up(rows, ended, self._turns))
        passes = pl.when(ended.is_null()).then(pl.lit("earliest")).otherwise(pl.lit("latest"))
        local = time.cast(pl.Datetime("us")).dt.replace_time_zone(
            self._zone, ambiguous=passes, non_existent="null"
        )
        rows = rows.with_columns(moment=pl.when("absolute").then(time).otherwise(local.dt.epoch("us")))
        if (lost := rows.filter(pl.col("moment").is_null())).height:
            clock = lost["time"].cast(pl.Datetime("us"))[0]
            raise line_error(
                lost["line"][0], f"clocks in {self._zone} never show {clock}; is that the input's zone?"
            )
        return rows

    def _second_pass(self, rows: pl.DataFrame) -> pl.Series:
        """Return `second_pass` for every row, minding the earlier batches of the same night."""
        ended = pl.Series([None], dtype=pl.Int64).new_from_index(0, rows.height)
        doubtful = may_repeat(rows["time"], self._zone) & ~rows["absolute"]
        if not doubtful.any():
            return ended
        steps = rows.select(_step("time")).to_series().filter(~doubtful)
        in_order = not (steps < 0).any()
        overlapping = (steps <= 0).any() and rows.filter(~doubtful).select(
            "map", "time"
        ).is_duplicated().any()
        night = rows.filter(doubtful)
        known = night if self._last_night is None else pl.concat([self._last_night, night])
        self._last_night = known.filter(pl.col("time") > pl.col("time").max() - DAY)
        passes = second_pass(known, in_order=in_order, overlapping=overlapping)
        return ended.scatter(doubtful.arg_true(), passes.tail(night.height))

    def _without_repeats(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Keep one row for each moment: the first that has a value."""
        repeat = (_step("moment") == 0).fill_null(False)
        rows = rows.with_columns(run=(~repeat).cum_sum())
        shared = rows.filter(repeat | repeat.shift(-1)).sort("run", pl.col("value").is_null(), "line")
        value = pl.struct(pl.col("^value.*$"))
        dropped = shared.with_columns(
            clash=(value != value.first().over("run")) & pl.col("value").is_not_null()
        ).filter(~pl.col("run").is_first_distinct())
        clashes = dropped.filter("clash")
        if clashes.height > max(_CLASHES_FORGIVEN, _CLASHING_SHARE * rows.height):
            raise line_error(
                clashes["line"][0],
                f"{clashes.height:,} rows, from here on, repeat a time with another value; {self._advice}",
            )
        self._notes.count("Skipped {} with the time of an earlier row and another value", clashes)
        self._notes.count("Skipped {} that only repeated another", dropped.filter(~pl.col("clash")))
        return rows.filter(~pl.col("line").is_in(dropped["line"].implode())).drop("run")
