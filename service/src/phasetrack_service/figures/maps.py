"""The figures of one map as it stands, for the live page, `phasetrack plot` and notebooks."""

import time
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from phasetrack.errors import InvalidInputError
from phasetrack.types import History, Phase, Status

from . import papers
from .figure import Figure, Spec, animate, number, table
from .graph import phase_graph
from .palette import Palette
from .stream import readings

_PLACES, _FRAMES = 512, 50
_CYCLES = 6
"""Of the latest readings, about so many cycles are drawn."""
_SHEET = (
    {"stream": "The latest readings, coloured by phase"},
    {"graph": "The phases, and what follows what", "protograph": "Protograph"},
    {"weights": "Input weights", "chi": "The share of labelled readings confused"},
)


class Drawable(Protocol):
    """A `Tracker`, or a client's `Map`."""

    def status(self) -> Status: ...

    def phases(self) -> list[Phase]: ...

    def history(self) -> History: ...

    def weights(self) -> dict[str, NDArray[np.float64]]: ...


def plot(source: Drawable, figure: str = "all") -> Figure:
    """One of a map's figures, or all of them on one sheet. A notebook shows it; `save` writes a file."""
    specs = map_figures(source.status(), source.phases(), source.history(), source.weights())
    if not specs:
        raise InvalidInputError("the map has taken no reading yet, so there is nothing to draw")
    if figure in specs:
        return Figure(specs[figure])
    if figure != "all":
        why = " (χ needs labelled readings)" if figure == "chi" else ""
        raise InvalidInputError(f"this map has no figure {figure!r}{why}; it has {', '.join(specs)}")
    apart = {"resolve": {"scale": dict.fromkeys(("color", "fill", "opacity"), "independent")}}
    rows = [
        [specs[name] | {"title": title} for name, title in row.items() if name in specs] for row in _SHEET
    ]
    return Figure({"vconcat": [{"hconcat": row, "center": True, **apart} for row in rows if row], **apart})


def animation(source: Drawable, seconds: float) -> bytes:
    """A GIF of the protograph, from watching the map while something else feeds it."""
    moments = _follow(source, seconds)
    return animate([protograph(history, weights, f"step {step:,}") for step, history, weights in moments])


def weights_over_time(source: Drawable, seconds: float) -> Figure:
    """A `recsom` map's input weights and each phase's winner, from watching it while it is fed."""
    if (model := source.status().settings.model) != "recsom":
        raise InvalidInputError(f"weights over time are drawn for recsom, not for {model}")
    moments = _follow(source, seconds)
    start, later = moments[0][0], moments[1:]
    winners = [
        (step - start, phase, np.median(np.compress(np.equal(history.phases, phase), history.positions)))
        for step, history, _ in later
        for phase in set(history.phases[-papers.RECENT :]) - {-1}
    ]
    steps, inputs = (
        [step - start for step, *_ in later],
        np.array([weights["input"] for *_, weights in later]),
    )
    return Figure(
        papers.weights_over_time(steps, inputs, winners, title=f"Input weights, from step {start:,}")
    )


def _follow(source: Drawable, seconds: float) -> list[tuple[int, History, papers.Weights]]:
    moments: list[tuple[int, History, papers.Weights]] = []
    for _ in range(_FRAMES):
        if (step := source.status().steps) > (moments[-1][0] if moments else 0):
            moments.append((step, source.history(), source.weights()))
        time.sleep(seconds / _FRAMES)
    if len(moments) < 2:
        raise InvalidInputError(f"the map took no reading in {seconds:g} seconds, so nothing moved")
    return moments


def map_figures(
    status: Status, phases: list[Phase], history: History, weights: papers.Weights
) -> dict[str, Spec]:
    """Those of stream, graph, protograph, weights and chi that the map has something to show in."""
    if not history.phases:
        return {}
    palette = Palette.of_map(phases)
    late = slice(-_CYCLES * max(int(sum(phase.duration or 1 for phase in phases)), 12), None)
    steps = np.arange(1 - len(history.phases), 1)[late]
    specs = {
        "stream": readings(steps, np.array(history.values[late]), np.array(history.phases[late]), palette)
    }
    if phases:
        specs["graph"] = phase_graph(phases, palette, status.interval, status.phase)
    specs["protograph"] = protograph(history, weights)
    if "disc" not in weights and np.size(weights["input"]):
        specs["weights"] = _input_weights(np.asarray(weights["input"]))
    if history.chi:
        specs["chi"] = papers.chi_curve(history.chi_steps, history.chi)
    return specs


def protograph(history: History, weights: papers.Weights, title: str = "") -> Spec:
    """Where on the map the latest readings fell, whatever the model."""
    if "disc" in weights:
        return papers.map_with_path(weights, history.positions, title=title)
    if "context" in weights:
        return papers.protograph(weights, history.positions, title=title)
    # Without context weights, each winner is drawn with the reading and the winner that last led to it.
    positions, values = np.clip(np.nan_to_num(history.positions), 0, 1), np.array(history.values)
    seen = np.flatnonzero(~np.isnan(values[1:])) + 1
    inputs, contexts = np.full(_PLACES + 1, values[seen[0]] if len(seen) else 0.0), np.zeros(_PLACES + 1)
    units = np.round(positions[seen] * _PLACES).astype(int)
    inputs[units], contexts[units] = values[seen], positions[seen - 1]
    return papers.protograph({"input": inputs, "context": contexts}, positions[seen], title=title)


def _input_weights(inputs: NDArray[np.float64]) -> Spec:
    units = np.arange(0, len(inputs), -(-len(inputs) // 1000))
    return {
        "width": 360,
        "height": 220,
        "data": table(unit=units, input=inputs[units]),
        "mark": {"type": "line", "point": len(units) <= 64},
        "encoding": {
            "x": number("unit", "unit", scale={"nice": False}, axis={"format": "d", "tickMinStep": 1}),
            "y": number("input", "reading it stands for", scale={"zero": False}),
        },
    }
