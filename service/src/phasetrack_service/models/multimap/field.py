"""The neural field, whose lateral competition leaves one bump of activity. The paper omits its equation.

With input x and fatigue z, a step is

    u ← clip(g·[G ∗ (x + a·u) − κ·z] − h, 0, 1),  where h = Σu − M for the new u
    z ← z + ε·(u − z)
"""

import numpy as np

from ..gaussian import gaussian_taps
from ..jit import inner
from ..layout import Layout, Record, fixed, real
from ..simd import LANES, Vector, larger, load, smaller, splat, store, total
from .disc import ACTIVITY, MAX_STRIDE, grid, list_active

_RADIUS = LANES  # of the blur G
_PADDED = MAX_STRIDE + _RADIUS
_OUTSIDE = 1000  # below any inhibition

FIELD = Layout(
    x=grid(),
    fatigue=grid(),  # z
    potential=grid(),
    drive=real((MAX_STRIDE + 2 * _RADIUS) * LANES, np.float32),  # x + a·u in a few columns, between zeros
    half_blurred=real(MAX_STRIDE * _PADDED, np.float32),  # that blurred vertically, its rows between zeros
    activity=ACTIVITY,
    inhibition=real(),  # h
    mass=fixed(np.float64),  # M
    taps=fixed(np.float32, _RADIUS + 1),
    recurrence=fixed(np.float32),  # a
    gain=fixed(np.float32),  # g
    weariness=fixed(np.float32),  # κ
)


def start_field(
    field: Record, *, blur: float, recurrence: float, gain: float, mass: float, weariness: float
) -> None:
    field.taps = gaussian_taps(blur, _RADIUS)
    field.recurrence, field.gain, field.mass, field.weariness = recurrence, gain, mass, weariness


@inner
def relax(disc: Record, field: Record) -> None:
    """One step of the activity, given `field.x`."""
    _excite(disc, field)
    field.inhibition = _inhibit(disc, field)
    list_active(disc, field.activity)


@inner
def tire(disc: Record, field: Record, rate: float) -> None:
    fatigue, u = field.fatigue[:], field.activity.u[:]
    for at in range(0, disc.cells, LANES):
        z = load(fatigue, at)
        store(fatigue, at, z + splat(rate) * (larger(load(u, at), splat(1e-9)) - z))  # never denormal


@inner
def _excite(disc: Record, field: Record) -> None:
    x, u, inside, fatigue = field.x[:], field.activity.u[:], disc.inside[:], field.fatigue[:]
    drive, half, potential = field.drive[:], field.half_blurred[:], field.potential[:]
    recurrence, gain, weariness = splat(field.recurrence), splat(field.gain), splat(field.weariness)
    side, stride, k = disc.side, disc.stride, field.taps
    taps = k[0], k[1], k[2], k[3], k[4], k[5], k[6], k[7], k[8]  # a tuple stays in registers

    def blur(values: Vector, at: int, step: int) -> Vector:
        blurred = splat(taps[0]) * load(values, at)
        for distance in range(1, _RADIUS + 1):
            pair = load(values, at - distance * step) + load(values, at + distance * step)
            blurred = blurred + splat(taps[distance]) * pair
        return blurred

    for column in range(0, stride, LANES):
        for row in range(side):
            at = row * stride + column
            store(drive, (_RADIUS + row) * LANES, (load(x, at) + recurrence * load(u, at)) * load(inside, at))
        for row in range(side):
            store(half, _RADIUS + row * _PADDED + column, blur(drive, (_RADIUS + row) * LANES, LANES))
    for column in range(0, stride, LANES):
        for row in range(side):
            at = row * stride + column
            level = gain * (blur(half, _RADIUS + row * _PADDED + column, 1) - weariness * load(fatigue, at))
            store(potential, at, level - splat(_OUTSIDE) * (splat(1) - load(inside, at)))


@inner
def _inhibit(disc: Record, field: Record) -> float:
    """Set the activity and return its inhibition, found by Newton's method within a bracket."""
    low, high = -field.mass, float(_OUTSIDE)
    inhibition = min(max(float(field.inhibition), low), high)
    for _ in range(40):
        mass, rising = _activate(disc, field, inhibition)
        excess = mass - field.mass - inhibition
        if abs(excess) < 0.002:
            break
        low, high = (inhibition, high) if excess > 0 else (low, inhibition)
        inhibition += min(max(excess / (rising + 1), -1.0), 1.0)
        if not low < inhibition < high:
            inhibition = (low + high) / 2
    return inhibition


@inner
def _activate(disc: Record, field: Record, inhibition: float) -> tuple[float, float]:
    """Set the activity under an inhibition. Return its sum, and how many units are between 0 and 1."""
    potential, activity, zero, one = field.potential[:], field.activity.u[:], splat(0), splat(1)
    mass = rising = zero
    for at in range(0, disc.cells, LANES):
        u = smaller(larger(load(potential, at) - splat(inhibition), zero), one)
        store(activity, at, u)
        mass = mass + u
        rising = rising + smaller(u * (one - u) * splat(1e9), one)
    return total(mass), total(rising)
