"""Surprise, forecast skill and lasting changes of dynamics, from the forecast's errors."""

import numpy as np

from ..models.base import MAX_CHANNELS, Reading
from ..models.jit import inner
from ..models.layout import Layout, Record, counter, real

_FLOOR = 1e-3

DETECTOR = Layout(
    seen=counter(),
    calm=counter(),  # readings since the last change
    previous=real(MAX_CHANNELS),
    usual=real(),
    recent=real(),
    naive=real(),
)


@inner
def assess(detector: Record, reading: Reading, forecast: Reading) -> tuple[float, float]:
    """The surprise of a scaled reading, and the size of the change that it reveals, or 0."""
    error = naive = 0.0
    present = 0
    for k in range(len(reading)):
        if not np.isnan(reading[k]):
            error += abs(reading[k] - forecast[k])
            naive += abs(reading[k] - detector.previous[k])
            detector.previous[k] = reading[k]
            present += 1
    if present == 0:
        return 0.0, 0.0
    error, naive = error / present + _FLOOR, naive / present + _FLOOR
    surprise = error / detector.usual if detector.usual > 0 else 0.0
    detector.seen += 1
    detector.calm += 1
    rate = 1 / min(detector.seen, 1000)
    detector.usual += rate * (error - detector.usual)
    detector.naive += rate * (naive - detector.naive)
    detector.recent += (min(surprise, 8.0) - detector.recent) / 50
    if detector.calm > 2000 and detector.recent > 4:
        detector.calm = 0
        return surprise, detector.recent
    return surprise, 0.0


@inner
def skill(detector: Record) -> float:
    return 1 - detector.usual / detector.naive if detector.seen > 1 else np.nan
