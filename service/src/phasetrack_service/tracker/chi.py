"""χ, from section 2.3 of Fix and Frezza-Buet (2019), and the window of labelled readings behind it."""

import numpy as np
from numpy.typing import NDArray

from phasetrack.limits import MAX_LABELS

from ..models.jit import inner, on_stack
from ..models.layout import Layout, Record, counter, flag, integer, real

WINDOW = 100
_CURVE = 64

PAIRS = Layout(
    count=counter(),
    position=real((WINDOW, 2)),
    label=integer(0, MAX_LABELS - 1, WINDOW, np.int16),
    missed=flag(WINDOW),  # the phase's name was not this label
    # χ over the map's life. When the curve is full, every other point goes and the stride doubles.
    points=integer(0, _CURVE - 1),
    stride=integer(WINDOW, 2**62),
    curve=real(_CURVE, np.float32),
    curve_step=counter(_CURVE),
)


@inner
def add_pair(pairs: Record, position: NDArray[np.float64], label: int, missed: bool) -> bool:
    """Return whether the curve is due a point."""
    k = pairs.count % WINDOW
    pairs.position[k, 0], pairs.position[k, 1] = position[0], position[1]
    pairs.label[k], pairs.missed[k] = label, missed
    pairs.count += 1
    return bool(k == WINDOW - 1 and pairs.count % pairs.stride == 0)


@inner
def extend_curve(pairs: Record, dimensions: int, step: int) -> None:
    pairs.curve[pairs.points], pairs.curve_step[pairs.points] = window_chi(pairs, dimensions), step
    pairs.points += 1
    if pairs.points == _CURVE:
        pairs.points, pairs.stride = _CURVE // 2, min(2 * pairs.stride, 2**61)
        for k in range(pairs.points):
            pairs.curve[k], pairs.curve_step[k] = pairs.curve[2 * k + 1], pairs.curve_step[2 * k + 1]


@inner
def held_out_error(pairs: Record) -> float:
    count, missed = min(pairs.count, WINDOW), 0
    for k in range(count):
        missed += pairs.missed[k]
    return missed / count if count else np.nan


@inner
def window_chi(pairs: Record, dimensions: int) -> float:
    """The training error of one-versus-one decision stumps; NaN with no pairs.

    Each stump cuts the axis that separates its two labels best. Ties go to the first axis, the lower
    label below the cut, the lowest cut and, in the vote, the lowest label.
    """
    count = min(pairs.count, WINDOW)
    if count == 0:
        return np.nan
    if dimensions == 0:
        return _outvoted(pairs.position[:count, 0], pairs.label[:count]) / count
    line = on_stack((2, WINDOW), np.float64)  # each axis, sorted by label and then by position
    starts = on_stack((WINDOW + 1,), np.int64)
    votes = on_stack((WINDOW, WINDOW), np.uint8)
    order = on_stack((WINDOW,), np.int64)
    for axis in range(dimensions):
        _sort(pairs.label[:count], pairs.position[:, axis], order)
        for k in range(count):
            line[axis, k] = pairs.position[order[k], axis]
    at = on_stack((2, WINDOW), np.float64)  # the same points with both coordinates together
    classes = 0
    for k in range(count):
        at[0, k], at[1, k] = pairs.position[order[k], 0], pairs.position[order[k], 1]
        if k == 0 or pairs.label[order[k]] != pairs.label[order[k - 1]]:
            starts[classes] = k
            for other in range(count):
                votes[classes, other] = 0
            classes += 1
    starts[classes] = count

    for a in range(classes):
        for b in range(a + 1, classes):
            fewest, best, cut, flipped = count + 1, 0, 0.0, False
            for axis in range(dimensions):
                stump = _stump(line[axis, starts[a] : starts[a + 1]], line[axis, starts[b] : starts[b + 1]])
                if stump[0] < fewest:
                    best, (fewest, cut, flipped) = axis, stump
            low, high = (votes[b], votes[a]) if flipped else (votes[a], votes[b])
            for k in range(count):
                below = at[best, k] < cut
                low[k] += below
                high[k] += not below
    return _errors(votes, starts[: classes + 1]) / count


@inner
def _outvoted(positions: NDArray[np.float32], labels: NDArray[np.int16]) -> int:
    """The pairs whose label is not the commonest at their position: χ for a map with no order."""
    order = on_stack((WINDOW,), np.int64)
    _sort(positions, labels, order)
    errors, best, run = len(labels), 0, 0
    for k in range(len(labels)):
        if k > 0 and positions[order[k]] != positions[order[k - 1]]:
            errors, best, run = errors - best, 0, 0
        run = run + 1 if k > 0 and labels[order[k]] == labels[order[k - 1]] else 1
        best = max(best, run)
    return errors - best


@inner
def _sort(major: NDArray[np.number], minor: NDArray[np.number], order: NDArray[np.int64]) -> None:
    for new in range(len(major)):
        k = new
        while k > 0 and (major[order[k - 1]], minor[order[k - 1]]) > (major[new], minor[new]):
            order[k] = order[k - 1]
            k -= 1
        order[k] = new


@inner
def _stump(a: NDArray[np.float64], b: NDArray[np.float64]) -> tuple[int, float, bool]:
    """The errors and the cut that best part two sorted sets, and whether `b` lies below it."""
    i = j = 0
    fewest, cut = len(a), -np.inf
    fewest_flipped, cut_flipped = len(b), -np.inf
    previous = np.inf
    for _ in range(len(a) + len(b)):
        from_a = j == len(b) or (i < len(a) and a[i] <= b[j])
        here = a[i] if from_a else b[j]
        if here > previous:
            if len(a) - i + j < fewest:
                fewest, cut = len(a) - i + j, (previous + here) / 2
            if len(b) - j + i < fewest_flipped:
                fewest_flipped, cut_flipped = len(b) - j + i, (previous + here) / 2
        i, j, previous = i + from_a, j + (not from_a), here
    return (fewest, cut, False) if fewest <= fewest_flipped else (fewest_flipped, cut_flipped, True)


@inner
def _errors(votes: NDArray[np.uint8], starts: NDArray[np.int64]) -> int:
    errors = 0
    for true in range(len(starts) - 1):
        for k in range(starts[true], starts[true + 1]):
            winner = 0
            for other in range(1, len(starts) - 1):
                if votes[other, k] > votes[winner, k]:
                    winner = other
            errors += winner != true
    return errors
