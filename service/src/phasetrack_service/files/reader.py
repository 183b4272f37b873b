"""From a table's cells to readings: filter the rows, read their times and numbers, account for the rest."""

from collections.abc import Iterator

import polars as pl

from phasetrack.errors import InvalidInputError
from phasetrack.times import EARLIEST, LATEST

from .columns import choose_columns, time_text
from .filters import RowFilter
from .formats import open_table
from .notes import Notes, line_error, listing, quote
from .numbers import NumberParser, decimal_mark, is_number, is_unreadable
from .options import ReadOptions
from .source import Source
from .times import TimeParser

_NOT_A_READING = r"(?i)^(?:```|(?:grand )?(?:totals?|totaal|totale|sum|summe|gesamt|average|mean)\b)"
_FOOTER_ROWS = 4
_SKIP_HINT = "correct it, or pass over such cells with --skip-bad"


def numbered(name: str, count: int) -> list[str]:
    """Return the names of a column for `count` channels: value, value_2, ..."""
    return [name, *(f"{name}_{channel}" for channel in range(2, count + 1))]


def _refuse_lost_readings(timeless: pl.DataFrame) -> None:
    """Totals and footers have no time, but a number beside a faulty time must not be lost."""
    rows = timeless.with_columns(pl.col("cell", "value").cast(pl.String).fill_null(""))
    rows = rows.filter(is_number(rows["value"]), ~pl.col("cell").str.contains(_NOT_A_READING))
    if rows.height <= _FOOTER_ROWS:
        rows = rows.filter(pl.col("cell").str.contains(r"^\d|\d\D+\d"))
    if rows.height:
        line, cell = rows.select("line", "cell").row(0)
        cause = f"{quote(cell)} is not a time (see --time-format)" if cell else "the date or time is empty"
        raise line_error(line, f"{cause}; {_SKIP_HINT}")


class Reader:
    """Reads a source as batches of readings: a file is one batch, a live pipe one for each arrival.

    A batch has the columns `line`, `value` (then `value_2`, ...) and, where they apply, `time` and
    `absolute` (see `TimeParser`), `label`, `map`, `meter` and `unit` (see `Columns`), in input order.
    """

    def __init__(self, source: Source, options: ReadOptions, notes: Notes) -> None:
        self.table = open_table(source, options, notes)
        self._filter = RowFilter(self.table, options.where)
        self.columns = choose_columns(self.table, options, self._filter.columns, notes)
        self._live, self._options, self._notes = source.live, options, notes
        self._times = TimeParser(options.date_order, options.time_format, self.columns.count)
        usual = self.table.usual_decimal
        if usual == ",":  # semicolons are a weak sign: any other column may show points
            usual = decimal_mark(pl.concat(self.table.sample.get_columns())) or usual
        names = numbered("value", len(self.columns.values))
        self._numbers = [NumberParser(name, options.decimal, usual) for name in names]
        self._parsers: list[TimeParser | NumberParser] = [*self._numbers]
        if self.columns.time:
            self._parsers.append(self._times)

    def batches(self) -> Iterator[pl.DataFrame]:
        """Yield the batches. None is empty."""
        groups = ([chunk] for chunk in self.table.chunks) if self._live else [self.table.chunks]
        found = False
        for chunks in groups:
            batch = pl.concat(self._parsed(map(self._select, chunks)))
            if batch.height:
                found = True
                yield batch
        if not found:
            raise InvalidInputError(self._filter.complaint() or "found no rows of readings in the input")

    def description(self) -> str:
        """Return which columns were read, and how."""
        names, columns = self.table.names, self.columns
        comma = any(parser.decimal == "," for parser in self._numbers)
        text = f"Values from {listing(names[i] for i in columns.values)}{' (decimal comma)' * comma}"
        if columns.time:
            form = f" ({self._times.form})" if self._times.form else ""
            text += f", times from {listing(names[i] for i in columns.time)}{form}"
        return text + "."

    def _select(self, chunk: pl.DataFrame) -> pl.DataFrame:
        """Return the cells that matter, of the rows that are wanted."""
        columns, text = self.columns, self.table.text

        def typed(index: int) -> pl.Expr:
            return text(index) if chunk.schema[str(index)] == pl.String else pl.col(str(index))

        cells = {parser.column: typed(i) for parser, i in zip(self._numbers, columns.values, strict=True)}
        if columns.time:
            cells["time"] = time_text(columns.time) if columns.time[1:] else typed(columns.time[0])
        names = {"label": columns.label, "map": columns.by, "meter": columns.meter, "unit": columns.unit}
        for name, index in names.items():
            if index is not None:
                cells[name] = self.table.name(index).cast(pl.Categorical)
        if not columns.time and 0 not in (columns.by, columns.label):
            chunk = self._notes.without(
                chunk, text(0).str.contains(_NOT_A_READING), "Skipped {} of totals or remarks", "0"
            )
        chunk = self._notes.without(chunk, ~self._filter.wanted(chunk), "Left out {} by --where")
        return chunk.select("line", **cells)

    def _parsed(self, chunks: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        """Parse each chunk as soon as the rows so far show how dates and numbers are written."""
        waiting: list[pl.DataFrame] = []
        for chunk in chunks:
            waiting.append(chunk)
            ready = [parser.learn(chunk) for parser in self._parsers]
            if all(ready) and (
                len(waiting) == 1 or all(p.learn(rows) for p in self._parsers for rows in waiting)
            ):
                yield from map(self._parse, waiting)
                waiting.clear()
        for chunk in waiting:
            for parser in self._parsers:
                parser.settle(chunk)
            yield self._parse(chunk)

    def _parse(self, cells: pl.DataFrame) -> pl.DataFrame:
        if self.columns.time:
            cells = self._with_times(cells)
        if self.columns.by is not None:
            cells = self._notes.without(cells, pl.col("map").is_null(), "Skipped {} with no meter's name")
        return cells.with_columns(self._values(cells, parser) for parser in self._numbers)

    def _with_times(self, cells: pl.DataFrame) -> pl.DataFrame:
        rows = cells.rename({"time": "cell"}).hstack(self._times.parse(cells))
        rows = rows.with_columns(time=pl.when(pl.col("time").is_between(EARLIEST, LATEST)).then("time"))
        if rows["time"].has_nulls():
            if not self._options.skip_bad:
                _refuse_lost_readings(rows.filter(pl.col("time").is_null()))
            rows = self._notes.without(rows, pl.col("time").is_null(), "Skipped {} with no time", "cell")
        return rows.drop("cell")

    def _values(self, cells: pl.DataFrame, parser: NumberParser) -> pl.Series:
        numbers = parser.parse(cells)
        if numbers.has_nulls():
            missing = cells.filter(numbers.is_null())
            unreadable = missing.filter(is_unreadable(missing[parser.column]))
            if unreadable.height and not self._options.skip_bad:
                line, cell = unreadable.select("line", parser.column).row(0)
                raise line_error(
                    line, f"{quote(cell)} is not a finite number written like the others; {_SKIP_HINT}"
                )
            self._notes.count(f"Took the {parser.column} of {{}} as missing", missing, parser.column)
        return numbers.alias(parser.column)
