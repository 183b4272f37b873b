"""The 1-D recurrent self-organising map: algorithm 1 of Fix and Frezza-Buet (2019)."""

from ..base import Model, Parameters
from . import state
from .step import step


def _cost(parameters: Parameters) -> float:
    """A blur wider than the paper's, in units, rules out fewer blocks and costs more for each."""
    width = parameters["blur"] * parameters["units"] / 6.25
    return 1e-7 + 4e-10 * parameters["units"] * (1 if width <= 1 else 8 * width)


MODEL = Model(
    name="recsom",
    parameters=state.PARAMETERS,
    state=state.STATE,
    dimensions=1,
    max_channels=1,
    size=state.size,
    cost=_cost,
    start=state.start,
    step=step,
    view=state.view,
    sound=state.sound,
)
