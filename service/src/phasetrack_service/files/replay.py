"""Feeding readings to their maps, embedded or served, and setting each answer beside its reading."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import polars as pl
import polars.selectors as cs
from numpy.typing import NDArray

from phasetrack.batch import EPOCH, MICROSECOND
from phasetrack.errors import InvalidInputError
from phasetrack.observations import FORECAST, LABEL, Observations
from phasetrack.types import Status

from .notes import Notes, counted, quote
from .reader import numbered

_SLICE_ROWS = 100_000
_VALUES = cs.starts_with("value")


class Map(Protocol):
    """What a `Tracker` and a served map have in common."""

    def observe(self, values: Any, timestamps: Any = None, labels: Any = None) -> Observations: ...
    def status(self) -> Status: ...


@dataclass
class _Feed:
    """An open map, and what it had been given before this run."""

    map: Map
    last_moment: int
    steps_to_pass: int

    def known(self, moments: NDArray[np.int64] | None, count: int) -> int:
        """Return how many of the next `count` readings the map has had."""
        if moments is not None:
            return int(moments.searchsorted(self.last_moment, "right"))
        passed = min(count, self.steps_to_pass)
        self.steps_to_pass -= passed
        return passed


class Replay:
    """Applies batches from `read_readings`. Readings that a map had before are left out."""

    def __init__(
        self, open_map: Callable[[str], Map], zone: str | None, notes: Notes, *, piped: bool, live: bool
    ) -> None:
        """`open_map` is given the name in the `map` column. The batches were read in `zone`."""
        self._open_map, self._zone, self._notes = open_map, zone, notes
        self._piped, self._live = piped, live
        self._feeds: dict[str, _Feed] = {}
        self._maps = self._readings = self._changes = 0
        self.last_map: Map | None = None

    def run(
        self, batches: Iterable[pl.DataFrame], progress: Callable[[float], None]
    ) -> Iterator[pl.DataFrame]:
        """Yield the results slice by slice. `progress` is given the share of a batch that each one was."""
        for batch in batches:
            for rows in batch.iter_slices(_SLICE_ROWS):
                yield self._results(*self._apply(rows), self._shown_time(rows))
                progress(rows.height / batch.height)

    def summary(self) -> str:
        """Return what has been tracked."""
        maps = f" in {self._maps:,} maps" if self._maps > 1 else ""
        changes = counted(self._changes, "change event")
        return f"Tracked {counted(self._readings, 'reading')}{maps}, with {changes}."

    def _feed(self, name: str, clock_times: bool) -> _Feed:
        if name in self._feeds:
            return self._feeds[name]
        if not self._live:  # a file's maps come one after another
            self._feeds.clear()
        self.last_map = self._open_map(name)
        status = self.last_map.status()
        if clock_times and status.settings.timezone != self._zone:
            raise InvalidInputError(
                f"the map {quote(status.name)} is in {status.settings.timezone}; give that as --timezone"
            )
        last = (
            np.iinfo(np.int64).min if status.last_time is None else (status.last_time - EPOCH) // MICROSECOND
        )
        # Nothing shows that a pipe without times starts at the beginning, so all of it is new.
        self._feeds[name] = _Feed(self.last_map, last, 0 if self._piped else status.steps)
        self._maps += 1
        return self._feeds[name]

    def _apply(self, rows: pl.DataFrame) -> tuple[pl.DataFrame, Observations]:
        """Return the new readings and the maps' answers to them."""
        values, labels = rows.select(_VALUES).to_numpy(), _labels(rows)
        moments = rows["moment"].to_numpy() if "moment" in rows else None
        clock_times = moments is not None and not rows["absolute"].all()
        had, answers, stop = np.ones(rows.height, np.bool_), [], 0
        for count, name in rows["map"].rle().struct.unnest().iter_rows():
            start, stop = stop, stop + count
            feed = self._feed(name, clock_times)
            new = slice(start + feed.known(None if moments is None else moments[start:stop], count), stop)
            had[new] = False
            if new.start < stop:
                seconds = None if moments is None else moments[new] / 1e6
                answers.append(
                    feed.map.observe(values[new], seconds, None if labels is None else labels[new])
                )
        rows = self._notes.without(rows, pl.Series(had), "Passed over {} that the map already had")
        return rows, Observations.join(answers) if answers else Observations(
            np.empty((FORECAST + values.shape[1], 0)), 1
        )

    def _results(self, rows: pl.DataFrame, out: Observations, time: pl.Expr) -> pl.DataFrame:
        channels = rows.select(_VALUES).width
        forecasts = zip(numbered("forecast", channels), out.table[FORECAST:], strict=True)
        names = pl.Series([*map(str, out.labels), None], dtype=pl.String)
        rows = rows.with_columns(
            pl.Series("phase", out.phase),
            pl.Series("confidence", out.confidence).round(4),
            pl.Series("surprise", out.surprise).round(4),
            *(pl.Series(name, row).round_sig_figs(10) for name, row in forecasts),
            pl.Series("change", out.change),
            label=names.gather(out.table[LABEL].astype(np.int64)),
            time=time,
        )
        rows = self._notes.without(
            rows, pl.Series(out.skipped), "Skipped {} that came no later than the one before"
        )
        self._readings += rows.height
        self._changes += int(out.change.sum())
        answers: list[str | pl.Expr] = [
            "phase",
            "confidence",
            "surprise",
            cs.starts_with("forecast"),
            "change",
            "label",
        ]
        return rows.select("time", _VALUES, *answers, pl.col("map").cast(pl.String)).fill_nan(None)

    def _shown_time(self, rows: pl.DataFrame) -> pl.Expr:
        """Times of no known zone stay as the input has them. Others get their offset."""
        if "time" not in rows:
            return pl.lit(None, pl.Datetime("us"))
        if self._zone is None and not rows["absolute"].all():
            return pl.col("time").cast(pl.Datetime("us"))
        return pl.col("moment").cast(pl.Datetime("us", self._zone or "UTC"))


def _labels(rows: pl.DataFrame) -> NDArray[np.object_] | None:
    """Return the labels, with whole numbers as integers, as a client would give them."""
    if "label" not in rows:
        return None
    texts = rows["label"].to_list()
    typed = {
        text: int(text) if text and re.fullmatch(r"0|-?[1-9][0-9]{0,17}", text) else text
        for text in set(texts)
    }
    return np.array([typed[text] for text in texts], object)
