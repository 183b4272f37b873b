"""Feeding new readings to their maps, and setting each answer beside its reading."""

import re
from collections.abc import Iterator

import numpy as np
import polars as pl
import polars.selectors as cs
from numpy.typing import NDArray

from phasetrack.errors import InvalidInputError
from phasetrack.observations import FORECAST, LABEL, Observations
from phasetrack.times import EPOCH, MICROSECOND
from phasetrack.types import Status

from .notes import Notes, counted, quote
from .reader import numbered
from .targets import Target

VALUES = cs.starts_with("value")
_SLICE_ROWS = 100_000


class Replay:
    """Applies batches from `read_readings`. Readings that a map had before this run are left out."""

    def __init__(self, target: Target, zone: str | None, notes: Notes, *, piped: bool) -> None:
        """The batches were read in `zone`."""
        self._target, self._zone, self._notes, self._piped = target, zone, notes, piped
        self._meters: set[str] = set()
        self._had = pl.DataFrame(schema={"map": pl.Categorical, "had": pl.Int64})
        """For each map that existed, its last moment, or its steps if the input has no times."""
        self._readings = self._changes = 0

    def apply(self, batch: pl.DataFrame) -> Iterator[tuple[pl.DataFrame, Observations]]:
        """Yield the table of results, with the answers in full, slice by slice and at least once."""
        self._open(batch)
        time, rows = self._shown_time(batch), self._new_rows(batch)
        for start in range(0, max(rows.height, 1), _SLICE_ROWS):
            part = rows.slice(start, _SLICE_ROWS)
            out = self._observe(part)
            late = pl.Series(out.skipped)
            part = self._notes.without(part, late, "Skipped {} that came no later than the one before")
            out = out[~out.skipped]
            self._readings += len(out)
            self._changes += int(out.change.sum())
            yield _results(part.with_columns(time=time), out), out

    def summary(self) -> str:
        """Return what has been tracked."""
        maps = f" in {len(self._meters):,} maps" if len(self._meters) > 1 else ""
        changes = counted(self._changes, "change event")
        return f"Tracked {counted(self._readings, 'reading')}{maps}, with {changes}."

    def _open(self, batch: pl.DataFrame) -> None:
        meters = [meter for meter in batch["map"].unique(maintain_order=True) if meter not in self._meters]
        if meters:
            self._meters.update(meters)
            had = [(meter, self._mark(status, batch)) for meter, status in self._target.open(meters).items()]
            self._had = pl.concat([self._had, pl.DataFrame(had, self._had.schema, orient="row").drop_nulls()])

    def _mark(self, status: Status, batch: pl.DataFrame) -> int | None:
        if "time" not in batch:
            # Nothing shows that a pipe without times starts at the beginning, so all of it is new.
            return None if self._piped else status.steps
        if (zone := status.settings.timezone) != self._zone and not batch["absolute"][0]:
            raise InvalidInputError(f"the map {quote(status.name)} is in {zone}; give that as --timezone")
        return None if status.last_time is None else (status.last_time - EPOCH) // MICROSECOND

    def _new_rows(self, batch: pl.DataFrame) -> pl.DataFrame:
        if self._had.is_empty():
            return batch
        had = batch.select("map").join(self._had, on="map", how="left", maintain_order="left")["had"]
        reached = pl.col("moment") if "time" in batch else pl.col("line").cum_count().over("map")
        return self._notes.without(batch, reached <= had, "Passed over {} that the map had reached already")

    def _observe(self, rows: pl.DataFrame) -> Observations:
        values = rows.select(VALUES).to_numpy()
        if rows.is_empty():
            return Observations.empty(values.shape[1])
        seconds = rows["moment"].to_numpy() / 1e6 if "time" in rows else None
        labels = _labels(rows["label"]) if "label" in rows else None
        return self._target.observe(rows["map"].rle().struct.unnest().rows(), (values, seconds, labels))

    def _shown_time(self, rows: pl.DataFrame) -> pl.Expr:
        """Times of no known zone stay as the input has them. Others get their offset."""
        if "time" not in rows:
            return pl.lit(None, pl.Datetime("us"))
        if self._zone is None and not rows["absolute"][0]:
            return pl.col("time").cast(pl.Datetime("us"))
        return pl.col("moment").cast(pl.Datetime("us", self._zone or "UTC"))


def _labels(column: pl.Series) -> NDArray[np.object_]:
    """Return the labels, with whole numbers as integers, as a client would give them."""
    texts = column.to_list()
    whole = {text: int(text) for text in set(texts) if re.fullmatch(r"0|-?[1-9][0-9]{0,17}", text or "")}
    return np.array([whole.get(text, text) for text in texts], object)


def _results(rows: pl.DataFrame, out: Observations) -> pl.DataFrame:
    forecasts = out.table[FORECAST:]
    names = pl.Series("label", [*map(str, out.labels), None], dtype=pl.String)
    answers = [
        pl.Series("phase", out.phase),
        pl.Series("confidence", out.confidence, nan_to_null=True).round(4),
        pl.Series("surprise", out.surprise, nan_to_null=True).round(4),
        *(
            pl.Series(name, row, nan_to_null=True).round_sig_figs(10)
            for name, row in zip(numbered("forecast", len(forecasts)), forecasts, strict=True)
        ),
        pl.Series("change", out.change),
        names.gather(out.table[LABEL].astype(np.int64)),
    ]
    return rows.select("time", VALUES, *answers, pl.col("map").cast(pl.String))
