"""One self-contained page about a tracked stream. Its size does not grow with the stream's."""

import os
from collections.abc import Sequence
from importlib.resources import files
from itertools import zip_longest
from pathlib import Path
from typing import Any

import jinja2
import msgspec
import numpy as np
from numpy.typing import ArrayLike

from phasetrack.observations import Observations
from phasetrack.types import Change, Phase

from .figure import Figure, vega_script
from .graph import describe, phase_graph
from .palette import Palette
from .stream import MOST_DAYS, Column, carpet, overview, readings
from .words import amount, span

_IN_DETAIL = 20_000
"""The latest values, over all channels, that the page holds one by one."""
_ODDEST, _MOST_CHANGES = 8, 50


def write_report(
    path: str | os.PathLike[str],
    title: str,
    times: ArrayLike | None,
    values: ArrayLike,
    out: Observations,
    phases: Sequence[Phase],
    changes: Sequence[Change],
) -> None:
    """`times` are `datetime64` clock times, shown as they are. `out` is the map's answer to `values`,
    and `phases` and `changes` are the map's after the last of them. Skipped readings are left out."""
    when = np.arange(len(out)) if times is None else np.asarray(times, "M8[us]")
    rows = np.asarray(values, float)
    rows = rows if rows.ndim == 2 else rows[:, None]
    skipped = int(out.skipped.sum())
    if skipped:
        when, rows, out = when[~out.skipped], rows[~out.skipped], out[~out.skipped]
    content = _content(when, rows, out, phases, changes) if len(out) else {}
    web = files(__package__) / "web"
    page = jinja2.Template((web / "report.html").read_text("utf-8"), autoescape=True).render(
        title=title,
        count=len(out),
        skipped=skipped,
        style=(web / "page.css").read_text("utf-8"),
        script=vega_script() + (web / "draw.js").read_text("utf-8"),
        **content,
    )
    Path(path).write_text(page, "utf-8", "replace")


def _content(
    when: Column, rows: Column, out: Observations, phases: Sequence[Phase], changes: Sequence[Change]
) -> dict[str, Any]:
    palette, changed = Palette.of_stream(out.phase, phases), np.flatnonzero(out.change)
    interval, (phases, shares) = _interval(when), _as_seen(phases, out.phase)
    late = slice(-_IN_DETAIL // rows.shape[1], None)
    # Until the first phase the map is warming up, and its surprise would dwarf all that follows.
    warm = np.logical_or.accumulate(out.phase >= 0)
    figures = {
        "carpet": carpet(when, out.phase, palette),
        "graph": phase_graph(phases, palette, interval),
        "surprise": overview(when, np.where(warm, out.surprise, np.nan), changed, "surprise", "symlog"),
    }
    for k, column in enumerate(rows.T):
        name = "reading" if rows.shape[1] == 1 else f"channel {k + 1}"
        figures[f"readings-{k}"] = readings(when[late], column[late], out.phase[late], palette, name)
        figures[f"overview-{k}"] = overview(when, column, changed, name)
    specs = msgspec.json.encode({name: Figure(spec).spec for name, spec in figures.items() if spec})
    described = describe(phases, palette, interval)
    for row in described:
        row["share"] = shares[row["phase"]]
        row["at"] = _usual_time(when[late][out.phase[late] == row["phase"]]) if figures["carpet"] else ""
    # A map keeps its latest changes only, so the two lists agree from their ends.
    events = zip_longest(changed[::-1][:_MOST_CHANGES], changes[::-1][: len(changed)])
    return {
        "specs": specs.decode().replace("<", "\\u003c"),
        "channels": rows.shape[1],
        "period": [_moment(when[0]), _moment(when[-1])],
        "interval": span(1, interval) if interval else None,
        "missing": int(np.isnan(rows).all(axis=1).sum()),
        "known": np.count_nonzero(out.phase >= 0) / len(out),
        "in_detail": len(when[late]),
        "carpet": figures["carpet"] is not None,
        "most_days": MOST_DAYS if when.dtype.kind == "M" and np.ptp(when).item().days > MOST_DAYS else None,
        "phases": described,
        "change_count": len(changed),
        "changes": [(_moment(when[k]), amount(change.size, 2) if change else "") for k, change in events],
        "oddest": _oddest(when, rows, out),
    }


def _oddest(when: Column, rows: Column, out: Observations) -> list[tuple[str, str, str, str]]:
    """The most surprising readings that had a phase before them, at most one from each hundredth."""
    surprise = np.where(out.phase[:-1] >= 0, out.surprise[1:], 0)
    size = max(len(surprise) // 100, 1)
    peaks = [start + int(surprise[start : start + size].argmax()) for start in range(0, len(surprise), size)]
    forecast = out.forecast.reshape(len(out), -1)
    return [
        (
            _moment(when[k + 1]),
            " / ".join(map(amount, rows[k + 1])),
            " / ".join(map(amount, forecast[k])),
            amount(surprise[k], 3),
        )
        for k in sorted(peaks, key=lambda k: -surprise[k])[:_ODDEST]
        if surprise[k] > 0
    ]


def _as_seen(phases: Sequence[Phase], phase: Column) -> tuple[list[Phase], dict[int, float]]:
    """The phases with their mean durations in this stream, and their shares of it.

    A map times only visits with no reading missing, which can leave out every long one.
    """
    visits = phase[np.diff(phase, prepend=-1) != 0]
    timed, shares = [], {}
    for each in phases:
        steps, count = int(np.count_nonzero(phase == each.id)), int(np.count_nonzero(visits == each.id))
        timed.append(msgspec.structs.replace(each, duration=steps / count) if count else each)
        shares[each.id] = steps / len(phase)
    return timed, shares


def _usual_time(when: Column) -> str:
    """The time of day round which these moments gather, if they do."""
    if len(when) < 10:
        return ""
    minutes = when.astype("M8[m]").view(np.int64) % 1440
    if abs(np.exp(2j * np.pi * minutes / 1440).mean()) < 0.8:
        return ""
    return "{:02}:{:02}".format(*divmod(int(np.bincount(minutes).argmax()), 60))


def _interval(when: Column) -> float | None:
    if when.dtype.kind != "M" or len(when) < 2:
        return None
    return float(np.median(np.diff(when[-_IN_DETAIL:]) / np.timedelta64(1, "s")))


def _moment(when: Any) -> str:
    if isinstance(when, np.datetime64):
        return f"{when.item():%a %d %b %Y, %H:%M:%S}".removesuffix(":00")
    return f"step {when:,}"
