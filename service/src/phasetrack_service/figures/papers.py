"""The papers' figures, as specs of plain data. `Figure(spec)` draws one."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .figure import ACCENT, ALARM, FAINT, INK, MUTED, Spec, number, table

Weights: TypeAlias = Mapping[str, ArrayLike]
"""As `weights()` returns them."""

RECENT = 50
"""The steps that a protograph or a path shows."""

_GAP = 0.06  # of the protograph's circle, between positions 1 and 0
_MOST_ROWS = 100  # of units, in a picture of weights
_STEP = number("step", "step", scale={"nice": False}, axis={"tickCount": 5})
_FADED = number("often", scale=None)
_WIDE = {"width": 360, "height": 220}


def protograph(weights: Weights, positions: ArrayLike, *, title: str = "", size: int = 240) -> Spec:
    """A `recsom` map as a ring, with a dot and an arrow for each of the last 50 winners.

    The dot's grey is the winner's input weight, and the arrow comes from its context weight. Both are
    fainter where a unit wins less often.
    """
    inputs, contexts = np.asarray(weights["input"]), np.asarray(weights["context"])
    last = len(inputs) - 1
    units, wins = np.unique(np.round(np.ravel(positions)[-RECENT:] * last).astype(int), return_counts=True)
    units = units.clip(0, last)
    dots, tails = _on_ring(units / last), _on_ring(contexts[units])
    heading = np.angle(dots - tails)
    heads = dots - np.exp(1j * heading) * 30 / size
    often = 0.15 + 0.85 * wins / wins.max(initial=1)
    ring, marks = np.linspace(0, 1, 80), np.linspace(0, 1, 6).round(1)
    arrows = _points(heads, x2=tails.real, y2=tails.imag, angle=90 - np.degrees(heading), often=often)
    layers = [
        _layer(
            _points(_on_ring(ring), order=ring),
            "line",
            {"order": number("order")},
            color=FAINT,
            strokeWidth=5,
        ),
        _layer(_points(1.2 * _on_ring(marks), text=marks), "text", {"text": number("text")}, color=MUTED),
        _layer(
            arrows,
            "rule",
            {"x2": {"field": "x2"}, "y2": {"field": "y2"}, "opacity": _FADED},
            color=ACCENT,
            strokeWidth=1.3,
        ),
        _layer(
            arrows,
            "point",
            {"angle": number("angle", scale=None), "opacity": _FADED},
            shape="triangle",
            filled=True,
            size=70,
        ),
        _layer(
            _points(dots, input=inputs[units], often=often),
            "point",
            {"fill": _greys(inputs), "opacity": _FADED},
            size=190,
            stroke=INK,
            strokeWidth=1,
        ),
    ]
    return _square(layers, [-1.3, 1.3], title, size)


def map_with_path(weights: Weights, positions: ArrayLike, *, title: str = "", size: int = 240) -> Spec:
    """A `multimap` input map's prototypes in grey, under the path of its last 50 barycentres."""
    inputs, (rows, columns) = np.asarray(weights["input"]), np.asarray(weights["disc"]).nonzero()
    shown, last = inputs[rows, columns], len(inputs) - 1
    at = np.reshape(positions, (-1, 2))[-RECENT:]
    path, cell = table(x=at[:, 1], y=at[:, 0], order=np.arange(len(at))), size / last + 0.7
    layers = [
        _layer(
            table(x=columns, y=rows, input=shown), "rect", {"fill": _greys(shown)}, width=cell, height=cell
        ),
        _layer(
            path, "line", {"order": number("order")}, color="#2f8fff", strokeWidth=1.2, strokeJoin="round"
        ),
        _layer(path, "circle", {}, color=ALARM, size=40, opacity=1),
    ]
    return _square(layers, [0, last], title, size)


def chi_curve(
    steps: ArrayLike,
    chi: ArrayLike,
    *,
    band: tuple[ArrayLike, ArrayLike] | None = None,
    overall: ArrayLike | None = None,
    title: str = "",
) -> Spec:
    """χ over the steps. For many runs, a band around it, and the mean of all runs as a dashed line."""
    layers = []
    if band is not None:
        layers.append(
            _layer(
                table(step=steps, chi=band[0], high=band[1]), "area", {"y2": {"field": "high"}}, opacity=0.2
            )
        )
    if overall is not None:
        layers.append(_layer(table(step=steps, chi=overall), "line", {}, color=ALARM, strokeDash=[4, 3]))
    layers.append(_layer(table(step=steps, chi=chi), "line", {}, point=bool(np.size(steps) == 1)))
    # A curve that stays at 0 still needs an axis.
    y = number(
        "chi", "χ", scale={"domain": {"unionWith": [0, 0.1]}}, axis={"titleAngle": 0, "titlePadding": 12}
    )
    return {"title": title, **_WIDE, "encoding": {"x": _STEP, "y": y}, "layer": layers}


def weights_over_time(steps: ArrayLike, inputs: ArrayLike, winners: ArrayLike, *, title: str = "") -> Spec:
    """A `recsom` map's input weights in grey, with one row of `inputs` for each of `steps`.

    Rows of `winners` hold a step, a hidden state and the position that it elects: a red line for each state.
    """
    ends, inputs = np.asarray(steps), np.asarray(inputs)
    rows = min(inputs.shape[1], _MOST_ROWS)
    shown = inputs[:, ((np.arange(rows) + 0.5) * inputs.shape[1] / rows).astype(int)]
    column, row = np.indices(shown.shape).reshape(2, -1)
    cells = table(
        step=np.r_[0, ends][column],
        end=ends[column],
        position=row / rows,
        top=(row + 1) / rows,
        input=shown.ravel(),
    )
    step, state, position = np.reshape(winners, (-1, 3)).T
    corners = {"x2": {"field": "end"}, "y2": {"field": "top"}, "fill": _greys(shown)}
    layers = [
        _layer(cells, "rect", corners, x2Offset=0.7, y2Offset=-0.7),  # overlapping, so that no seam shows
        _layer(
            table(step=step, state=state, position=position),
            "line",
            {"detail": {"field": "state"}},
            color=ALARM,
            strokeWidth=1.2,
        ),
    ]
    y = number("position", "position", scale={"domain": [0, 1]})
    return {"title": title, **_WIDE, "encoding": {"x": _STEP, "y": y}, "layer": layers}


def _layer(data: Spec, mark: str, encoding: Spec, **style: Any) -> Spec:
    return {"data": data, "mark": {"type": mark, **style}, "encoding": encoding}


def _square(layers: list[Spec], domain: list[float], title: str, size: int) -> Spec:
    axes = {axis: number(axis, scale={"domain": domain, "nice": False}, axis=None) for axis in "xy"}
    return {"title": title, "width": size, "height": size, "encoding": axes, "layer": layers}


def _on_ring(positions: ArrayLike) -> NDArray[np.complex128]:
    """Anticlockwise, from a gap at the right."""
    return np.asarray(np.exp(2j * np.pi * (_GAP / 2 + (1 - _GAP) * np.asarray(positions))))


def _points(at: NDArray[np.complex128], **columns: ArrayLike) -> Spec:
    return table(x=at.real, y=at.imag, **columns)


def _greys(inputs: NDArray[Any]) -> Spec:
    """From black for the lowest weight to white for the highest."""
    scale = {
        "domain": [float(inputs.min()), float(inputs.max())],
        "range": ["black", "white"],
        "interpolate": "rgb",
    }
    return number("input", scale=scale, legend=None)
