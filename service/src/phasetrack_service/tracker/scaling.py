"""Readings in any unit, brought to about [0, 1] for the models that want them so."""

import math

import numpy as np

from ..models.base import Reading
from ..models.envelope import ENVELOPES, contain, widen
from ..models.jit import inner
from ..models.layout import Layout, Record, fixed

SCALE = Layout(
    ranges=ENVELOPES,
    declared=fixed(np.bool_),  # the user gave the range
    raw=fixed(np.bool_),  # the model takes readings as they come
)


def start_scale(scale: Record, value_range: tuple[float, float] | None, raw: bool) -> None:
    scale.raw = raw
    if value_range:
        scale.declared = True
        scale.ranges.low, scale.ranges.high = value_range


@inner
def to_model(scale: Record, reading: Reading, learn: bool, scaled: Reading) -> None:
    """Learn the range from a reading, and scale the reading. A wild one is held within [-1, 2]."""
    ranges = scale.ranges
    for k in range(len(reading)):
        value = scaled[k] = reading[k]
        if math.isnan(value):
            continue
        if learn and not scale.declared:
            widen(ranges, k, value)
        if not scale.raw:
            span = ranges.high[k] - ranges.low[k]
            scaled[k] = (contain(ranges, k, value) - ranges.low[k]) / span if span > 0 else 0.0


@inner
def to_stream(scale: Record, channel: int, scaled: float) -> float:
    low, high = scale.ranges.low[channel], scale.ranges.high[channel]
    return scaled if scale.raw else float(low + scaled * (high - low))
