"""Noticing a cumulative register that was not declared."""

import polars as pl

from phasetrack.errors import InvalidInputError

from .notes import Notes, quote

_RISES_TO_SUSPECT = 6
_RISES_TO_REFUSE = 20
_RISES_FOR_EACH_RESET = 20
_LIVE_ROWS_WATCHED = 2000


class RegisterWatch:
    """Refuses a file whose values all but only rise. A live pipe, already being answered, gets a remark."""

    def __init__(self, names: dict[str, str], notes: Notes) -> None:
        """`names` gives the input's own name for each column of values."""
        self._names, self._notes = names, notes
        self._seen: pl.DataFrame | None = None

    def check(self, rows: pl.DataFrame) -> None:
        """Look at one more batch, in order."""
        first = self._seen is None
        if self._seen is not None and self._seen.height > _LIVE_ROWS_WATCHED:
            return
        rows = rows.select("map", *self._names)
        rows = rows if self._seen is None else pl.concat([self._seen, rows])
        self._seen = rows.head(_LIVE_ROWS_WATCHED + 1).rechunk()
        for column, name in self._names.items():
            change = pl.col(column).drop_nulls().diff()
            counts = rows.group_by("map").agg(rises=(change > 0).sum(), falls=(change < 0).sum())
            rises, falls = counts["rises"].to_numpy(), counts["falls"].to_numpy()
            if rises.max() >= _RISES_TO_SUSPECT and rises.sum() >= _RISES_FOR_EACH_RESET * falls.sum():
                remark = f"the values of {quote(name)} keep rising, like a meter's register"
                if first and rises.max() >= _RISES_TO_REFUSE:
                    raise InvalidInputError(
                        f"{remark}; use --cumulative to track the increase, or else --no-cumulative"
                    )
                self._notes.say(f"Warning: {remark}. If it is one, use --cumulative.")
