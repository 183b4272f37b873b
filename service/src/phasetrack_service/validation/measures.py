"""How well a map's answers tell the hidden states."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from ..models.jit import kernel
from ..models.layout import Record
from ..tracker.chi import WINDOW, add_pair, window_chi


@kernel
def follow_chi(
    pairs: Record,
    positions: NDArray[np.float64],
    dimensions: int,
    states: NDArray[np.int64],
    chi: NDArray[np.float64],
) -> None:
    """Go on filling a tracker's window of pairs, and write χ after every 100 steps, labelled or not."""
    for step, state in enumerate(states):
        if state >= 0:
            add_pair(pairs, positions[step], state, False)
        if step % WINDOW == WINDOW - 1:
            chi[step // WINDOW] = window_chi(pairs, dimensions)


def phase_error(phases: NDArray[np.int64], states: NDArray[np.int64]) -> float:
    """The share of labelled steps that are wrong when each state is paired with one phase of its own.

    Pairs are made greedily, the most frequent first. Unlike χ, this counts a state split in two as wrong.
    """
    labelled = states >= 0
    counts = Counter(zip(phases[labelled].tolist(), states[labelled].tolist(), strict=True))
    right, taken_phases, taken_states = 0, {-1}, set()
    for (phase, state), count in counts.most_common():
        if phase not in taken_phases and state not in taken_states:
            right += count
            taken_phases.add(phase)
            taken_states.add(state)
    return 1 - right / counts.total() if counts else np.nan
