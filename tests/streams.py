"""Streams that many tests use."""

import numpy as np

from phasetrack_service.hmm import Generator, parse

START = np.datetime64("2024-03-01T00:00:00", "us")
MINUTE = np.timedelta64(60, "s")


def cycle(steps, word="ABCDEFEDCB", noise=0.0, seed=0):
    """Values and true states."""
    values, states = Generator(parse(word), seed).take(steps)
    return values + np.random.default_rng(seed).normal(0, noise, steps), states


def minutes(*offsets):
    return START + np.hstack(offsets) * MINUTE


def eventful(steps, seed=0):
    """Values, times and labels, with noise, missing readings, gaps, duplicates and a change half way."""
    rng = np.random.default_rng(seed)
    halves = cycle(steps // 2, noise=0.01, seed=seed), cycle(steps - steps // 2, "ABCBAFEDEF", 0.01, seed)
    values, states = np.hstack(halves)
    values[rng.random(steps) < 0.01] = np.nan
    times = minutes(rng.choice([0, 1, 11], steps, p=[0.002, 0.995, 0.003]).cumsum())
    labels = [None if rng.random() < 0.3 else int(k) if k % 2 else f"state {k:.0f}" for k in states]
    return 3000 + 1700 * values, times, np.array(labels, object)
