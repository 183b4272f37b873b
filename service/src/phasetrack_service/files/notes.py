"""The account of a run: what was read, and what was skipped or changed and why."""

from collections.abc import Callable, Iterable

import polars as pl

from phasetrack.errors import InvalidInputError

EMPTY_ROWS = "Skipped {} without content"


def quote(text: object) -> str:
    """Return a user's text fit for a one-line message: short, with control characters spelled out."""
    plain = str(text)
    return repr(plain if len(plain) <= 60 else plain[:57] + "...")


def listing(texts: Iterable[object], most: int = 20) -> str:
    """Return the first `most` texts, quoted, and the number left out."""
    every = list(texts)
    more = f" and {len(every) - most:,} more" if len(every) > most else ""
    return ", ".join(map(quote, every[:most])) + more


def counted(count: int, noun: str) -> str:
    """Return '1 row' or '1,200 rows'."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def line_error(line: int, cause: str) -> InvalidInputError:
    """Return the error for a fault in one line of the input."""
    return InvalidInputError(f"line {line}: {cause}")


class Notes:
    """Collects remarks, and counts rows by what happened to them."""

    def __init__(self) -> None:
        self._remarks: dict[str, None] = {}
        self._counts: dict[str, tuple[int, str]] = {}
        self._told: dict[str, str] = {}

    def say(self, remark: str) -> None:
        """Make a remark, once."""
        self._remarks[remark] = None

    def count(self, event: str, rows: pl.DataFrame, shown: str | None = None) -> None:
        """Count `rows` under `event`, where {} stands for "3 rows". Column `shown` gives an example."""
        if rows.is_empty():
            return
        example = f", {quote(rows[shown][0])}" if shown and rows[shown][0] else ""
        total, first = self._counts.get(event, (0, f"line {rows['line'][0]}{example}"))
        self._counts[event] = total + rows.height, first

    def without(
        self, rows: pl.DataFrame, unwanted: pl.Expr | pl.Series, event: str, shown: str | None = None
    ) -> pl.DataFrame:
        """Return `rows` less the unwanted ones, which are counted."""
        dropped = rows.filter(unwanted)
        self.count(event, dropped, shown)
        return rows.remove(unwanted) if dropped.height else rows

    def tell(self, write: Callable[[str], None], *, totals: bool) -> None:
        """Write what is new. With `totals`, also write again each count that has grown since."""
        lines = {remark: remark for remark in self._remarks}
        for event, (total, first) in self._counts.items():
            lines[event] = f"{event.format(counted(total, 'row'))} ({'first: ' * (total > 1)}{first})."
        for key, line in lines.items():
            if key not in self._told or (totals and self._told[key] != line):
                self._told[key] = line
                write(line)
