"""The next reading: this one, plus a weighted sum of what the map expects and of earlier steps."""

import math
from typing import TypeAlias

from ..envelope import clamp, toward
from ..jit import inner
from ..layout import Record
from .rows import Row, f32
from .state import KEPT, TERMS

Lags: TypeAlias = tuple[int, int]
"""One lap, and the multiple of it that matches best: a week, for a load curve."""

_RATE = 0.04


@inner
def reset_gains(channel: Record) -> None:
    """Start by trusting the map."""
    for i in range(TERMS):
        channel.gains[i] = channel.terms[i] = 0
    channel.gains[0], channel.gains[1] = 0.3, 0.8
    channel.echoes[0] = channel.echoes[1] = 0.2


@inner
def learn_gains(channel: Record, value: float) -> None:
    """Normalised least mean squares. The error is clipped, so the forecast tends to the median."""
    energy, error = f32(0), value - channel.forecast
    for i in range(TERMS):
        energy += channel.terms[i] * channel.terms[i]
    channel.energy = toward(channel.energy, float(energy), 0.02)
    channel.error = toward(channel.error, abs(error), 0.02)
    if abs(error) > 1e-6 * channel.span:
        moderate = clamp(error, -channel.error, channel.error)
        step = f32(_RATE * moderate / (0.5 * (channel.energy + energy) + 1e-12))
        for i in range(TERMS):
            channel.gains[i] += step * channel.terms[i]


@inner
def predict(channel: Record, trace: Row, typical: tuple[float, float, float], lags: Lags) -> float:
    """`typical` is the map's value for the last reading, this one and the next. A lag of 0 is left out."""
    terms, (last, this, coming), (lap, week) = channel.terms, typical, lags
    terms[0], terms[1], terms[2] = this - trace[0], coming - this, this - last
    terms[3], terms[4] = trace[0] - trace[1], trace[1] - trace[2]
    terms[5], terms[6], terms[7] = _then(trace, lap)
    terms[8], terms[9], terms[10] = _then(trace, week)
    terms[11] = _then(trace, 2 * week if 2 * week < KEPT - 1 else 0)[0]
    forecast = trace[0]
    for i in range(TERMS):
        forecast += channel.gains[i] * terms[i]
    return float(forecast)


@inner
def _then(trace: Row, lag: int) -> tuple[float, float, float]:
    """`lag` readings ago: the step that followed, the step before it, and the level against the present."""
    ahead, level, behind = trace[max(lag - 1, 0)], trace[lag], trace[lag + (lag > 0)]
    return ahead - level, level - behind, level - trace[0]


@inner
def _echoed(channel: Record, trace: Row, typical: float, lags: Lags, ahead: int) -> float:
    """A blend of the template and of the readings a lap and a week before."""
    lap, week = trace[max(lags[0] - ahead, 0)], trace[max(max(lags[1], lags[0]) - ahead, 0)]
    return float(typical + channel.echoes[0] * (lap - typical) + channel.echoes[1] * (week - typical))


@inner
def learn_echoes(channel: Record, trace: Row, this: float, lags: Lags) -> None:
    """Step the blend's shares by the signs of its error. They stay shares, so coasting is stable."""
    error, echoes = trace[0] - _echoed(channel, trace, this, lags, 0), channel.echoes
    lap, week = trace[lags[0]] - this, trace[max(lags[1], lags[0])] - this
    step = math.copysign(0.012, error) / (abs(lap) + abs(week) + 1e-12)
    lap, week = clamp(echoes[0] + step * lap, 0.0, 1.0), clamp(echoes[1] + step * week, 0.0, 1.0)
    excess = max(lap + week, 1.0)
    echoes[0], echoes[1] = lap / excess, week / excess


@inner
def coast(channel: Record, trace: Row, this: float, coming: float, lags: Lags, carry: float) -> float:
    """The forecast that follows a missing reading. The gains, fed their own output, would not be stable."""
    for i in range(TERMS):
        channel.terms[i] = 0
    residue = trace[0] - _echoed(channel, trace, this, lags, 0)
    return _echoed(channel, trace, coming, lags, 1) + toward(residue, 0.0, 1 - carry)
