"""The 1-D recurrent self-organising map: algorithm 1 of Fix and Frezza-Buet (2019)."""

import math

import numpy as np

from .base import Model, Parameter, Parameters, Reading, Weights
from .gaussian import gaussian_taps
from .jit import inner
from .layout import Layout, Record, fixed, real
from .places import PLACES, locate
from .random import RANDOM, fill_uniform, seed_random, uniform

PARAMETERS = {
    "units": Parameter(500, 16, 4096, whole=True),  # N
    "neighbourhood": Parameter(0.05, 0.001, 1),  # ρ_h
    "rate": Parameter(0.1, 0.0001, 1),  # α
    "sensitivity": Parameter(0.4, 0.001, 1),  # ρ_μ
    "blur": Parameter(0.0125, 0.0001, 0.1),  # σ_k
}

STATE = Layout(
    units=fixed(np.int64),
    radius=fixed(np.int64),
    neighbourhood=fixed(np.float32),
    rate=fixed(np.float32),
    sensitivity=fixed(np.float32),
    previous=real(dtype=np.float32),
    random=RANDOM,
    places=PLACES,
)


def _radius(parameters: Parameters) -> int:
    return math.ceil(4 * parameters["blur"] * (parameters["units"] - 1))


def _size(parameters: Parameters, channels: int) -> int:
    return 3 * int(parameters["units"]) + 3 * _radius(parameters) + 1


def _start(state: Record, weights: Weights, parameters: Parameters, channels: int, seed: int) -> None:
    units, radius = int(parameters["units"]), _radius(parameters)
    state.units, state.radius = units, radius
    for name in ("neighbourhood", "rate", "sensitivity"):
        state[name] = parameters[name]
    state.places.last = -1
    seed_random(state.random, seed)
    fill_uniform(state.random, weights[: 2 * units])
    weights[-radius - 1 :] = gaussian_taps(parameters["blur"] * (units - 1), radius)


@inner
def _step(state: Record, weights: Weights, reading: Reading, learn: bool, verdict: Record) -> None:
    units, radius, previous = state.units, state.radius, state.previous
    w, c, match = weights[:units], weights[units : 2 * units], weights[2 * units :]
    taps = weights[-radius - 1 :]
    missing = math.isnan(reading[0])
    value = min(max(verdict.forecast[0] if missing else reading[0], -1.0), 2.0)
    for i in range(units):
        match[radius + i] = max(state.sensitivity - abs(w[i] - value), 0) + max(
            state.sensitivity - abs(c[i] - previous), 0
        )
    winner, best, ties = 0, -1.0, 0
    for i in range(units):
        blurred = taps[0] * match[radius + i]
        for j in range(1, radius + 1):
            blurred += taps[j] * (match[radius + i - j] + match[radius + i + j])
        if blurred > best:
            winner, best, ties = i, blurred, 1
        elif blurred == best:
            ties += 1
            if uniform(state.random) * ties < 1:
                winner = i
    learn = learn and not missing
    if learn:
        for i in range(units):
            rate = state.rate * max(1 - abs(i - winner) / (units - 1) / state.neighbourhood, 0)
            w[i] += rate * (value + 1e-12 - w[i])
            c[i] += rate * (previous + 1e-12 - c[i])
    state.previous = winner / (units - 1)
    locate(state.places, winner / (units - 1), 0.0, 0.4 * state.neighbourhood, value, learn, verdict)


def _view(state: Record, weights: Weights) -> dict[str, Weights]:
    return {"input": weights[: state.units].copy(), "context": weights[state.units : 2 * state.units].copy()}


MODEL = Model(
    name="recsom",
    parameters=PARAMETERS,
    state=STATE,
    dimensions=1,
    max_channels=1,
    size=_size,
    cost=lambda parameters: 1e-9 * parameters["units"],
    start=_start,
    step=_step,
    view=_view,
)
