"""Numbers as people and spreadsheets write them."""

import polars as pl

from phasetrack.limits import MAX_MAGNITUDE

from .notes import line_error, quote

UNIT = r"(?:[kKMGm]?(?:Wh?|WH|wh?|VAh?|[vV][aA][rR]h?|V|A|J|Hz|Pa)|m3|[lL]|%|°[CF]?|ppm|bar)"
_SPELLINGS = {
    ".": r"^[-+]?(?:\d*|[1-9]\d{0,2}(?:[, '’]\d{2,3})*[, '’]\d{3})(?:\.\d*)?(?:[eE][-+]?\d+)?$",
    ",": r"^[-+]?(?:\d*|[1-9]\d{0,2}(?:[. '’]\d{3})+)(?:,\d*)?(?:[eE][-+]?\d+)?$",
}
_SWITCH = {"on": 1.0, "true": 1.0, "off": 0.0, "false": 0.0}


def _tidy(cells: pl.Series) -> pl.Series:
    """Turn full-width digits and no-break spaces into ASCII, and −5, (5) and 5- into -5."""
    return cells.str.normalize("NFKC").str.replace(r"^[−–](.*)|^\((.*\d)\)$|^(.*\d)-$", "-$1$2$3")


def _bare(cells: pl.Series) -> pl.Series:
    return _tidy(cells).str.replace(f" ?{UNIT}$", "")


def _read(bare: pl.Series, decimal: str) -> pl.Series:
    digits = bare.str.replace_all(f"[^-+0-9eE{decimal}]", "").str.replace(",", ".", literal=True)
    return digits.cast(pl.Float64, strict=False).set(~bare.str.contains(_SPELLINGS[decimal]), None)


def is_number(cells: pl.Series) -> pl.Series:
    """Return which cells are numbers with either decimal mark."""
    bare = _bare(cells)
    return (bare.str.contains("|".join(_SPELLINGS.values())) & bare.str.contains(r"\d")).fill_null(False)


def decimal_mark(cells: pl.Series) -> str | None:
    """Return the mark that most cells prove to be the decimal one: 0,173 and 12,5 do, 1,234 does not."""
    bare = _bare(cells.filter(cells.str.contains("[.,]")))
    point, comma = (bare.str.contains(_SPELLINGS[mark]) & bare.str.contains(r"\d") for mark in ".,")
    lead = int((point & ~comma).sum()) - int((comma & ~point).sum())
    return None if lead == 0 else "." if lead > 0 else ","


class NumberParser:
    """Reads one column, with one decimal mark and one unit throughout."""

    def __init__(self, column: str, decimal: str | None, usual: str | None) -> None:
        """`usual` is the mark that the kind of file suggests, for when no cell proves one."""
        self.column = column
        self.decimal = decimal
        self._usual = usual
        self._unit: str | None = None

    def learn(self, rows: pl.DataFrame) -> bool:
        """Look for proof of the decimal mark, and return whether these rows can be read yet."""
        cells = rows[self.column]
        if self.decimal or cells.dtype != pl.String or not cells.str.contains("[.,]").any():
            return True
        self.decimal = decimal_mark(cells)
        return self.decimal is not None

    def settle(self, rows: pl.DataFrame) -> None:
        """With no proof to come, take the usual mark if these rows use it, or else ask."""
        if self.learn(rows):
            return
        cells = rows[self.column]
        marked = rows.filter(cells.str.contains("[.,]") & is_number(cells))
        if marked.is_empty():
            return
        line, cell = marked.select("line", self.column).row(0)
        if self._usual is None or self._usual not in cell:
            raise line_error(
                line,
                f"the mark in {quote(cell)} may set off decimals or thousands; "
                "name the decimal mark with --decimal point or --decimal comma",
            )
        self.decimal = self._usual

    def parse(self, rows: pl.DataFrame) -> pl.Series:
        """Return the column as floats, null where a cell is no finite number."""
        cells = rows[self.column]
        plain = cells
        if cells.dtype == pl.String and self.decimal == ",":
            plain = cells.str.replace_many([",", "."], [".", "_"])
        numbers = plain.cast(pl.Float64, strict=False)
        if cells.dtype == pl.String:
            odd = (cells.is_not_null() & numbers.is_null()).arg_true()
            if len(odd):
                numbers = numbers.scatter(odd, self._spelled(cells.gather(odd)))
        return numbers.set(~(numbers.abs() <= MAX_MAGNITUDE).fill_null(False), None)

    def _spelled(self, cells: pl.Series) -> pl.Series:
        cells = _tidy(cells)
        self._unit = self._unit or next(iter(cells.str.extract(rf"\d ?({UNIT})$").drop_nulls()), None)
        bare = cells.str.strip_suffix(self._unit).str.strip_chars_end() if self._unit else cells
        switch = cells.str.to_lowercase().replace_strict(_SWITCH, default=None, return_dtype=pl.Float64)
        return _read(bare, self.decimal or ".").fill_null(switch)


def is_unreadable(cells: pl.Series) -> pl.Series:
    """Return which of these unread cells were meant as numbers. Words such as "n/a" are just missing."""
    return cells.cast(pl.String).str.contains(r"(?i)^[^#]*\d|^[-+]?(?:inf|infinity|∞)$").fill_null(False)
