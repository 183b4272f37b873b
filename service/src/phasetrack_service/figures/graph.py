"""The phase graph: phases round a ring in the order of the cycle, and the moves between them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from phasetrack.types import Phase, Successor

from .figure import INK, MUTED, Spec, number, table
from .palette import Palette
from .words import amount, span

_SIZE, _RING = 520, 185
_RARE = 0.1
"""A move less likely than this is left out, unless it is the phase's likeliest."""


def describe(phases: Sequence[Phase], palette: Palette, interval: float | None) -> list[dict[str, Any]]:
    """Each phase in words, in the order of the cycle. `interval` is the seconds in a step, if known."""
    typical = _rounded(phases)
    return [
        {
            "phase": phase.id,
            "colour": palette[phase.id],
            "typical": " / ".join(map(amount, typical[phase.id])),
            "lasts": span(phase.duration, interval),
            "then": ", ".join(f"{to.phase} ({to.probability:.0%})" for to in _likely(phase)[:2]),
            "label": "" if phase.label is None else str(phase.label),
        }
        for phase in palette.sort(phases)
    ]


def _rounded(phases: Sequence[Phase]) -> dict[int, list[float]]:
    """To four digits of each channel's largest value, so that noise about zero reads as zero."""
    values = np.array([phase.values for phase in phases], ndmin=2)
    unit = 10 ** (np.ceil(np.log10(np.fmax.reduce(abs(values), initial=1e-30))) - 4)
    return dict(
        zip((phase.id for phase in phases), (np.round(values / unit) * unit + 0.0).tolist(), strict=False)
    )


def phase_graph(
    phases: Sequence[Phase], palette: Palette, interval: float | None = None, current: int = -1
) -> Spec:
    """Clockwise from the top, each with its typical value and duration. The current phase has a ring."""
    rows, ordered = describe(phases, palette, interval), palette.sort(phases)
    radius = min(17.0, 2.3 * _RING / max(len(rows), 1))
    turns = np.arange(len(rows)) / max(len(rows), 1)
    places = {phase.id: -1j * np.exp(2j * np.pi * turn) for phase, turn in zip(ordered, turns, strict=True)}
    for row, place, turn in zip(rows, places.values(), turns.tolist(), strict=True):
        node, caption = _RING * place, (_RING + radius + 5) * place
        row |= {
            "x": float(node.real),
            "y": float(node.imag),
            "cx": float(caption.real),
            "cy": float(caption.imag),
        }
        row |= {"angle": (360 * turn % 180 - 90) % 360, "side": "left" if turn < 0.5 else "right"}
        row["caption"] = " · ".join(filter(None, [row["typical"].partition(" / ")[0], row["lasts"]]))
    fields = ["phase", "typical", "lasts", "then", *(["label"] if any(row["label"] for row in rows) else [])]
    tooltip = [{"field": field} for field in fields]
    ring = {"stroke": INK, "strokeWidth": {"expr": f"datum.phase == {current:d} ? 3 : 0"}}
    caption_mark = {"type": "text", "fontSize": 10, "color": MUTED, "align": {"expr": "datum.side"}}
    layers = [
        *_arrows(ordered, places, radius),
        {
            "mark": {"type": "circle", "size": (2 * radius) ** 2, "opacity": 1, **ring},
            "encoding": {**_at("x", "y"), "fill": {"field": "colour", "scale": None}, "tooltip": tooltip},
        },
        {
            "mark": {"type": "text", "fontSize": min(12, 1.15 * radius)},
            "encoding": {**_at("x", "y"), "text": {"field": "phase"}, "tooltip": tooltip},
        },
        {
            "mark": caption_mark,
            "encoding": {
                **_at("cx", "cy"),
                "text": {"field": "caption"},
                "angle": number("angle", scale=None),
            },
        },
    ]
    return {"width": _SIZE, "height": _SIZE, "data": {"values": rows}, "layer": layers}


def _likely(phase: Phase) -> list[Successor]:
    return [to for rank, to in enumerate(phase.successors) if rank == 0 or to.probability >= _RARE]


def _arrows(phases: Sequence[Phase], places: dict[int, complex], radius: float) -> list[Spec]:
    moves = [
        (places[phase.id], places[to.phase], to.probability)
        for phase in phases
        for to in _likely(phase)
        if to.phase in places and to.phase != phase.id
    ]
    source, target, chance = np.array(moves, complex).reshape(-1, 3).T
    heading = (target - source) / abs(target - source)
    head = min(9.0, 0.6 * radius)
    tail, tip = _RING * source, _RING * target - (radius + head / 2) * heading
    angle = (np.angle(heading, deg=True) + 90) % 360
    data = table(x=tail.real, y=tail.imag, tx=tip.real, ty=tip.imag, angle=angle, chance=chance.real)
    opacity = number("chance", scale={"domain": [0, 1], "range": [0.05, 0.95]}, legend=None)
    return [
        {
            "data": data,
            "mark": {"type": "rule", "color": INK, "strokeWidth": 1.3},
            "encoding": {**_at("x", "y"), "x2": {"field": "tx"}, "y2": {"field": "ty"}, "opacity": opacity},
        },
        {
            "data": data,
            "mark": {"type": "point", "shape": "triangle", "filled": True, "color": INK, "size": head**2},
            "encoding": {**_at("tx", "ty"), "angle": number("angle", scale=None), "opacity": opacity},
        },
    ]


def _at(x: str, y: str) -> Spec:
    """Points from the centre, with y downwards."""
    return {
        "x": number(x, axis=None, scale={"domain": [-_SIZE / 2, _SIZE / 2], "nice": False}),
        "y": number(y, axis=None, scale={"domain": [_SIZE / 2, -_SIZE / 2], "nice": False}),
    }
