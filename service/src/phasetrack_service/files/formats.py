"""Opening a source as a table: Parquet, workbooks and JSON here, CSV in `delimited`."""

import io
import json
import re
from collections.abc import Iterator
from itertools import chain

import fastexcel
import polars as pl
import polars.selectors as cs

from phasetrack.errors import InvalidInputError

from .delimited import read_delimited
from .header import NUMBER, SAMPLE_ROWS, cell_kinds, find_header
from .notes import EMPTY_ROWS, Notes, line_error, listing, quote
from .options import ReadOptions
from .source import Source
from .table import Table, numbered_lines, tidy_cell

_CHUNK_ROWS = 250_000
_FEW_ROWS = 10


def open_table(source: Source, options: ReadOptions, notes: Notes) -> Table:
    """Return the table in `source`."""
    try:
        if source.kind == "parquet":
            return _typed_table(pl.read_parquet(source.whole()))
        if source.kind == "workbook":
            return _read_workbook(source.whole().getvalue(), options.sheet, notes)
        blocks = source.text(options.encoding)
        first = next(blocks, "").lstrip("\ufeff")
        blocks = chain([first] if first else [], blocks)
        if re.match(r'\s*\[\s*\{\s*"', first):
            return _typed_table(pl.read_json("".join(blocks).encode(), infer_schema_length=None))
        if re.match(r'\s*\{\s*"', first):
            return _read_json_lines(first, blocks)
    except (pl.exceptions.PolarsError, fastexcel.FastExcelError) as error:
        cause = str(error).partition("\n")[0]
        raise InvalidInputError(f"the input is damaged, or not a {source.kind} table: {cause}") from error
    return read_delimited(blocks, options.separator, notes)


def _chunks(cells: pl.DataFrame, first_line: int) -> Iterator[pl.DataFrame]:
    cells.columns = [str(index) for index in range(cells.width)]
    lines = pl.int_range(first_line, first_line + cells.height)
    return cells.with_columns(line=lines).iter_slices(_CHUNK_ROWS)


def _typed_table(frame: pl.DataFrame) -> Table:
    frame = frame.drop(cs.nested() | cs.binary()).with_columns(
        (cs.categorical() | cs.enum() | cs.time() | cs.by_dtype(pl.Null)).cast(pl.String),
        cs.boolean().cast(pl.Int8),
        cs.duration().dt.total_seconds(),
    )
    return Table(frame.columns, _chunks(frame, 1))


def _read_workbook(data: bytes, sheet: str | None, notes: Notes) -> Table:
    book = fastexcel.read_excel(data)
    if sheet is not None and sheet not in book.sheet_names:
        raise InvalidInputError(
            f"there is no sheet {quote(sheet)}; the sheets are {listing(book.sheet_names)}"
        )
    sheet = sheet or _only_sheet_of_readings(book)
    if len(book.sheet_names) > 1:
        notes.say(f"Read only the sheet {quote(sheet)}.")
    cells = _sheet_cells(book, sheet)
    rows = [[tidy_cell(cell or "") for cell in row] for row in cells.head(SAMPLE_ROWS).iter_rows()]
    header = find_header(rows, notes) if rows else None
    if header is None:
        raise InvalidInputError(f"found no rows of readings in the sheet {quote(sheet)}")
    for column in cells:
        _refuse_half_converted_dates(column.slice(header.start), header.start + 1)
    empty = pl.all_horizontal(cs.string().is_null())
    chunks = (
        notes.without(chunk, empty, EMPTY_ROWS)
        for chunk in _chunks(cells.slice(header.start), header.start + 1)
    )
    return Table(header.names or [""] * cells.width, chunks)


def _refuse_half_converted_dates(cells: pl.Series, first_line: int) -> None:
    """Excel, opening dates of another country, swaps day and month where it can and leaves the rest text."""
    left = cells.str.contains(r"^(?:(?:1[3-9]|[23]\d)[-/]\d\d?|\d\d?[-/](?:1[3-9]|[23]\d))[-/]\d{2,4}\b")
    if left.any() and cells.str.contains(r"^\d{4}-\d\d-\d\d ").sum() > 1:
        row = left.arg_true()[0]
        raise line_error(
            first_line + row,
            f"{quote(cells[row])} is text among dates, so Excel may have swapped day and month in the "
            "others; use the export from before Excel opened it",
        )


def _only_sheet_of_readings(book: fastexcel.ExcelReader) -> str:
    if len(book.sheet_names) == 1:
        return book.sheet_names[0]
    sizes = {}
    for name in book.sheet_names:
        cells = _sheet_cells(book, name, SAMPLE_ROWS)
        sizes[name] = int((cell_kinds(cells) >= NUMBER).any(axis=1).sum()) if cells.width else 0
    filled = [name for name in sizes if sizes[name] > _FEW_ROWS] or [name for name in sizes if sizes[name]]
    if len(filled) != 1:
        raise InvalidInputError(f"choose a sheet with --sheet: {listing(filled or sizes)}")
    return filled[0]


def _sheet_cells(book: fastexcel.ExcelReader, sheet: str, n_rows: int | None = None) -> pl.DataFrame:
    """Return a sheet as text, with every digit of its numbers: fastexcel's text keeps nine decimals."""
    texts, numbers = (
        book.load_sheet(sheet, header_row=None, skip_rows=0, n_rows=n_rows, dtypes=dtype).to_polars()
        for dtype in ("string", "float")
    )
    return pl.DataFrame(
        number.cast(pl.String)
        .zip_with((text.cast(pl.Float64, strict=False) != number).fill_null(False), text)
        .str.replace("^1899-12-3[01] ", "")  # a time of day alone is a time on day 0
        for text, number in zip(texts, numbers, strict=True)
    )


def _read_json_lines(first: str, blocks: Iterator[str]) -> Table:
    head = numbered_lines(first, 1).head(SAMPLE_ROWS)
    names = list(
        {name: None for line, text in head.iter_rows() if text.strip() for name in _json_object(line, text)}
    )
    return Table(names, _json_chunks(blocks, names))


def _json_object(line: int, text: str) -> dict[str, object]:
    try:
        found = json.loads(text)
    except (ValueError, RecursionError):
        found = None
    if not isinstance(found, dict):
        raise line_error(line, f"{quote(text)} is not one JSON object")
    return found


def _json_chunks(blocks: Iterator[str], names: list[str]) -> Iterator[pl.DataFrame]:
    line = 1
    for block in blocks:
        rows = numbered_lines(block, line).filter(pl.col("text").str.strip_chars() != "")
        line += block.count("\n")
        if rows.is_empty():
            continue
        # Python writes NaN and Infinity into JSON, which has neither.
        lines = rows["text"].str.replace_all(r'(":\s*)(NaN|-?Infinity)\b', '$1"$2"')
        try:
            cells = pl.read_ndjson(
                io.StringIO(lines.str.join("\n").item()), schema=dict.fromkeys(names, pl.String)
            )
        except pl.exceptions.PolarsError as error:
            for number, text in rows.iter_rows():
                _json_object(number, text)
            raise InvalidInputError(f"cannot read the JSON before line {line}: {error}") from error
        cells.columns = [str(index) for index in range(cells.width)]
        yield cells.with_columns(rows["line"])
