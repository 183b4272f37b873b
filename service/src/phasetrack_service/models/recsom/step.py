"""One step of algorithm 1: match, blur, elect, learn.

The paper elects the highest blurred match μ''. This elects the lowest blurred mismatch, a decreasing
linear function of it, which takes fewer operations and is most precise near the winner.
"""

import math

import numpy as np

from ..base import Reading, Weights
from ..jit import inlined
from ..layout import Record
from ..places import locate, stimulus
from ..random import uniform
from ..simd import (
    LANES,
    Vector,
    absolute,
    at_most,
    count_from,
    first_bit,
    larger,
    least,
    least_of_each,
    load,
    smaller,
    splat,
    store,
)
from .state import FAR, GROUP, Arrays, arrays


@inlined
def step(state: Record, weights: Weights, reading: Reading, learn: bool, verdict: Record) -> None:
    parts, value = arrays(state, weights), stimulus(reading[0], verdict)
    learn = learn and not math.isnan(reading[0])
    _match(state, parts, value)
    winner = _elect(state, parts)
    if learn:
        _learn(state, parts, winner, value)
    position = winner / (state.units - 1)
    state.previous = max(position, 1e-9)  # weights that decayed to 0 would become denormal
    locate(state.places, position, 0.0, value, learn, verdict)


@inlined
def _match(state: Record, parts: Arrays, value: float) -> None:
    """Lines 1 and 2."""
    x, previous, width, margin = splat(value), splat(state.previous), splat(state.sensitivity), state.margin

    def block(at: int) -> Vector:
        mismatch = smaller(absolute(load(parts.input, at) - x), width) + smaller(
            absolute(load(parts.context, at) - previous), width
        )
        store(parts.mismatch, margin + at, mismatch)
        return mismatch

    for at in range(0, len(parts.input), GROUP):
        low = block(at), block(at + 8), block(at + 16), block(at + 24)
        high = block(at + 32), block(at + 40), block(at + 48), block(at + 56)
        store(parts.floors, LANES + at // LANES, least_of_each(low + high))


@inlined
def _bound(state: Record, parts: Arrays) -> int:
    """Bound each block's blurred mismatch from below, and return the most promising block.

    No mismatch is negative, so a blur is at least the sum over blocks of its share times their floor.
    """
    own, side, rest = splat(state.shares[0]), splat(state.shares[1]), splat(state.shares[2])
    lowest = splat(np.inf)
    for at in range(0, len(parts.bounds), LANES):
        left, here = load(parts.floors, LANES + at - 1), load(parts.floors, LANES + at)
        right = load(parts.floors, LANES + at + 1)
        bounds = own * here + side * (left + right) + rest * smaller(smaller(left, right), here)
        store(parts.bounds, at, bounds)
        lowest = smaller(bounds, lowest)
    for first in range(0, len(parts.bounds), GROUP):
        blocks = _blocks_within(parts.bounds, first, least(lowest))
        if blocks:
            return first + first_bit(blocks)
    return 0


@inlined
def _blocks_within(bounds: Weights, first: int, limit: float) -> int:
    """A mask of the blocks, among the 64 from `first`, whose bound is at most `limit`."""
    mask = 0
    for at in range(first, min(first + GROUP, len(bounds)), LANES):
        mask |= at_most(load(bounds, at), splat(limit)) << (at - first)
    return mask


@inlined
def _blur(state: Record, parts: Arrays, block: int) -> Vector:
    """μ'' ∗ k over one block, as a mismatch. Units past the last get too much to win."""
    mismatch, taps, at = parts.mismatch, parts.taps, state.margin + block * LANES
    blurred = splat(taps[0]) * load(mismatch, at)
    for distance in range(1, len(taps)):
        blurred = blurred + splat(taps[distance]) * (
            load(mismatch, at - distance) + load(mismatch, at + distance)
        )
    return larger(blurred, splat(FAR) * count_from(block * LANES - state.units + 1))


@inlined
def _elect(state: Record, parts: Arrays) -> int:
    """Line 3. It is exact, as a block is skipped only if its bound is above a mismatch already found."""
    promising = _bound(state, parts)
    blurred = _blur(state, parts, promising)
    best = least(blurred)
    winner, ties = _draw(state, promising, at_most(blurred, splat(best)), 0, 0)
    parts.bounds[promising] = FAR
    for first in range(0, len(parts.bounds), GROUP):
        blocks = _blocks_within(parts.bounds, first, best)
        while blocks:
            block = first + first_bit(blocks)
            blocks &= blocks - 1
            blurred = _blur(state, parts, block)
            lowest = least(blurred)
            if lowest <= best:
                lanes = at_most(blurred, splat(lowest))
                winner, ties = _draw(state, block, lanes, winner, ties if lowest == best else 0)
                best = lowest
    return min(winner, int(state.units) - 1)


@inlined
def _draw(state: Record, block: int, lanes: int, winner: int, ties: int) -> tuple[int, int]:
    """Add a block's best units to those that tie so far, so that each is as likely to be the winner."""
    while lanes:
        ties += 1
        if ties == 1 or uniform(state.random) * ties < 1:
            winner = block * LANES + first_bit(lanes)
        lanes &= lanes - 1
    return winner, ties


@inlined
def _learn(state: Record, parts: Arrays, winner: int, value: float) -> None:
    """Line 4, with its sign corrected: weights move toward the input."""
    x, previous, reach = splat(value), splat(state.previous), state.reach
    for at in range(max(winner - reach, 0) // LANES * LANES, min(winner + reach + 1, state.units), LANES):
        rates = load(parts.rates, at - winner + reach + LANES)
        rates = smaller(
            rates, larger(splat(0) - count_from(at - state.units), splat(0))
        )  # none past the last
        w, c = load(parts.input, at), load(parts.context, at)
        store(parts.input, at, w + rates * (x - w))
        store(parts.context, at, c + rates * (previous - c))
