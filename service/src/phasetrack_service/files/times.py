"""Dates and times as people, spreadsheets and loggers write them."""

import re

import numpy as np
import polars as pl

from phasetrack.times import DAY, HOUR, SECOND

from .notes import line_error, quote

DATE_ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}

_MONTH_NAMES = (
    "jan|ene|gen", "f[eé][bv]", "m[aä]r|mrt|mrz", "a[pvb]r", "ma[yig]|mei", "jun|juin|giu",
    "jul|juil|lug", "aug|ao[uû]|ago", "se[pt]", "o[ckt]t", "nov", "d[eéi][cz]",
)  # fmt: skip
_MONTH = rf"(?:{'|'.join(_MONTH_NAMES)})\p{{L}}*"
_ZONE_HOURS = {
    "z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "bst": 1, "cet": 1, "cest": 2, "mez": 1, "mesz": 2,
    "eet": 2, "eest": 3, "est": -5, "edt": -4, "mst": -7, "mdt": -6, "pst": -8,
    "pdt": -7, "jst": 9, "aest": 10, "aedt": 11, "nzst": 12, "nzdt": 13,
}  # fmt: skip
_DATE = (
    rf"(?<a>[0-9]{{1,4}}|{_MONTH})[-/., ]+(?<b>[0-9]{{1,2}}|{_MONTH})[-/., ]+(?<c>[0-9]{{4}}|[0-9]{{1,2}})\.?"
)
_CLOCK = (
    r"(?<hour>[0-9]{1,2})(?:[:.h ](?<minute>[0-9]{1,2})(?:[:. ](?<second>[0-9]{1,2}(?:[.,][0-9]+)?))?)?"
    r" ?(?:(?<half>[ap])\.?m\.?|uhr)?"
)
_ZONE = (
    rf" ?(?<zone>{'|'.join(_ZONE_HOURS)})?"
    r"(?:(?<sign>[-+])(?<zone_hour>[01]?[0-9])(?::?(?<zone_minute>[0-5][0-9]))?)?(?: [a-z]{3,4}|\[.*\])?"
)
_STAMP = rf"^{_DATE}(?:(?:[t_]|,? +(?:- |at )?){_CLOCK}{_ZONE})?$"
_RESPELLINGS = (
    (r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +", ""),
    (r"([0-9])(?:st|nd|rd|th)\b| \([a-z ]+\)$", "$1"),
    (r"^([0-9]{4})[年년] ?([0-9]+)[月월] ?([0-9]+)[日일] *", "$1-$2-$3 "),
    (r"^([0-9]{4}-[0-9]{2})$", "$1-1"),  # a month
    (r"^([a-z]{3} +[0-9]+) ([0-9:]{8}) ([0-9]{4})$", "$1 $3 $2"),  # C's ctime
    (r"^([0-9]{1,2}:[0-9:]+(?: ?[ap]m)?),? +(.*[0-9]{4}.*)", "$2 $1"),  # the clock before the date
    (r"(:[0-9]{2})(?: - | to |-[0-9]{2}\.).*", "$1"),  # an interval stands for its start
    (r"^((?:19|20)[0-9]{2})([01][0-9])([0-3][0-9])(?:[t_ ]|$|([0-9]{2}(?:[0-9]{2}){0,2}$))", "$1-$2-$3 $4"),
    (r"( [0-9]{2})([0-9]{2})([0-9]{2})(z|$|[-+.])", "$1:$2:$3$4"),
    (r"^([0-9]{4}-.* [0-9]{2})([0-9]{2})(z|$|[-+])", "$1:$2$3"),
    (" $", ""),
)
ELAPSED = "seconds since a start"
# Numbers that count time: their span (dates from 1973 on), microseconds in one, and the count at 1970.
_COUNTS = {
    "spreadsheet days": (26_665, 73_051, DAY, 25_569),
    "epoch seconds": (1e8, 4.2e9, SECOND, 0),
    "epoch milliseconds": (1e11, 4.2e12, 1000, 0),
    "epoch microseconds": (1e14, 4.2e15, 1, 0),
    "epoch nanoseconds": (1e17, 4.2e18, 0.001, 0),
    ELAPSED: (0, 1e8, SECOND, 0),
}


def _fields(cells: pl.Series) -> pl.DataFrame:
    text = cells.str.normalize("NFKC").str.to_lowercase()
    fields = text.str.extract_groups(_STAMP).struct.unnest()
    if fields["a"].null_count() > cells.null_count():
        for pattern, respelled in _RESPELLINGS:
            text = text.str.replace(pattern, respelled)
        fields = text.str.extract_groups(_STAMP).struct.unnest()
    return fields


def is_date(cells: pl.Series) -> pl.Series:
    """Return which cells are written like a date, with or without a time."""
    return _fields(cells)["a"].is_not_null()


def is_clock(cells: pl.Series) -> pl.Series:
    """Return which cells are a time of day alone."""
    return cells.str.contains(r"(?i)^[0-9]{1,2}:[0-9]{2}").fill_null(False) & is_date("1-1-1 " + cells)


def counting(cells: pl.Series) -> str | None:
    """Return the name of the count of time, such as "epoch seconds", that most cells fit."""
    counts = _as_numbers(cells).drop_nulls()
    fits = (
        name
        for name, (low, high, *_) in _COUNTS.items()
        if 2 * counts.is_between(low, high).sum() > len(counts)
    )
    return next(fits, None)


def _as_numbers(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.String:
        cells = cells.str.replace(",", ".", literal=True)
    return cells.cast(pl.Float64, strict=False)


def _whole(name: str) -> pl.Expr:
    return pl.col(name).cast(pl.Int64, strict=False)


def _month_number(name: pl.Expr) -> pl.Expr:
    return pl.coalesce(pl.when(name.str.contains(f"^(?:{m})")).then(n) for n, m in enumerate(_MONTH_NAMES, 1))


def _days(dates: pl.DataFrame, order: str) -> pl.Series:
    """Return days since 1970. `order` applies where neither a full year nor a month's name decides."""
    a, b, c = pl.col("a"), pl.col("b"), pl.col("c")
    year_first = (a.str.contains("^[0-9]{4}")) | ((order == "ymd") & (c.str.len_bytes() < 4))
    month_first = _whole("a").is_null() | ((order == "mdy") & _whole("b").is_not_null() & ~year_first)
    year = pl.when(year_first).then(_whole("a")).otherwise(_whole("c"))
    year += pl.when(year < 70).then(2000).when(year < 100).then(1900).otherwise(0)
    month = pl.when(month_first).then(a).otherwise(b)
    day = pl.when(year_first).then(c).when(month_first).then(b).otherwise(a)
    iso = pl.concat_str(year, pl.coalesce(_month_number(month).cast(pl.String), month), day, separator="-")
    return dates.select(iso.str.to_date("%Y-%m-%d", strict=False).cast(pl.Int64)).to_series()


def _time_of_day() -> pl.Expr:
    hour, minute = _whole("hour").fill_null(0), _whole("minute").fill_null(0)
    second = pl.col("second").str.replace(",", ".", literal=True).cast(pl.Float64).fill_null(0)
    half = pl.col("half")
    valid = (minute < 60) & (second < 61) & (half.is_null() | (hour <= 12))
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "p"))
    micros = hour * HOUR + minute * 60 * SECOND + (second * SECOND).round().cast(pl.Int64)
    return pl.when(valid & (micros <= DAY)).then(micros)


def _offset() -> pl.Expr:
    minutes = _whole("zone_hour") * 60 + _whole("zone_minute").fill_null(0)
    named = pl.col("zone").replace_strict(_ZONE_HOURS, default=None, return_dtype=pl.Int64) * 60
    return pl.coalesce(pl.when(pl.col("sign") == "-").then(-minutes).otherwise(minutes), named) * 60 * SECOND


def _fixed_form(cells: pl.Series, order: str) -> str | None:
    """Return the strptime format of cells that all have one plain shape, digit for digit."""
    shape = re.sub("[0-9]", "0", cells[0] or "") if len(cells) else ""
    plain = re.fullmatch(r"(?:0000-00-00|00([-/.])00\1(0000))([ T])00:00(:00(\.0+)?)?(Z|[-+]00:00)?", shape)
    if plain is None or not cells.str.contains(f"^{pl.escape_regex(shape).replace('0', '[0-9]')}$").all():
        return None
    mark, year_last, joint, seconds, fraction, zone = plain.groups()
    date = ("%m-%d-%Y" if order == "mdy" else "%d-%m-%Y").replace("-", mark) if year_last else "%Y-%m-%d"
    return f"{date}{joint}%H:%M{':%S' * bool(seconds)}{'%.f' * bool(fraction)}{'%#z' * bool(zone)}"


class TimeParser:
    """Reads the column `time` into microseconds since 1970, with one order of day and month throughout.

    Times with an offset or from an epoch become UTC and are `absolute`; others stay clock times.
    """

    def __init__(self, order: str | None, time_format: str | None, count: str | None) -> None:
        self.form = count or DATE_ORDERS.get(order or "")
        self._orders = [order] if order else list(DATE_ORDERS)
        self._format = time_format
        self._count = count
        self._doubtful: tuple[int, str] | None = None
        self._dates = pl.DataFrame(schema=dict.fromkeys("abc", pl.String))

    def learn(self, rows: pl.DataFrame) -> bool:
        """Rule out orders of day, month and year, and return whether these rows can be read yet."""
        if len(self._orders) == 1 or self._format or self._count or rows["time"].dtype != pl.String:
            return True
        rows = rows.filter(
            pl.col("time").str.contains(
                r"^\D*[0-9]{1,2}[-/., ]+(?:[0-9]{1,2}[-/., ]|\p{L}+[-/., ]+[0-9]{2}\b)"
            )
        )
        fields = _fields(rows["time"])
        dates = fields.select("a", "b", "c").drop_nulls().unique().filter(_whole("a").is_not_null())
        if dates.is_empty():
            return True
        self._doubtful = self._doubtful or rows.filter(fields["a"].is_not_null()).select("line", "time").row(
            0
        )
        self._dates = pl.concat([self._dates, dates]).unique()
        self._narrow()
        return len(self._orders) == 1

    def _narrow(self) -> None:
        days = {order: _days(self._dates, order).drop_nulls().to_numpy() for order in self._orders}
        most = max(1, *map(len, days.values()))
        spans = {order: np.ptp(valid) for order, valid in days.items() if len(valid) == most}
        # Any 31/01/24 is also a valid year-first date, but read so, its days lie years apart.
        full_years = (self._dates["c"].str.len_bytes() == 4).any()
        if len(spans) > 1 and (full_years or spans.get("ymd", 0) > min(spans.values())):
            spans.pop("ymd", None)
        self._keep(list(spans) or self._orders)

    def _keep(self, orders: list[str]) -> None:
        self._orders = orders
        self.form = DATE_ORDERS[orders[0]] if len(orders) == 1 else None

    def settle(self, rows: pl.DataFrame) -> None:
        """With no more dates to come, ask unless every order left gives the same dates."""
        if self._doubtful is None or len(self._orders) == 1:
            return
        line, cell = self._doubtful
        if re.match(r"\d+\.\d+\.", cell):  # no country writes month.day.year
            self._keep([order for order in self._orders if order != "mdy"])
        first, *others = (_days(self._dates, order) for order in self._orders)
        if not all(first.equals(other) for other in others):
            choices = " or ".join(f"--date-order {order} ({DATE_ORDERS[order]})" for order in self._orders)
            raise line_error(line, f"day and month cannot be told apart in {quote(cell)}; use {choices}")

    def parse(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Return `time`, null where a cell is no time, and `absolute`."""
        cells = rows["time"]
        if self._count:
            return self._counted(cells, self._count)
        if self._format:
            cells = cells.cast(pl.String).str.to_datetime(self._format, time_unit="us", strict=False)
        elif not cells.dtype.is_temporal():
            return self._written(cells.cast(pl.String))
        absolute = getattr(cells.dtype, "time_zone", None) is not None
        return pl.select(time=cells.dt.epoch("us"), absolute=absolute)

    def _counted(self, cells: pl.Series, count: str) -> pl.DataFrame:
        low, high, micros, start = _COUNTS[count]
        counts = pl.lit(_as_numbers(cells))
        # A day's fraction is rarely saved with digits enough for more than whole seconds.
        grain = SECOND if micros == DAY else 1
        time = ((counts - start) * (micros / grain)).round().cast(pl.Int64, strict=False) * grain
        fits = counts.is_between(low, high)
        return pl.select(time=pl.when(fits).then(time), absolute=micros != DAY)

    def _written(self, cells: pl.Series) -> pl.DataFrame:
        if form := _fixed_form(cells, self._orders[0]):  # several times faster than the general way
            stamps = cells.str.to_datetime(form, time_unit="us", strict=False, cache=False)
            if not stamps.has_nulls():
                return pl.select(time=stamps.dt.epoch("us"), absolute=form.endswith("z"))
        fields = _fields(cells)
        dates = fields.select("a", "b", "c").unique()
        dates = dates.with_columns(days=_days(dates, self._orders[0]))
        fields = fields.join(dates, on=["a", "b", "c"], how="left", maintain_order="left")
        return fields.with_columns(offset=_offset()).select(
            time=pl.col("days") * DAY + _time_of_day() - pl.col("offset").fill_null(0),
            absolute=pl.col("offset").is_not_null(),
        )
