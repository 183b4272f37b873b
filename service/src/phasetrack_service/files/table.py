"""A table of cells, whatever format it came from."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import chain

import polars as pl

from phasetrack.errors import InvalidInputError

from .header import SAMPLE_ROWS
from .notes import listing, quote

_AS_TEXT = r'^="(.*)"$'  # how exports stop Excel from reading an id as a number


def tidy_cell(cell: str) -> str:
    """Return one cell's text as `Table.cells` would."""
    return re.sub(_AS_TEXT, r"\1", cell.strip().lstrip("\ufeff"))


def tidy_name(name: str) -> str:
    """Return a name with its accents composed and its spaces plain."""
    return unicodedata.normalize("NFC", name.strip()).replace("\xa0", " ")


def _gist(name: str) -> str:
    return re.sub(r"[\s_]", "", tidy_name(name)).casefold()


def numbered_lines(text: str, first: int) -> pl.DataFrame:
    """Return the `line` numbers and `text` of a block of whole lines."""
    lines = pl.Series("text", [text]).str.split("\n").explode().head(-1)
    return pl.select(line=pl.int_range(first, first + len(lines)), text=lines)


class Table:
    """Column names, and chunks of rows with their `line` and the columns "0", "1", ...

    Cells are text, unless the format has types of its own. `sample` is the first rows, as text.
    """

    def __init__(self, names: list[str], chunks: Iterator[pl.DataFrame], usual_decimal: str = ".") -> None:
        self.named = any(names)
        self.names = [name or f"column {number}" for number, name in enumerate(names, 1)]
        self.usual_decimal = usual_decimal
        first = next((chunk for chunk in chunks if chunk.height), None)
        if first is None:
            raise InvalidInputError("the input has no rows")
        self.chunks = chain([first], chunks)
        head = first.head(SAMPLE_ROWS)
        self.sample = head.select(self.text(index) for index in range(len(names)))

    @staticmethod
    def text(index: int) -> pl.Expr:
        """Return a column as trimmed text, null where it is empty."""
        text = pl.col(str(index)).cast(pl.String).str.strip_chars().str.replace(_AS_TEXT, "$1")
        return text.replace("", None)

    @classmethod
    def name(cls, index: int) -> pl.Expr:
        """Return a column as `tidy_name` would: two spellings that look alike must name one meter."""
        return cls.text(index).str.normalize("NFC").str.replace_all("\xa0", " ", literal=True)

    def find(self, wanted: str) -> int:
        """Return the index of a column given by its name, in any case and spacing, or its number from 1."""
        exact = [index for index, name in enumerate(self.names) if name == wanted]
        found = exact or [i for i, name in enumerate(self.names) if _gist(name) == _gist(wanted)]
        if len(found) > 1:
            numbers = " or ".join(str(index + 1) for index in found)
            raise InvalidInputError(f"several columns are named {quote(wanted)}; give its number, {numbers}")
        if found:
            return found[0]
        if wanted.isdecimal() and 1 <= int(wanted) <= len(self.names):
            return int(wanted) - 1
        raise InvalidInputError(f"there is no column {quote(wanted)}; the columns are {listing(self.names)}")

    def contents(self, index: int) -> str:
        """Return a column's name with the different texts in its first rows."""
        texts = self.sample.to_series(index).drop_nulls().unique(maintain_order=True)
        return f"{quote(self.names[index])} holds {listing(texts, most=6)}"
