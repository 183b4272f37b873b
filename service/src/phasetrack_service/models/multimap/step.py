"""One observation: T steps of matching, competition and learning in the input and associative maps."""

import math

from ..base import Reading, Weights
from ..gaussian import bell
from ..jit import inner
from ..layout import Record
from ..places import locate, stimulus
from ..random import fill_uniform
from ..simd import LANES, load, root, splat, store
from .disc import barycentre, list_active
from .field import relax, tire
from .strip import learn_strip, match_strip


@inner
def step(state: Record, weights: Weights, reading: Reading, learn: bool, verdict: Record) -> None:
    value, cells = stimulus(reading[0], verdict), state.disc.cells
    learn = learn and not math.isnan(reading[0])
    for activity in (state.input.activity, state.associative.activity):
        activity.u[:] = activity.count = 0
    for t in range(state.relaxation):
        _step_input_map(state, weights, value, learn)
        _step_delay_map(state, weights[t * cells : (t + 1) * cells])
        _step_associative_map(state, weights, learn)
    row, column = barycentre(state.disc, state.input.activity)
    locate(state.places, row, column, value, learn, verdict)


@inner
def _step_input_map(state: Record, weights: Weights, value: float, learn: bool) -> None:
    disc, field, senders = state.disc, state.input, state.associative.activity
    match_strip(disc, state.a, weights, senders, state.least_norm)
    prototypes, cortical, x = state.prototypes[:], state.a.match[:], field.x[:]
    observed, sharpness, share = splat(value), splat(1 / state.sensitivity), splat(state.thalamic_share)
    for at in range(0, disc.cells, LANES):
        thalamic = bell((observed - load(prototypes, at)) * sharpness)  # equation 1
        store(x, at, root(thalamic * (share + (splat(1) - share) * load(cortical, at))))  # 3, re-bracketed
    relax(disc, field)
    if learn:
        tire(disc, field, state.fatigue_rate)
        for cell in field.activity.active[: field.activity.count]:  # equation 4
            prototypes[cell] += state.thalamic_rate * field.activity.u[cell] * (value - prototypes[cell])
        learn_strip(disc, state.a, weights, field.activity, state.cortical_rate)


@inner
def _step_delay_map(state: Record, queued: Weights) -> None:
    """Take the input map's activity of T steps ago from the queue, and leave the present one there."""
    delayed, present = state.delayed.u[:], state.input.activity.u[:]
    for at in range(0, len(queued), LANES):
        store(delayed, at, load(queued, at))
        store(queued, at, load(present, at))
    list_active(state.disc, state.delayed)


@inner
def _step_associative_map(state: Record, weights: Weights, learn: bool) -> None:
    disc, field = state.disc, state.associative
    match_strip(disc, state.i, weights, state.input.activity, state.least_norm)
    match_strip(disc, state.d, weights, state.delayed, state.least_norm)
    present, past, x, noise = state.i.match[:], state.d.match[:], field.x[: disc.cells], splat(state.noise)
    fill_uniform(state.random, x)
    for at in range(0, disc.cells, LANES):
        store(x, at, root(load(present, at) * load(past, at)) + noise * load(x, at))  # equation 6
    relax(disc, field)
    if learn:
        learn_strip(disc, state.i, weights, field.activity, state.cortical_rate)
        learn_strip(disc, state.d, weights, field.activity, state.cortical_rate)
