"""Generated streams with known hidden states."""

import numpy as np


def word(letters, steps, noise=0.0, seed=0):
    """A cycle of the levels A to F, 0.2 apart, and the place of each reading in it."""
    levels = np.array([ord(letter) - ord("A") for letter in letters]) / 5
    states = np.arange(steps) % len(letters)
    return levels[states] + np.random.default_rng(seed).normal(0, noise, steps), states


def wave(period, steps, noise=0.0, seed=0):
    """A day with two unequal peaks, and the place of each reading in it, in [0, 1)."""
    place = np.arange(steps) / period % 1
    values = np.sin(2 * np.pi * place) / 2 + np.sin(4 * np.pi * place + 1) / 5
    return values + np.random.default_rng(seed).normal(0, noise, steps), place


def office(days, per_day=24, seed=0):
    """A building that works five days in seven, under drifting weather, and the hour of each reading."""
    rng, step = np.random.default_rng(seed), np.arange(days * per_day)
    hour, working = step % per_day * 24 / per_day, step // per_day % 7 < 5
    weather = np.convolve(rng.normal(size=len(step)), np.hanning(4 * per_day), "same") / np.sqrt(per_day)
    occupied = np.exp(-(((hour - 13) / 5) ** 4)) * np.where(working, 60, 8)
    return 200 + occupied + 4 * weather + rng.normal(0, 2, len(step)), hour


def fridge(cycles, seed=0):
    """A compressor whose runs and rests vary by a tenth."""
    rng = np.random.default_rng(seed)
    lengths = (rng.normal(1, 0.1, (cycles, 2)) * [12, 36]).astype(int).ravel()
    values = np.repeat(np.tile([80.0, 0.0], cycles), lengths)
    return values + rng.normal(0, 1, len(values))


OFF, HEAT, WASH, PAUSE = range(4)
_PROGRAMME = np.repeat([HEAT, WASH, PAUSE, HEAT], [18, 16, 14, 14])


def dishwasher(rests, seed=0):
    """A programme after each rest, and the states. Its pause draws as little as "off"."""
    states = np.concatenate([np.r_[np.full(rest, OFF), _PROGRAMME] for rest in rests])
    standby = np.random.default_rng(seed).normal(0, 0.5, len(states))
    return np.array([2.0, 2000, 150, 2])[states] + standby, states


def chain(levels, stay, steps, noise, branching=False, seed=0):
    """A hidden Markov chain that visits its states in turn, or branches to any other, and the states."""
    rng, count = np.random.default_rng(seed), len(levels)
    visits = np.cumsum(rng.integers(1, count if branching else 2, steps)) % count
    path = np.repeat(visits, rng.geometric(1 - stay, steps))[:steps]
    return np.asarray(levels)[path] + rng.normal(0, noise, steps), path


def machine(states, dwell, steps, noise, seed=0):
    """Levels within [0, 1], visited in a random order, each for a random time."""
    return chain(np.linspace(0, 1, states), 1 - 1 / dwell, steps, noise, True, seed)
