"""Input, delay and associative maps with neural fields: Khouzam and Frezza-Buet (2011)."""

from ..base import Model, Parameters
from . import state
from .step import step


def _cost(parameters: Parameters) -> float:
    widths = parameters["width_a"] + parameters["width_i"] + parameters["width_d"]
    return 1e-9 * parameters["relaxation"] * parameters["radius"] * (15 * parameters["radius"] + 15 * widths)


MODEL = Model(
    name="multimap",
    parameters=state.PARAMETERS,
    state=state.STATE,
    dimensions=2,
    max_channels=1,
    size=state.size,
    cost=_cost,
    start=state.start,
    step=step,
    view=state.view,
)
