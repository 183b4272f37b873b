"""The statistics of many runs."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..tracker.chi import WINDOW
from .trial import Trial

FAILED_ABOVE = 0.05
"""The χ above which a run has failed: half of what confusing two states of ten costs."""


@dataclass(frozen=True, eq=False)
class Report:
    trial: Trial
    seed: int
    """Of the first run; the others count up."""
    chi: NDArray[np.float64]
    """A row for each run, with χ after every 100 steps. NaN until the run has had a labelled step."""
    phase_errors: NDArray[np.float64]
    """For each run, over its last 500 steps."""

    @property
    def steps(self) -> NDArray[np.int64]:
        return WINDOW * np.arange(1, self.chi.shape[1] + 1)

    @cached_property
    def curves(self) -> dict[str, NDArray[np.float64]]:
        """At each step, the paper's statistics of the best 90% of runs, then those of all runs."""
        best = np.sort(self.chi, axis=0)[: math.ceil(9 * len(self.chi) / 10)]
        return {
            "best_mean": best.mean(axis=0),
            "best_low": best[0],
            "best_high": best[-1],
            "mean": self.chi.mean(axis=0),
            "failed": np.mean(~(self.chi <= FAILED_ABOVE), axis=0),
        }

    @property
    def final(self) -> dict[str, float]:
        """The curves' last points, and the mean phase error."""
        last = {name: float(curve[-1]) for name, curve in self.curves.items()}
        return last | {"phase_error": float(self.phase_errors.mean())}

    @property
    def median_seed(self) -> int:
        """The seed of a typical run, by final χ."""
        return self.seed + int(np.argsort(self.chi[:, -1], kind="stable")[(len(self.chi) - 1) // 2])

    def to_dict(self) -> dict[str, Any]:
        return {
            "experiment": self.trial.name,
            "model": self.trial.model,
            "parameters": dict(self.trial.parameters),
            "runs": len(self.chi),
            "seed": self.seed,
            "final": self.final,
            "steps": self.steps.tolist(),
            "curves": {name: curve.tolist() for name, curve in self.curves.items()},
        }
