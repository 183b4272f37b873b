"""Strip connections from one map to another: equations 2 and 5, at a cost set by the active units.

Units are ranked by their distance across the strips. The receivers of any sender then have consecutive
ranks, whatever the angle, and the weights form a band: one row for each sender.

Learning shrinks all of a receiver's weights and adds to those from active senders. So they are kept as
the receiver's scale times the band's entries, and their squared norm follows by recurrence.
"""

import math

import numpy as np

from ..base import Weights
from ..jit import inner
from ..layout import Layout, Record, fixed, integer
from ..random import fill_uniform
from ..simd import LANES, Vector, at_most, count_from, first_bit, larger, least, load, smaller, splat, store
from .disc import MAX_CELLS, grid

_CHUNK = 4 * LANES  # the band's rows are whole chunks long
_FOLD = 1e-6  # a smaller scale is multiplied into the band
_NEGLIGIBLE = 1e-12  # a weight that is dropped before it can become denormal

STRIP = Layout(
    match=grid(),  # c, by cell; all that follows is by rank
    scale=grid(),
    norm=grid(),  # squared
    dot=grid(),  # of the weights and the senders' activities
    work=grid(),
    cell=fixed(np.uint16, MAX_CELLS),
    rank=fixed(np.uint16, MAX_CELLS),  # by cell
    low=fixed(np.uint16, MAX_CELLS),  # a sender's first receiver, and a receiver's first sender
    high=fixed(np.uint16, MAX_CELLS),  # one past the last
    row=fixed(np.int32, MAX_CELLS),  # plus a receiver's rank, the index of a sender's weight
    # The active senders at the last match, in order of rank.
    sender=integer(0, MAX_CELLS - 1, MAX_CELLS, np.uint16),
    sent=grid(),
    marks=integer(-(2**63), 2**63 - 1, MAX_CELLS // 64),
    senders=integer(0, MAX_CELLS),
)


def lay_strip(disc: Record, strip: Record, width: float, degrees: float, offset: int) -> int:
    """Place the band at `offset` in the weights, and return its end. At 90° a strip is a few columns."""
    cells = np.flatnonzero(disc.inside)
    rows, columns = np.divmod(cells, disc.stride)
    # In whole numbers, so that libm's last bit cannot change who is connected.
    sine, cosine = (round(1024 * f(math.radians(degrees))) for f in (math.sin, math.cos))
    across = columns * sine + rows * cosine
    order, ranks = np.argsort(across, kind="stable"), np.arange(len(cells))
    cells, across = cells[order], across[order]
    low = np.searchsorted(across, across - 512 * width, side="right")
    high = np.searchsorted(across, across + 512 * width, side="left")
    first = low // LANES * LANES
    lengths = -(-(high - first) // _CHUNK) * _CHUNK
    ends = offset + np.cumsum(lengths)
    strip.cell[ranks], strip.rank[cells] = cells, ranks
    strip.low[ranks], strip.high[ranks], strip.row[ranks] = low, high, ends - lengths - first
    return int(ends[-1])


def start_strip(disc: Record, strip: Record, weights: Weights, random: Record) -> None:
    strip.scale[:] = 1
    for low, high, row in np.c_[strip.low, strip.high, strip.row][: disc.units].tolist():
        fill_uniform(random, weights[row + low : row + high])
        strip.norm[low:high] += np.square(weights[row + low : row + high])


def strength(strip: Record) -> Weights:
    """The norm of each cell's weights."""
    return np.asarray(np.sqrt(np.abs(strip.norm[strip.rank])))


@inner
def match_strip(disc: Record, strip: Record, weights: Weights, senders: Record, least_norm: float) -> None:
    """Equation 2."""
    dots, scales, norms, matches = strip.dot[:], strip.scale[:], strip.norm[:], strip.work[:]
    dots[: disc.units + _CHUNK] = strip.match[: disc.cells] = 0
    _rank_senders(disc, strip, senders)
    if strip.senders == 0:
        return
    first = 0
    for last in range(strip.senders):
        this = strip.sender[last]
        if last + 1 == strip.senders or not _same_receivers(strip, this, strip.sender[last + 1]):
            _add_senders(strip, weights, first, last + 1)
            first = last + 1
    low, high = int(strip.low[strip.sender[0]]), int(strip.high[strip.sender[strip.senders - 1]])
    for at in range(low // LANES * LANES, high, LANES):
        dot = load(dots, at) * load(scales, at)
        store(dots, at, dot)
        store(matches, at, dot / larger(load(norms, at), splat(least_norm)))
    for rank in range(low, high):
        strip.match[strip.cell[rank]] = matches[rank]


@inner
def _rank_senders(disc: Record, strip: Record, senders: Record) -> None:
    """Sort the active senders by rank, so that the loops over them branch predictably."""
    strip.marks[:] = count = 0
    for cell in senders.active[: senders.count]:
        strip.marks[strip.rank[cell] >> 6] |= 1 << (int(strip.rank[cell]) & 63)
    for first in range(0, disc.units, 64):
        marks = strip.marks[first // 64]
        while marks:
            rank = first + first_bit(marks)
            strip.sender[count], strip.sent[count] = rank, senders.u[strip.cell[rank]]
            count += 1
            marks &= marks - 1
    strip.senders = count


@inner
def _same_receivers(strip: Record, a: int, b: int) -> bool:
    return bool((strip.low[a] == strip.low[b]) & (strip.high[a] == strip.high[b]))


@inner
def _add_senders(strip: Record, weights: Weights, first: int, end: int) -> None:
    """Add to the dot products a run of senders that have the same receivers."""
    dots, leader = strip.dot[:], strip.sender[first]
    for at in range(int(strip.low[leader]) // LANES * LANES, int(strip.high[leader]), _CHUNK):
        a, b, c, d = load(dots, at), load(dots, at + 8), load(dots, at + 16), load(dots, at + 24)
        for k in range(np.uint64(first), np.uint64(end)):
            u, row = splat(strip.sent[k]), strip.row[strip.sender[k]] + at
            a, b = a + u * load(weights, row), b + u * load(weights, row + 8)
            c, d = c + u * load(weights, row + 16), d + u * load(weights, row + 24)
        store(dots, at, a)
        store(dots, at + 8, b)
        store(dots, at + 16, c)
        store(dots, at + 24, d)


@inner
def learn_strip(disc: Record, strip: Record, weights: Weights, receivers: Record, rate: float) -> None:
    """Equation 5, with the senders last matched."""
    rates, first, end = strip.work[:], 0, 0
    rates[: disc.units + LANES] = 0
    for receiver in receivers.active[: receivers.count]:
        rates[strip.rank[receiver]] = rate * receivers.u[receiver]
    for at in range(0, disc.units, LANES):
        if at_most(load(rates, at), splat(0)) != 2**LANES - 1:
            while first < strip.senders and strip.high[strip.sender[first]] <= at:
                first += 1
            while end < strip.senders and strip.low[strip.sender[end]] < at + LANES:
                end += 1
            _learn_block(strip, weights, first, end, at, load(rates, at))
            if least(load(strip.scale[:], at)) < _FOLD:
                _fold(disc, strip, weights, at)


@inner
def _learn_block(strip: Record, weights: Weights, first: int, end: int, at: int, rates: Vector) -> None:
    scales, norms, zero, kept = strip.scale[:], strip.norm[:], splat(0), splat(1) - rates
    scale = load(scales, at) * kept
    gain, energy = rates / scale, zero
    for k in range(np.uint64(first), np.uint64(end)):
        sender, u = strip.sender[k], splat(strip.sent[k])
        low, high, index = int(strip.low[sender]), int(strip.high[sender]), strip.row[sender] + at
        if low > at or high < at + LANES:  # nothing for the lanes outside the strip
            u = smaller(u, larger(smaller(count_from(at - low + 1), zero - count_from(at - high)), zero))
        store(weights, index, load(weights, index) + gain * u)
        energy = energy + u * u
    store(scales, at, scale)
    norm = (
        kept * (kept * load(norms, at) + splat(2) * rates * load(strip.dot[:], at)) + rates * rates * energy
    )
    store(norms, at, larger(norm, splat(_NEGLIGIBLE)))


@inner
def _fold(disc: Record, strip: Record, weights: Weights, at: int) -> None:
    scale = load(strip.scale[:], at)
    for row in strip.row[strip.low[at] : strip.high[min(at + LANES, disc.units) - 1]]:
        store(weights, row + at, larger(scale * load(weights, row + at) - splat(_NEGLIGIBLE), splat(0)))
    store(strip.scale[:], at, splat(1))
