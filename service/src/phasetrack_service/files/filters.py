"""The rows that `--where` keeps."""

import re

import polars as pl

from phasetrack.errors import InvalidInputError

from .notes import quote
from .table import Table, tidy_name


class RowFilter:
    """Conditions COLUMN=TEXT and COLUMN!=TEXT, in any case, where * stands for any characters.

    Several = on one column are alternatives. All other conditions must hold together.
    """

    def __init__(self, table: Table, conditions: tuple[str, ...]) -> None:
        self.columns: set[int] = set()
        self._table = table
        self._matched = not conditions
        wanted: dict[int, pl.Expr] = {}
        self._tests = [pl.col("line") > 0]
        for condition in conditions:
            parts = re.fullmatch(r"(.+?)(!?=)(.*)", condition)
            if parts is None:
                raise InvalidInputError(f"--where takes COLUMN=TEXT or COLUMN!=TEXT, not {quote(condition)}")
            index = table.find(parts[1])
            self.columns.add(index)
            pattern = ".*".join(map(pl.escape_regex, tidy_name(parts[3]).split("*")))
            matches = table.name(index).fill_null("").str.contains(f"(?i)^{pattern}$")
            if parts[2] == "=":
                wanted[index] = wanted.get(index, pl.lit(False)) | matches
            else:
                self._tests.append(~matches)
        self._tests += wanted.values()

    def wanted(self, chunk: pl.DataFrame) -> pl.Series:
        """Return which rows to keep."""
        kept = chunk.select(pl.all_horizontal(self._tests)).to_series()
        self._matched |= kept.any()
        return kept

    def complaint(self) -> str | None:
        """Return what to tell the user if no row has been kept."""
        if self._matched:
            return None
        return "no row matches --where; " + "; ".join(map(self._table.contents, sorted(self.columns)))
