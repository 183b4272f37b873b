"""Input, delay and associative maps with neural fields: Khouzam and Frezza-Buet (2011)."""

from ..base import Model, Parameters
from . import state
from .step import step


def _cost(parameters: Parameters) -> float:
    """With other constants than the paper's, the bumps may spread until every unit is active."""
    radius, widths = parameters["radius"], sum(parameters[f"width_{strip}"] for strip in "aid")
    usual = all(parameters[name] == constant.default for name, constant in state.CONSTANTS.items())
    work = 27 * (radius + widths) if usual else 1.5 * radius * radius * widths
    return 1e-9 * parameters["relaxation"] * radius * work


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
