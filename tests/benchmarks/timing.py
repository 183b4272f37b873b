"""Side-by-side timing, and its tables."""

import random
import statistics
import time
from itertools import cycle as repeating

from tabulate import tabulate

from tests.streams import cycle


def seconds_each(run, budget=0.0):
    """Call `run` until the budget is spent, and at least once."""
    start, calls = time.perf_counter(), 0
    while not calls or time.perf_counter() - start < budget:
        run()
        calls += 1
    return (time.perf_counter() - start) / calls


def side_by_side(*runs, rounds=5, budget=0.4):
    """The median seconds a call of each.

    They take turns, so that a busy machine slows all alike, and in a shuffled order, as what follows a
    stretch of commits runs slower.
    """
    for run in runs:
        run()
    samples, order = [[] for _ in runs], random.Random(0)
    for _ in range(rounds):
        for k in order.sample(range(len(runs)), len(runs)):
            samples[k].append(seconds_each(runs[k], budget))
    return list(map(statistics.median, samples))


def feeder(observe, size, labelled=False):
    """Gives `observe` the next `size` readings of a noisy cycle at each call."""
    values, states = cycle(max(size, 120_000), "BCDEDC", noise=0.05, seed=7)
    starts = range(0, len(values) - size + 1, size)
    batches = repeating(
        [(values[k : k + size], None, states[k : k + size])[: 3 if labelled else 1] for k in starts]
    )
    return lambda: observe(*next(batches))


def as_text(cell):
    if isinstance(cell, str):
        return cell
    return f"{cell:.3g}" if cell < 999 else f"{cell:,.0f}"


def show(title, headers, rows):
    cells = [[as_text(cell) for cell in row] for row in rows]
    print(f"\n## {title}\n\n{tabulate(cells, headers, 'github', disable_numparse=True)}", flush=True)
