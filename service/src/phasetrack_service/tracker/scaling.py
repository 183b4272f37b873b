"""Readings in any unit, brought to about [0, 1]."""

import numpy as np

from ..models.base import MAX_CHANNELS, Reading
from ..models.jit import inner
from ..models.layout import Layout, Record, counter, fixed, real

SCALE = Layout(
    declared=fixed(np.bool_),
    seen=counter(MAX_CHANNELS),
    low=real(MAX_CHANNELS),
    high=real(MAX_CHANNELS),
)


def start_scale(scale: Record, value_range: tuple[float, float] | None) -> None:
    if value_range:
        scale.declared = True
        scale.low, scale.high = value_range


@inner
def to_model(scale: Record, reading: Reading, learn: bool, scaled: Reading) -> None:
    for k in range(len(reading)):
        value = reading[k]
        if learn and not np.isnan(value):
            if not scale.declared:
                scale.low[k] = min(scale.low[k], value) if scale.seen[k] else value
                scale.high[k] = max(scale.high[k], value) if scale.seen[k] else value
            scale.seen[k] += 1
        span = scale.high[k] - scale.low[k]
        scaled[k] = (value - scale.low[k]) / span if span > 0 else value * 0.0
        if abs(scaled[k] - 0.5) > 1.5:
            scaled[k] = 2.0 if scaled[k] > 0 else -1.0


@inner
def to_stream(scale: Record, channel: int, scaled: float) -> float:
    return float(scale.low[channel] + scaled * (scale.high[channel] - scale.low[channel]))
