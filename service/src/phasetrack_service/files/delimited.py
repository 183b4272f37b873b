"""CSV and its relatives: finding the separator, and splitting lines into cells."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import polars as pl

from phasetrack.errors import InvalidInputError

from .header import NUMBER, SAMPLE_ROWS, as_cells, cell_kinds, find_header
from .notes import EMPTY_ROWS, Notes, line_error, quote
from .numbers import is_number
from .table import Table, numbered_lines, tidy_cell

_SEPARATORS = "\t;|,"
_JOINT = "\x1f"  # stands between cells once their quotes are gone
_USUAL_DECIMAL = {";": ","}


def read_delimited(blocks: Iterator[str], separator: str | None, notes: Notes) -> Table:
    """Read blocks until the header and a first row of data are there, and return the table."""
    text = ""
    for block in blocks:
        text += block
        lines = list(islice(io.StringIO(text), SAMPLE_ROWS))
        found = separator or _find_separator(lines)
        rows, ends = _sample(lines, found)
        if header := find_header(rows, notes):
            skipped = ends[header.start - 1] if header.start else 0
            body = text[sum(map(len, lines[:skipped])) :]
            names = header.names or [""] * max(map(len, rows[header.start :]))
            chunks = _chunks(chain([body], blocks), found, len(names), skipped + 1, notes)
            return Table(names, chunks, _USUAL_DECIMAL.get(found, "."))
        if len(lines) == SAMPLE_ROWS:
            break
    if not text.strip():
        raise InvalidInputError("the input is empty")
    raise InvalidInputError(f"found no rows of readings in the input, which begins {quote(text.strip())}")


def _sample(lines: list[str], separator: str) -> tuple[list[list[str]], list[int]]:
    """Return rows of cells, and the number of the line on which each ends."""
    reader = csv.reader(_aligned(lines, separator), delimiter=separator, skipinitialspace=True)
    try:
        records = [([tidy_cell(cell) for cell in row], reader.line_num) for row in reader]
    except csv.Error as error:
        raise line_error(reader.line_num, f"this is not CSV: {error}") from error
    return [row for row, _ in records], [end for _, end in records]


def _aligned(lines: Iterable[str], separator: str) -> Iterable[str]:
    return (line.strip() + "\n" for line in lines) if separator == " " else lines


def _find_separator(lines: list[str]) -> str:
    """Return the separator that lays bare most numbers and times.

    csv.Sniffer counts characters, and so takes decimal commas for separators.
    """
    if stated := re.fullmatch(r'"?sep=(.)"?\s*', lines[0]):
        return stated[1]
    text = "".join(lines)
    present = [separator for separator in _SEPARATORS if separator in text]
    if present == [","] and _is_one_column(lines):
        return ";"
    scores = {separator: _typed_cells(lines, separator) for separator in present or ","}
    best = max(scores, key=scores.__getitem__)
    return " " if scores[best] == 0 and _typed_cells(lines, " ") > len(lines) else best


def _typed_cells(lines: list[str], separator: str) -> int:
    rows, _ = _sample(lines[-100:], separator)
    return int((cell_kinds(as_cells(rows)) >= NUMBER).sum())


def _is_one_column(lines: list[str]) -> bool:
    """Return whether commas stand only inside numbers, under a single name."""
    cells = pl.Series(lines).str.strip_chars()
    first = cells.head(1)
    return "," not in first[0] and bool(is_number(cells.filter(cells.str.contains(","))).all())


def _chunks(
    blocks: Iterator[str], separator: str, width: int, line: int, notes: Notes
) -> Iterator[pl.DataFrame]:
    held = ""
    for block in blocks:
        text, held = held + block, ""
        if '"' in text and width > 1 and separator != " " and _has_needless_quotes(text, separator):
            text = text.replace('"', "")
        if '"' in text or separator == " ":
            rows, held = _unquote(text, separator, line)
            yield _split(rows, _JOINT, width, notes)
        else:
            yield _split(numbered_lines(text, line), separator, width, notes)
        line += text.count("\n") - held.count("\n")
    if held:
        raise line_error(line, "a quote is opened and never closed")


def _has_needless_quotes(text: str, separator: str) -> bool:
    """Return whether the cells are the same without their quotes, so that polars can split them."""
    bounds = pl.escape_regex(separator) + r"\n"
    cell = f'(?:"[^"{bounds}]*"|[^"{bounds}]*)'
    return bool(pl.Series([text]).str.contains(rf"\A(?:{cell}[{bounds}])*\z").item())


def _unquote(text: str, separator: str, line: int) -> tuple[pl.DataFrame, str]:
    """Return the whole rows, and the text of a last one whose quoted cell is still open.

    polars rejects a block for one quote inside a cell (5" pipe), so the csv module reads these.
    """
    lines = io.StringIO(text).readlines()
    reader = csv.reader(_aligned(lines, separator), delimiter=separator, skipinitialspace=True, strict=True)
    rows, starts = [], [0]
    try:
        for row in reader:
            # In a lone column, "" is how a missing value differs from an empty line.
            rows.append("NaN" if row == [""] and '"' in lines[starts[-1]] else _JOINT.join(row))
            starts.append(reader.line_num)
    except csv.Error as error:
        if "end of data" not in str(error):
            raise line_error(
                line + starts[-1], f"a quote is out of place or never closed ({error})"
            ) from error
    found = pl.DataFrame({"line": starts[:-1], "text": rows}, schema={"line": pl.Int64, "text": pl.String})
    return found.with_columns(pl.col("line") + line), "".join(lines[starts[-1] :])


def _split(rows: pl.DataFrame, separator: str, width: int, notes: Notes) -> pl.DataFrame:
    rows = notes.without(rows, pl.col("text").str.strip_chars(separator + " \t\x1a") == "", EMPTY_ROWS)
    rows = notes.without(rows, pl.col("text").str.starts_with("# "), "Skipped {} of comments", "text")
    names = [*map(str, range(width)), "surplus"]
    cells = rows.select(
        "line", pl.col("text").str.splitn(separator, width + 1).struct.rename_fields(names).struct.unnest()
    )
    too_wide = cells.filter(pl.col("surplus").str.strip_chars(separator + " ") != "")
    if too_wide.height:  # a footer's sentence may have any number of commas
        too_wide = too_wide.filter(cell_kinds(too_wide.drop("line", "surplus")).max(axis=1) >= NUMBER)
    if too_wide.height:
        raise line_error(
            too_wide["line"][0],
            f"{quote(too_wide['surplus'][0])} stands beyond the table's {width} columns; "
            "is a decimal comma or other separator inside a cell without quotes?",
        )
    return cells.drop("surplus")
