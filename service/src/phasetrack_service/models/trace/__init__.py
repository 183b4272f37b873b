"""`trace`, the default model. docs/trace.md explains it."""

import numpy as np

from ..base import MAX_CHANNELS, Model, Weights
from ..layout import Record
from .state import CHANNEL, STATE
from .step import step
from .stopwatch import STAGES
from .units import SETTLED


def _start(state: Record, weights: Weights, parameters: object, channels: int, seed: int) -> None:
    """Nothing is drawn at random, so the seed has no effect."""
    state.channels = channels


def _view(state: Record, weights: Weights) -> dict[str, Weights]:
    """The first channel's value in each unit: around the ring, or by stage and then by level."""
    channel = weights.view(CHANNEL.dtype)[0]
    origin, unit = state.origin[0], state.unit[0]
    if state.ring.cells:
        return {"input": origin + unit * channel.template[: state.ring.cells]}
    stage = np.minimum(state.levels.stage, STAGES)
    order = np.lexsort((channel.level, stage))
    order = order[state.levels.visits[order] >= SETTLED]
    return {"input": origin + unit * channel.level[order], "stage": stage[order]}


MODEL = Model(
    name="trace",
    parameters={},
    state=STATE,
    dimensions=1,
    max_channels=MAX_CHANNELS,
    size=lambda parameters, channels: channels * CHANNEL.dtype.itemsize // 4,
    cost=lambda parameters: 4e-7,
    start=_start,
    step=step,
    view=_view,
    raw=True,
    ordered=False,
)
