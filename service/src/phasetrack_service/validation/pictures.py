"""An experiment's figure and animation, from one of its runs watched closely."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from phasetrack.errors import InvalidInputError

from ..figures.figure import Figure, Spec, animate
from ..figures.papers import RECENT, Weights, chi_curve, map_with_path, protograph, weights_over_time
from ..hmm import Generator
from .report import Report
from .trial import Trial

if TYPE_CHECKING:
    from phasetrack import Client

_COLUMNS = 80  # moments in the picture of the weights over time


@dataclass(frozen=True)
class _Moment:
    step: int
    weights: Weights
    positions: NDArray[np.float64]  # of the last 50 steps
    states: NDArray[np.int64]


def figure(report: Report, client: "Client | None" = None) -> Figure:
    """The paper's figure: the median run's map at a few steps and over time, and χ over all runs."""
    trial, curves, runs = report.trial, report.curves, len(report.chi)
    curve = chi_curve(
        report.steps,
        curves["best_mean"],
        band=(curves["best_low"], curves["best_high"]),
        overall=curves["mean"],
        title=f"χ of {runs:,} runs: the best 90%, and all (dashed)" if runs > 1 else "χ",
    )
    title = f"{trial.name:.80} on {trial.model}"
    if trial.model not in ("recsom", "multimap"):
        return Figure({"title": title, "vconcat": [{"hconcat": [curve]}]})
    columns = (
        np.linspace(0, trial.steps, _COLUMNS + 1, dtype=int)[1:].tolist() if trial.model == "recsom" else []
    )
    moments = _watch(trial, report.median_seed, [*trial.snapshots, *columns], client)
    maps = [_drawn(moments[step]) for step in trial.snapshots[-4:]]
    below = [_history([moments[step] for step in columns]), curve] if columns else [curve]
    apart = {"resolve": {"scale": {"fill": "independent"}}}
    return Figure({"title": title, "vconcat": [{"hconcat": row, **apart} for row in (maps, below)], **apart})


def animation(report: Report, client: "Client | None" = None, frames: int = 50) -> bytes:
    """A GIF of the median run's protograph. It slows down at the start, where states split apart."""
    trial = report.trial
    if trial.model != "recsom":
        raise InvalidInputError(f"only recsom has a protograph, not {trial.model}")
    steps = RECENT + (trial.steps - RECENT) * np.linspace(0, 1, frames) ** 2
    moments = _watch(trial, report.median_seed, steps.astype(int).tolist(), client)
    return animate([_drawn(moment) for moment in moments.values()])


def _watch(trial: Trial, seed: int, steps: Iterable[int], client: "Client | None") -> dict[int, _Moment]:
    generator, moments = Generator(trial.hmm, seed), {}
    positions: list[float] = []
    states: list[int] = []
    with trial.new_map(seed, client) as tracker:
        for done, step in pairwise(sorted({0, *steps})):
            values, hidden = generator.take(step - done)
            positions = [*positions, *tracker.observe(values).position[-RECENT:]][-RECENT:]
            states = [*states, *hidden[-RECENT:]][-RECENT:]
            moments[step] = _Moment(step, tracker.weights(), np.array(positions), np.array(states))
    return moments


def _drawn(moment: _Moment) -> Spec:
    draw = protograph if moment.positions.ndim == 1 else map_with_path
    return draw(moment.weights, moment.positions, title=f"step {moment.step:,}")


def _history(moments: list[_Moment]) -> Spec:
    """A state's winner at a moment is the median of its latest."""
    winners = [
        (moment.step, state, np.median(moment.positions[moment.states == state]))
        for moment in moments
        for state in np.unique(moment.states[moment.states >= 0])
    ]
    return weights_over_time(
        [moment.step for moment in moments],
        np.array([moment.weights["input"] for moment in moments]),
        winners,
        title="Input weights, and each state's winner",
    )
