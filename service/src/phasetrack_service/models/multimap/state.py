"""The three maps' parameters and state. The weights are the delay map's queue, then each strip's band."""

import numpy as np

from ..base import Parameter, Parameters, Weights
from ..layout import Layout, Record, fixed
from ..places import PLACES, start_places
from ..random import RANDOM, fill_uniform, seed_random
from .disc import ACTIVITY, DISC, MAX_RADIUS, grid, square, start_disc
from .field import FIELD, start_field
from .strip import STRIP, lay_strip, start_strip, strength

_STRIP_ANGLES = {"a": 90, "i": 90, "d": 0}

CONSTANTS = {
    "thalamic_rate": Parameter(0.0416, 0.0001, 0.5),  # α_ω
    "cortical_rate": Parameter(0.0416, 0.0001, 0.5),  # α_S
    "fatigue_rate": Parameter(0.003, 0.0001, 0.5),  # ε
    "sensitivity": Parameter(0.07, 0.001, 1),  # σ
    "least_norm": Parameter(10, 0.1, 1000),  # B
    "thalamic_share": Parameter(0.25, 0.001, 1),  # β; 1 cuts the feedback
    "noise": Parameter(0.1, 0.001, 1),  # the most that noise_μ adds
}

PARAMETERS = {
    "radius": Parameter(15, 5, MAX_RADIUS, whole=True),  # R
    "relaxation": Parameter(24, 1, 48, whole=True),  # T
    **{f"width_{strip}": Parameter(5, 1, 9, whole=True) for strip in _STRIP_ANGLES},  # ρ
    **{f"angle_{strip}": Parameter(angle, 0, 180, whole=True) for strip, angle in _STRIP_ANGLES.items()},  # ψ
    **CONSTANTS,
}

STATE = Layout(
    prototypes=grid(),  # ω
    disc=DISC,
    a=STRIP,  # from the associative map to the input map
    i=STRIP,  # from the input map to the associative map
    d=STRIP,  # from the delay map to the associative map
    input=FIELD,
    associative=FIELD,
    delayed=ACTIVITY,
    random=RANDOM,
    places=PLACES,
    relaxation=fixed(np.int64),
    **{name: fixed(np.float64) for name in CONSTANTS},
)


def _lay_out(state: Record, parameters: Parameters) -> int:
    """Fill in the geometry, and return the number of weights."""
    start_disc(state.disc, int(parameters["radius"]))
    state.relaxation = int(parameters["relaxation"])
    end = int(state.relaxation * state.disc.cells)
    for strip in _STRIP_ANGLES:
        end = lay_strip(
            state.disc, getattr(state, strip), parameters[f"width_{strip}"], parameters[f"angle_{strip}"], end
        )
    return end


def size(parameters: Parameters, channels: int) -> int:
    return _lay_out(STATE.new(), parameters)


def start(state: Record, weights: Weights, parameters: Parameters, channels: int, seed: int) -> None:
    _lay_out(state, parameters)
    for name in CONSTANTS:
        state[name] = parameters[name]
    start_field(state.input, blur=2.5, recurrence=0.3, gain=4, mass=26, weariness=2)
    start_field(state.associative, blur=1.5, recurrence=0.4, gain=2.5, mass=16, weariness=0)
    start_places(state.places, least_reach=2, scatters=8)
    seed_random(state.random, seed)
    fill_uniform(state.random, state.prototypes[: state.disc.cells])
    for strip in _STRIP_ANGLES:
        start_strip(state.disc, getattr(state, strip), weights, state.random)


def view(state: Record, weights: Weights) -> dict[str, Weights]:
    grids = {"input": state.prototypes, "disc": state.disc.inside}
    grids |= {f"strength_{strip}": strength(getattr(state, strip)) for strip in _STRIP_ANGLES}
    return {name: square(state.disc, values) for name, values in grids.items()}
