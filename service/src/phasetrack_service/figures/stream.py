"""A stream along its time: readings coloured by phase, a carpet of days, and surprise with change events.

`when` holds clock times (`datetime64`), drawn as they are in any browser's zone, or numbers of readings.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .figure import ACCENT, ALARM, FAINT, MUTED, Spec, number, table
from .palette import Palette

Column: TypeAlias = NDArray[Any]

WINDOW = 336
"""Readings on show at once: a week of half hours."""
MOST_DAYS = 732

_WIDTH, _BUCKETS, _CELLS, _DAY = 860, 600, 40_000, 86_400
_CELL_MINUTES = (1, 2, 5, 10, 15, 20, 30, 60, 120, 180, 240, 360)
_TICKS = {"year": "%Y", "month": "%b %Y", "week": "%d %b", "date": "%a %d %b"}
_TICKS |= {"quarter": "%b %Y", "hours": "%H:%M", "minutes": "%H:%M", "seconds": "%H:%M:%S"}
_UNBROKEN = {"detail": {"field": "run"}}
_READABLE = ",.5~r"


def readings(when: Column, values: Column, phase: Column, palette: Palette, title: str = "reading") -> Spec:
    """Each reading, on a band of its phase's colour. More than WINDOW of them get a slider."""
    x = _positions(when)
    pause = _pause(x)
    until = np.minimum(np.append(x[1:], np.inf), x + 2 * pause)
    until[-1:] = x[-1:] + pause
    y = number("value", title, scale={"zero": False}, axis={"format": _READABLE, "tickCount": 5})
    tooltip = [{"field": "when"}, number("value", "reading", format=_READABLE), {"field": "phase"}]
    coloured = {"color": palette.encoding(), "tooltip": tooltip}
    spec = _timeline(when, 220, x, until=until, value=values, phase=phase)
    spec["layer"] = [
        {"mark": {"type": "rect", "opacity": 0.25}, "encoding": {"x2": {"field": "until"}, **coloured}},
        {"mark": {"type": "line", "color": MUTED, "strokeWidth": 0.8}, "encoding": {"y": y, **_UNBROKEN}},
        {"mark": {"type": "circle", "size": 28, "opacity": 1}, "encoding": {"y": y, **coloured}},
    ]
    if len(x) > WINDOW:
        slider = {"input": "range", "min": 0, "max": len(x) - WINDOW, "step": 1, "name": "Earlier or later"}
        spec["params"] = [{"name": "first", "value": _richest_window(x, phase), "bind": slider}]
        spec["transform"][:0] = [
            {"window": [{"op": "row_number", "as": "row"}]},
            {"filter": f"datum.row > first && datum.row <= first + {WINDOW}"},
        ]
    return spec


def _richest_window(x: Column, phase: Column) -> int:
    """Of the late windows, the one densest in phases: a machine's last hours are often idle."""

    def density(start: int) -> float:
        return len(np.unique(phase[start : start + WINDOW])) / max(
            float(np.ptp(x[start : start + WINDOW])), 1
        )

    return max(range(len(x) - WINDOW, (len(x) - WINDOW) * 3 // 4 - 1, -WINDOW // 4), key=density)


def overview(
    when: Column, values: Column, changes: Column, title: str = "reading", scale: str = "linear"
) -> Spec:
    """The range and mean of a column of any length. `changes` are the places of change events."""
    starts = np.arange(0, len(when), max(-(-len(when) // _BUCKETS), 1))
    known = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        mean = np.add.reduceat(np.where(known, values, 0), starts) / np.add.reduceat(known, starts)
    low, high = np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)
    axis: Spec = {"format": _READABLE, "tickCount": 4, "minExtent": 44}
    if scale == "symlog":
        axis["values"] = [0, *(10**power for power in range(7))]
    y = number("low", title, scale={"type": scale, "zero": scale == "symlog"}, axis=axis)
    tooltip = [{"field": "when"}, *(number(name, name, format=_READABLE) for name in ("low", "mean", "high"))]
    spec = _timeline(when, 130, _positions(when[starts]), low=low, mean=mean, high=high)
    spec["layer"] = [
        {
            "mark": {"type": "rule", "color": FAINT, "strokeWidth": 1.6},
            "encoding": {"y": y, "y2": {"field": "high"}, "tooltip": tooltip},
        },
        {
            "mark": {"type": "line", "color": ACCENT, "strokeWidth": 1},
            "encoding": {"y": number("mean", title), **_UNBROKEN},
        },
    ]
    if len(changes):
        mark = {"type": "rule", "color": ALARM, "strokeWidth": 2, "strokeDash": [5, 3]}
        spec["layer"].append({"data": table(x=_positions(when[changes[-_BUCKETS:]])), "mark": mark})
    return spec


def carpet(when: Column, phase: Column, palette: Palette) -> Spec | None:
    """A column for each of the last MOST_DAYS days with readings. None unless several days have several."""
    if when.dtype.kind != "M" or len(when) < 2:
        return None
    seconds = when.astype("M8[s]").view(np.int64)
    day = seconds // _DAY
    days = np.unique(day[np.diff(day, prepend=day[0] - 1) != 0])[-MOST_DAYS:]
    shown = day >= days[0]
    least = max(0.95 * np.median(np.diff(seconds[-_CELLS:])), _DAY * len(days) / _CELLS)
    cell = next((60 * minutes for minutes in _CELL_MINUTES if 60 * minutes >= least), None)
    if cell is None or len(days) < 2:
        return None
    grid = np.full((len(days), _DAY // cell), -2)
    grid[days.searchsorted(day[shown]), seconds[shown] % _DAY // cell] = phase[shown]
    hours = {"scale": {"domain": [24, 0], "nice": False}}
    hours["axis"] = {"values": list(range(0, 25, 3)), "labelExpr": "format(datum.value, '02') + ':00'"}
    dates = {"labelAngle": 0, "ticks": False, "labelPadding": 6, "labelSeparation": 30, "labelFlush": True}
    return {
        "width": _WIDTH,
        "height": 288,
        "usermeta": {"embedOptions": {"renderer": "canvas"}},
        "data": _stretches(grid, days, cell / 3600),
        "transform": [{"calculate": "utcFormat(toDate(datum.day), '%A %d %B %Y')", "as": "date"}],
        "mark": {"type": "rect", "strokeWidth": 0.4, "aria": False},
        "encoding": {
            "x": {"field": "day", "type": "ordinal", "title": None, "axis": dates},
            "y": number("from", "time of day", **hours),
            "y2": {"field": "to"},
            "fill": palette.encoding(),
            "stroke": palette.encoding(),
            "tooltip": [{"field": "date"}, {"field": "phase"}],
        },
    }


def _stretches(grid: Column, days: Column, hours: float) -> Spec:
    """A row for each run of one phase within a day. The grid holds -2 where there was no reading."""
    first = np.flatnonzero(np.diff(grid, prepend=-3))
    length = np.diff(first, append=grid.size)
    kept = grid.flat[first] > -2
    day, cell = np.divmod(first[kept], grid.shape[1])
    span = {"from": (cell * hours).round(3), "to": ((cell + length[kept]) * hours).round(3)}
    return table(day=days[day].astype("M8[D]").astype(str), phase=grid[day, cell], **span)


def _positions(when: Column) -> Column:
    return when.astype("M8[ms]").view(np.int64) if when.dtype.kind == "M" else when


def _pause(x: Column) -> float:
    return float(np.median(np.diff(x))) if len(x) > 1 else 1.0


def _timeline(when: Column, height: int, at: Column, **columns: Column) -> Spec:
    """What charts along the stream share: the axis, `when` for tooltips, and `run`, which counts gaps."""
    data = table(x=at, run=np.cumsum(np.diff(at, prepend=at[:1]) > 4 * _pause(at)), **columns)
    if when.dtype.kind == "M":
        x: Spec = {"field": "x", "type": "temporal", "title": None, "scale": {"type": "utc"}}
        x["axis"], text = {"format": _TICKS}, "utcFormat(datum.x, '%a %d %b %Y %H:%M:%S')"
    else:
        x = number("x", "step", scale={"zero": False, "nice": False}, axis={"format": ",d", "tickMinStep": 1})
        text = "'step ' + format(datum.x, ',d')"
    x["axis"] |= {"grid": False, "tickCount": 8}
    transform = [{"calculate": text, "as": "when"}]
    return {"width": _WIDTH, "height": height, "data": data, "transform": transform, "encoding": {"x": x}}
