"""One run of `phasetrack track`: read, apply, write, and tell what happened."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import numpy as np
import polars as pl

from phasetrack.observations import FORECAST, Observations

from .notes import Notes
from .options import ReadOptions
from .output import write_results
from .readings import read_readings
from .replay import VALUES, Replay
from .source import Source
from .targets import Target


@dataclass(frozen=True)
class Outputs:
    """Where a run's results go."""

    open: Callable[[], BinaryIO]
    form: str
    report: Path | None
    title: str
    say: Callable[[str], None]
    progress: Callable[[float], None]
    """Is given the share of a batch that has just been tracked."""


def run(source: Source, options: ReadOptions, target: Target, outputs: Outputs) -> list[str]:
    """Track the source, and return the closing account. A file is checked whole before anything changes."""
    if options.by is None and (settings := target.settings()):
        options = replace(
            options,
            timezone=options.timezone or settings.timezone,
            cumulative=settings.cumulative or options.cumulative,
        )
    notes = Notes()
    replay = Replay(target, options.timezone, notes, piped=source.piped)
    batches = read_readings(source, options, notes)
    batches = chain([next(batches)], batches)
    kept: list[tuple[pl.DataFrame, Observations]] = []

    def results() -> Iterator[pl.DataFrame]:
        for batch in batches:
            for table, out in replay.apply(batch):
                if outputs.report:
                    kept.append((table.select("time", VALUES), out))
                yield table if options.by else table.drop("map")
                outputs.progress(table.height / batch.height)
            if source.live:
                notes.tell(outputs.say, totals=False)

    write_results(results(), outputs.open(), outputs.form)
    if outputs.report:
        _report(outputs.report, outputs.title, kept, target, register=bool(options.cumulative))
    account: list[str] = []
    notes.tell(account.append, totals=True)
    return [*account, replay.summary()]


def _report(
    path: Path, title: str, kept: list[tuple[pl.DataFrame, Observations]], target: Target, *, register: bool
) -> None:
    from ..figures.report import write_report

    table, out = pl.concat(table for table, _ in kept), Observations.join([out for _, out in kept])
    if zone := getattr(table["time"].dtype, "time_zone", None):
        title += f" ({zone})"
    times = None if table["time"].has_nulls() else table["time"].dt.replace_time_zone(None).to_numpy()
    values = table.select(VALUES).to_numpy()
    if register:  # the phases are those of its increase
        title += ", increase between readings"
        out.table[FORECAST:] -= values.T
        values = np.diff(values, axis=0, prepend=np.nan)
        values[values < 0] = np.nan
    write_report(path, title, times, values, out, *target.describe())
