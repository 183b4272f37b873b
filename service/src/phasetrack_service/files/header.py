"""What the first rows show: the kind of each column, and where the names and the data begin."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from .notes import Notes, counted, quote
from .numbers import UNIT, is_number
from .times import is_clock, is_date

SAMPLE_ROWS = 1000
EMPTY, TEXT, NUMBER, CLOCK, DATE = range(5)
TIME_ALONE = r"^(time ?stamp|date ?time|date|time)$"
_LONG_RUN = 10
_MISSING = r"(?i)^(?:[-?.]*|n/?a|nan|nat|null|none|unavailable|unknown|#.*[!?]|#n/a)$"
_FAULTY_NUMBER = re.compile(r"(?i)\d[.,]\d+$|^-?inf(inity)?$")
_UNITS = re.compile(rf"[\[(].*[\])]|{UNIT}|(?i:units?|utc|local|ts|s|-|[ymdhs]{{2,4}}[-/.:][-/.: ymdhs]+)")


@dataclass(frozen=True)
class Header:
    """The names of the columns, or None if the file gives none, and the index of the first row of data."""

    names: list[str] | None
    start: int


def cell_kinds(cells: pl.DataFrame) -> NDArray[np.int8]:
    """Return the kind of every cell, rows by columns."""
    flat = pl.concat(cells.cast(pl.String).get_columns()).fill_null("")
    tests = (flat.str.contains(_MISSING), is_number(flat), is_clock(flat), is_date(flat))
    kinds = np.select([test.to_numpy() for test in tests], [EMPTY, NUMBER, CLOCK, DATE], TEXT)
    return kinds.astype(np.int8).reshape(cells.width, cells.height).T


def column_kinds(kinds: NDArray[np.int8]) -> NDArray[np.intp]:
    """Return each column's commonest kind of filled cell. Text counts half: names and titles are text."""
    votes = np.array([(kinds == kind).sum(axis=0) for kind in range(5)], dtype=float)
    votes[EMPTY] = 0.1
    votes[TEXT] *= 0.49
    votes[CLOCK:] *= 1.01
    return np.asarray(votes.argmax(axis=0))


def as_cells(rows: list[list[str]]) -> pl.DataFrame:
    """Return rows of any lengths as one table."""
    width = max([1, *map(len, rows)])
    padded = [row + [""] * (width - len(row)) for row in rows]
    return pl.DataFrame(padded, schema={str(i): pl.String for i in range(width)}, orient="row")


def find_header(rows: list[list[str]], notes: Notes) -> Header | None:
    """Find the row of names among titles, export details and units. Return None if no row holds data."""
    kinds = cell_kinds(as_cells(rows))
    columns = column_kinds(kinds)
    timed, matches = columns >= CLOCK, kinds == columns
    sound = matches[:, columns == NUMBER].any(axis=1) & (kinds[:, columns >= NUMBER] != TEXT).all(axis=1)
    data = matches[:, timed].any(axis=1) if timed.any() else sound
    if not data.any():
        return None
    worded = ~data & (kinds == TEXT).any(axis=1)
    if len(columns) == 1:  # below a name, "about 1.5" is a faulty reading and no second name
        worded[1:] &= np.array([not _FAULTY_NUMBER.search("".join(row)) for row in rows[1:]], np.bool_)
    readings = data & sound if (data & sound).any() else data
    first, body = (_first_run(readings, worded, enough) for enough in (1, _LONG_RUN))
    # A name beside a number may be an export detail. A time beside one is a reading, unless a header follows.
    if (timed.any() or len(columns) == 1) and not any(map(_names_a_time, rows[first:body])):
        body = first
    # A lone cell above a wider table is a title.
    above = [i for i in np.flatnonzero(worded[:body]).tolist() if len(rows[i]) > 1 or len(rows[body]) == 1]
    if above:
        best = max(above, key=lambda i: (_likeness_to_names(rows[i], kinds[i], len(rows[body])), i))
        return _header_at(rows.index(rows[best]), rows, kinds, notes)  # joined exports repeat their header
    start = int(np.flatnonzero((kinds >= NUMBER).any(axis=1) & ~worded)[0])
    start = start if worded[:start].any() else 0
    _note_skipped(rows[:start], "above the data", notes)
    return Header(None, start)


def _header_at(index: int, rows: list[list[str]], kinds: NDArray[np.int8], notes: Notes) -> Header:
    start = index + 1
    while kinds[start].max() < NUMBER and _is_units(rows[start]):
        start += 1
    _note_skipped(rows[:index], "above the header", notes)
    _note_skipped(rows[index + 1 : start], "of units", notes)
    return Header(rows[index], start)


def _names_a_time(row: list[str]) -> bool:
    return any(re.search(TIME_ALONE, cell.lower().strip("_")) for cell in row)


def _first_run(data: NDArray[np.bool_], worded: NDArray[np.bool_], enough: int) -> int:
    """Return the first of `enough` rows of data with no words between them, or of the longest such run."""
    found = np.flatnonzero(data)
    _, firsts, lengths = np.unique(np.cumsum(worded)[found], return_index=True, return_counts=True)
    return int(found[firsts[np.argmax(lengths >= min(enough, lengths.max()))]])


def _is_units(row: list[str]) -> bool:
    filled = [cell for cell in row if cell]
    return 2 * sum(bool(_UNITS.fullmatch(cell)) for cell in filled) > len(filled)


def _likeness_to_names(row: list[str], kinds: NDArray[np.int8], width: int) -> tuple[bool, bool, int]:
    names = {cell for cell, kind in zip(row[:width], kinds, strict=False) if kind == TEXT}
    plausible = len(names) > 0 and not _is_units(row) and len(row) >= width - 1
    return plausible, len(names) > 2 and _names_a_time(row), len(names)


def _note_skipped(rows: list[list[str]], place: str, notes: Notes) -> None:
    if filled := [" ".join(row).strip() for row in rows if any(row)]:
        notes.say(f"Skipped {counted(len(filled), 'line')} {place} ({quote(filled[0])}).")
