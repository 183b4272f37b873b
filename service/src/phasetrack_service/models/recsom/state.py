"""The recurrent map's parameters, and where its arrays lie among its weights."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..base import Parameter, Parameters, Weights
from ..gaussian import gaussian_taps
from ..jit import inlined
from ..layout import Layout, Record, fixed, real
from ..places import PLACES, start_places
from ..random import RANDOM, fill_uniform, seed_random
from ..simd import LANES

PARAMETERS = {
    "units": Parameter(500, 16, 4096, whole=True),  # N
    "neighbourhood": Parameter(0.05, 0.001, 1),  # ρ_h
    "rate": Parameter(0.1, 0.0001, 1),  # α
    "sensitivity": Parameter(0.4, 0.001, 1),  # ρ_μ
    "blur": Parameter(0.0125, 0.0001, 0.1),  # σ_k
}

GROUP = LANES * LANES
"""Units come in blocks of one vector, and blocks in groups of as many."""

FAR = 8
"""The weights of the units that fill up the last group, which match nothing."""


class Arrays(NamedTuple):
    input: Weights  # w
    context: Weights  # c
    mismatch: Weights  # 2·ρ_μ·(1 − μ''), between margins that stand for no match
    floors: Weights  # each block's least mismatch, between margins of one vector
    bounds: Weights  # for each block, no more than its least blurred mismatch
    rates: Weights  # α·h, between margins of one vector
    taps: Weights  # k, from the centre outwards


STATE = Layout(
    random=RANDOM,
    places=PLACES,
    units=fixed(np.int64),
    margin=fixed(np.int64),  # the blur's radius, in whole vectors' worth of units
    reach=fixed(np.int64),  # of learning, in units
    edges=fixed(np.int64, len(Arrays._fields)),
    sensitivity=fixed(np.float32),
    shares=fixed(np.float32, 3),
    previous=real(dtype=np.float32),
)


@inlined
def arrays(state: Record, weights: Weights) -> Arrays:
    at = state.edges
    return Arrays(
        weights[: at[0]],
        weights[at[0] : at[1]],
        weights[at[1] : at[2]],
        weights[at[2] : at[3]],
        weights[at[3] : at[4]],
        weights[at[4] : at[5]],
        weights[at[5] : at[6]],
    )


@lru_cache(maxsize=16)
def _blank(
    units: float, neighbourhood: float, rate: float, sensitivity: float, blur: float
) -> tuple[Record, Weights]:
    """A map but for its random weights. It is cached, since a fleet makes thousands alike."""
    state, last = STATE.new(), int(units) - 1
    state.units, state.sensitivity = last + 1, sensitivity
    radius, reach = math.ceil(4 * blur * last), int(neighbourhood * last)
    state.reach, state.margin = reach, LANES * math.ceil(radius / LANES)
    filled = GROUP * math.ceil(units / GROUP)
    blocks, table = filled // LANES, 2 * (reach + LANES) + 1
    state.edges = np.cumsum(
        [filled, filled, filled + 2 * state.margin, blocks + 2 * LANES, blocks, table, radius + 1]
    )

    weights = np.full(state.edges[-1], FAR, np.float32)
    parts = arrays(state, weights)
    parts.mismatch[:] = parts.floors[:] = 2 * sensitivity
    distances = np.abs(np.arange(table) - reach - LANES) / last
    parts.rates[:] = rate * np.maximum(1 - distances / neighbourhood, 0)
    parts.taps[:] = gaussian_taps(blur * last, radius)
    state.shares = _shares(parts.taps)
    start_places(state.places, least_reach=neighbourhood / 3, scatters=30)
    return state, weights


def size(parameters: Parameters, channels: int) -> int:
    return len(_blank(**parameters)[1])


def start(state: Record, weights: Weights, parameters: Parameters, channels: int, seed: int) -> None:
    blank, weights[:] = _blank(**parameters)
    for name in STATE.fields:
        state[name] = blank[name]
    seed_random(state.random, seed)
    parts = arrays(state, weights)
    for prototypes in (parts.input, parts.context):
        fill_uniform(state.random, prototypes[: state.units])


def _shares(taps: Weights) -> tuple[float, float, float]:
    """The part of any unit's blur that is sure to fall on its own block, on each neighbouring block,
    and besides those somewhere on the three. They are shaded by more than a blur's rounding error.
    """
    near = np.r_[taps, np.zeros(2 * LANES)]
    side, own, three = (
        min(math.fsum(near[np.abs(np.arange(first, last) - lane)]) for lane in range(LANES)) * 0.999
        for first, last in ((-LANES, 0), (0, LANES), (-LANES, 2 * LANES))
    )
    return own, side, three - own - 2 * side


def view(state: Record, weights: Weights) -> dict[str, Weights]:
    parts = arrays(state, weights)
    return {"input": parts.input[: state.units].copy(), "context": parts.context[: state.units].copy()}


def sound(state: Record, weights: Weights) -> bool:
    rates = arrays(state, weights).rates
    return bool(
        np.all(np.abs(weights) <= FAR) and np.all((rates >= 0) & (rates <= 1)) and 0 <= state.previous <= 1
    )
