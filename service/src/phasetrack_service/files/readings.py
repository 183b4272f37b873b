"""The whole way from a source to readings that are ready for their maps."""

from collections.abc import Iterator

import polars as pl

from phasetrack.errors import InvalidInputError
from phasetrack.times import zone_named

from .notes import Notes, line_error, listing, quote
from .options import ReadOptions
from .order import Arranger
from .reader import Reader, numbered
from .register import RegisterWatch
from .source import Source


def read_readings(source: Source, options: ReadOptions, notes: Notes) -> Iterator[pl.DataFrame]:
    """Yield batches as `Reader` describes them, ordered by `Arranger`. Without --by, `map` is ""."""
    if options.timezone is not None:
        zone_named(options.timezone)
    reader = Reader(source, options, notes)
    columns = reader.columns
    names = [reader.table.names[index] for index in columns.values]
    channels = numbered("value", len(names))
    arranger = Arranger(options.timezone, notes, _advice_on_mixed_series(reader))
    watch = RegisterWatch(dict(zip(channels, names, strict=True)), notes)
    for rows in reader.batches():
        if not source.live and rows.select(pl.all_horizontal(pl.col(channels).is_null().all())).item():
            raise InvalidInputError(f"there are no numbers in {listing(names)}")
        if columns.by is None:
            rows = rows.with_columns(map=pl.lit("", dtype=pl.Categorical))
        if columns.unit is not None:
            _refuse_mixed_units(rows)
            rows = rows.drop("unit")
        rows = arranger.arrange(rows)
        if options.cumulative is None:
            watch.check(rows)
        notes.say(reader.description())
        yield rows


def _refuse_mixed_units(rows: pl.DataFrame) -> None:
    rows = rows.drop_nulls(["unit", "value"]).with_columns(usual=pl.col("unit").first().over("map"))
    if (odd := rows.filter(pl.col("unit") != pl.col("usual"))).height:
        line, unit, usual = odd.select("line", "unit", "usual").row(0)
        raise line_error(
            line, f"the unit changes from {quote(usual)} to {quote(unit)}; keep one with --where, or use --by"
        )


def _advice_on_mixed_series(reader: Reader) -> str:
    table, columns = reader.table, reader.columns
    used = {*columns.time, *columns.values, columns.by, columns.label}
    kinds = {
        index: cells.drop_nulls().n_unique() for index, cells in enumerate(table.sample) if index not in used
    }
    telling = [
        index
        for index, count in kinds.items()
        if 1 < count <= table.sample.height / 2 or index == columns.meter
    ]
    if not telling:
        return "if the time of day or the meter stands in another column, name it with --time or --by"
    telling.sort(key=lambda index: (index != columns.meter, kinds[index]))
    contents = "; ".join(table.contents(index) for index in telling[:3])
    return f"keep one series with --where COLUMN=TEXT, or give each a map with --by COLUMN ({contents})"
