"""How well phases tell what is hidden. Each measure learns from the past and is judged on what follows."""

import numpy as np
from scipy.optimize import linear_sum_assignment


def pairing_error(phases, states, last=2000):
    """Over the last readings: pair phases with states one to one on the first half, and test on the second.

    Readings with a negative state are left out. An unknown phase is an error.
    """
    kept = states[-last:] >= 0
    (taught, tested), (truth, asked) = (np.array_split(x[-last:][kept], 2) for x in (phases, states))
    counts = np.zeros((max(phases.max(), 0) + 1, states.max() + 1))
    np.add.at(counts, (taught[taught >= 0], truth[taught >= 0]), 1)
    meaning = np.full(len(counts) + 1, -1)
    rows, columns = linear_sum_assignment(counts, maximize=True)
    meaning[rows] = columns
    return np.mean(meaning[tested] != asked)


def _recent_sums(phases, values, window):
    """For each reading, the sum of `values` over the earlier readings of its phase within a window."""
    sums = np.zeros_like(values)
    for phase in np.unique(phases[phases >= 0]):
        at = np.flatnonzero(phases == phase)
        running = np.r_[0, np.cumsum(values[at])]
        sums[at] = running[:-1] - running[np.searchsorted(at, at - window)]
    return sums


def lap_errors(phases, place, window):
    """How far each reading's place in a cycle, in [0, 1), is from its phase's recent mean place.

    An unknown or new phase gets a quarter, which is what a guess would.
    """
    turn = np.exp(2j * np.pi * place)
    mean = _recent_sums(phases, turn, window)
    return np.where(np.abs(mean) > 1e-6, np.abs(np.angle(turn * mean.conj())) / (2 * np.pi), 0.25)


def start_times(values):
    """The readings at which an appliance switches on."""
    on = values > np.quantile(values, 0.99) / 2
    return np.flatnonzero(on[1:] & ~on[:-1]) + 1


def countdown_error(phases, starts, window=2880):
    """The mean error of the readings until the next start, as the median of what the phase last meant.

    It is refitted 10 times a window, on the window before, from countdowns that have run out.
    """
    steps = np.arange(starts[-1])
    left = starts[np.searchsorted(starts, steps, "right")] - steps
    errors = []
    for begin in range(window, len(steps), window // 10):
        past, ahead = steps[begin - window : begin], steps[begin : begin + window // 10]
        past = past[past + left[past] < begin]
        meaning = {phase: np.median(left[past][phases[past] == phase]) for phase in np.unique(phases[past])}
        guess = np.median(left[past])
        errors += [abs(meaning.get(phases[step], guess) - left[step]) for step in ahead]
    return np.mean(errors)


def forecast_ratio(forecasts, values, start):
    """The forecast's mean absolute error from `start` on, over that of the last value."""
    return np.abs(forecasts[start:-1] - values[start + 1 :]).mean() / np.abs(np.diff(values[start:])).mean()
