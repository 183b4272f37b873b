"""Which columns hold the times, the values and the meters' names."""

import re
from dataclasses import dataclass
from itertools import takewhile

import polars as pl

from phasetrack.errors import InvalidInputError

from .header import CLOCK, DATE, EMPTY, NUMBER, TEXT, TIME_ALONE, cell_kinds, column_kinds
from .notes import Notes, listing
from .options import ReadOptions
from .table import Table
from .times import ELAPSED, counting, is_date

# These are matched against a name in lower case, with its words set apart by spaces.
_TIME = (
    r"\b(t|ts|time|timestamp|date|datetime|epoch|unix|unixtime|datum|zeit|zeitstempel|tijd|fecha|horodate)\b"
)
_HOUR = r"^(hour|hr|stunde|uur|heure|hora)( ending| beginning)?$"
_START = r"start|begin|\b(from|van|von|ab|d[eé]but)\b"
_END = r"\b(end|ende|eind|until|to|stop|tot|bis|fin)\b|^(end|eind)"
_METER = (
    r"^(entity|meter|sensor|device|site|building|customer|household|series|item|unique)( ?(id|name|number))?$"
    r"|^(id|lclid|ean|ean code|mpan|nmi)$"
)
_NOT_A_VALUE = r"\b(id|ean|mpan|serial)\b|^(index|step|row|nr|no|unnamed \d+|index level \d+)$"
_UNIT = r"^(units?|uom|unit of measure(ment)?|einheit|eenheid|unité)$"
_CALENDAR = ("year", "month", "day", "hour", "minute", "second")
_MIDNIGHT = r"[ T]00:00(:00(\.0+)?)?$"


@dataclass(frozen=True)
class Columns:
    """Indices of a table's columns by their use. Several `time` columns are parts of one time."""

    time: list[int]
    values: list[int]
    label: int | None
    by: int | None
    meter: int | None  # seems to name meters, though no option speaks of it
    unit: int | None  # names each value's unit
    count: str | None  # how a numeric time column counts, such as "epoch seconds"


def time_text(parts: list[int]) -> pl.Expr:
    """Return the parts of a time as one text. A spreadsheet's date comes with a midnight of its own."""
    date, *rest = map(Table.text, parts)
    rest = [part.str.replace(r"^(\d\d?:\d\d) ?[-–] ?\d\d?:\d\d$", "$1") for part in rest]  # 10:00-10:15
    return pl.concat_str(date.str.replace(_MIDNIGHT, ""), *rest, separator=" ") if rest else date


def choose_columns(table: Table, options: ReadOptions, filtered: set[int], notes: Notes) -> Columns:
    """Return the columns that the options name, and find the others where there is one candidate."""
    label, by = (None if name is None else table.find(name) for name in (options.label, options.by))
    values = [table.find(name) for name in options.value]
    time = [table.find(name) for name in options.time]
    finder = _Finder(table, taken={label, by, *values, *time})
    if not time and not options.no_time:
        time = finder.time(values_known=bool(values), any_form=options.time_format is not None)
    finder.free = [index for index in finder.free if index not in time]
    values = values or [finder.value(filtered)]
    if not time and not options.no_time:
        notes.say("Found no column of dates: the rows are taken in order, as evenly spaced.")
    meters = [index for index in finder.named(_METER) if index not in values]
    meter = meters[0] if meters and by is None and not filtered.intersection(meters) else None
    stamps = table.sample.select(time_text(time)).to_series() if time and not options.time_format else None
    count = None if stamps is None or 2 * is_date(stamps).sum() > stamps.count() else counting(stamps)
    unit = next(iter(finder.named(_UNIT)), None) if len(values) == 1 else None
    return Columns(time, values, label, by, meter, unit, count)


class _Finder:
    """Judges the columns that no option has taken, by their first cells and their names."""

    def __init__(self, table: Table, taken: set[int | None]) -> None:
        self.free = [index for index in range(len(table.names)) if index not in taken]
        self._table = table
        self._cells = cell_kinds(table.sample)
        self._kinds = column_kinds(self._cells)
        spaced = (re.sub(r"(?<=[a-z])(?=[A-Z][a-z])|[\W_]+", " ", name) for name in table.names)
        self._words = [name.strip().lower() for name in spaced]

    def named(self, pattern: str, among: list[int] | None = None) -> list[int]:
        return [i for i in (self.free if among is None else among) if re.search(pattern, self._words[i])]

    def _of_kind(self, *kinds: int) -> list[int]:
        return [index for index in self.free if self._kinds[index] in kinds]

    def _column(self, index: int) -> pl.Series:
        return self._table.sample.to_series(index)

    def time(self, *, values_known: bool, any_form: bool) -> list[int]:
        dates = self._of_kind(DATE) or self._numeric_times(values_known)
        if not dates:
            return self._calendar() or self._unrecognised(any_form)
        stamps = [index for index in dates if self._has_time_of_day(index)]
        clocks = self._of_kind(CLOCK) or self.named(_HOUR, self._of_kind(NUMBER))
        if stamps or not clocks:
            return [self._one_time(stamps or dates)]
        return [self._one_time(dates), self._one_time(clocks)]

    def _has_time_of_day(self, index: int) -> bool:
        cells = self._column(index).str.replace(_MIDNIGHT, "")
        return bool(cells.filter(self._cells[:, index] >= NUMBER).str.contains(r":|\d{9}|\d{5}[.,]").any())

    def _numeric_times(self, values_known: bool) -> list[int]:
        numbers = self._of_kind(NUMBER)
        named = [
            index
            for index in self.named(_TIME, numbers)
            if counting(self._column(index)) not in (None, ELAPSED) or is_date(self._column(index)).any()
        ]
        if named or len(numbers) < (1 if values_known else 2):
            return named
        ids = self.named(_NOT_A_VALUE) + self.named(_METER)
        return [index for index in numbers if index not in ids and self._is_recent_epoch(index)]

    def _is_recent_epoch(self, index: int) -> bool:
        """Return whether a column holds epochs of 2001 to 2033: a 1, then 9, 12, 15 or 18 digits."""
        cells = self._column(index).drop_nulls()
        return 2 * cells.str.contains(r"^1(\d{3}){3,6}([.,]\d+)?$").sum() > len(cells)

    def _calendar(self) -> list[int]:
        parts = list(takewhile(bool, (self.named(f"^{part}$") for part in _CALENDAR)))
        return [found[0] for found in parts] if len(parts) >= 3 else []

    def _unrecognised(self, any_form: bool) -> list[int]:
        """Return a column that seems to hold times but reads as none, so that its fault is reported."""
        texts = self._of_kind(TEXT)
        found = self.named(_TIME) if any_form else self.named(TIME_ALONE, texts)
        found = found or [
            i for i in texts if self._column(i).str.contains(r"\b\d\d?:\d\d\b.*\d{4}|\d{4}.*\d:\d\d\b").all()
        ]
        return [self._one_time(found)] if found else []

    def _one_time(self, candidates: list[int]) -> int:
        """Return the only candidate; of an interval's start and end, the start."""
        starts, ends = self.named(_START, candidates), self.named(_END, candidates)
        if len(candidates) == 2 and len(starts) == len(ends) == 1 and starts != ends:
            return starts[0]
        return self._only(candidates, "times", "--time")

    def value(self, filtered: set[int]) -> int:
        others = {
            *self.named(_NOT_A_VALUE),
            *self.named(_METER),
            *self.named(TIME_ALONE + "|^t$"),
            *filtered,
        }
        others.update(index for index in self._of_kind(NUMBER)[:1] if self._is_row_number(index))
        plausible = [index for index in self.free if index not in others and self._kinds[index] < CLOCK]
        candidates = (
            self.named("^value$", plausible)
            or [index for index in plausible if self._kinds[index] == NUMBER]
            or self.named("^state$", plausible)
            or [index for index in plausible if (self._cells[:, index] == NUMBER).any()]
            or [index for index in plausible if self._kinds[index] == EMPTY]
            or self._of_kind(NUMBER)
            or plausible
        )
        return self._only(candidates, "values", "--value")

    def _is_row_number(self, index: int) -> bool:
        """Return whether this is the nameless first column in which pandas and R number the rows."""
        steps = self._column(index).cast(pl.Int64, strict=False).diff().slice(1)
        return (
            self._table.named
            and self._words[index] == "column 1"
            and bool((steps > 0).all(ignore_nulls=False))
        )

    def _only(self, candidates: list[int], what: str, option: str) -> int:
        if len(candidates) == 1:
            return candidates[0]
        names = self._table.names
        if not candidates:
            raise InvalidInputError(
                f"found no column of {what} among {listing(names)}; name it with {option}"
            )
        choice = listing(names[index] for index in candidates)
        raise InvalidInputError(f"several columns could hold the {what}: {choice}; choose with {option}")
