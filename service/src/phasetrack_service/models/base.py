"""What a model is, to the tracker."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from phasetrack.limits import MAX_CHANNELS as MAX_CHANNELS

from .layout import Layout, Record, flag, integer, real

MAX_PHASES = 64

Weights: TypeAlias = NDArray[np.float32]
"""The part of a model's state whose size depends on its settings, as one flat array."""

Reading: TypeAlias = NDArray[np.float64]
"""One value for each channel. NaN is missing."""

Parameters: TypeAlias = Mapping[str, float]

VERDICT = Layout(
    position=real(2),
    slot=integer(-1, MAX_PHASES - 1),  # where the model keeps this phase; -1 if unknown
    born=flag(),  # on this step the slot came to hold a new phase, which gets a new id
    renewed=flag(),  # on this step the model gave up all of its phases
    confidence=real(),  # in [0, 1]
    forecast=real(MAX_CHANNELS),  # the next reading, in the units that the model was given
    # For the detector of changes. A model may leave these at 0.
    cycle=real(),  # the readings in a cycle of the stream
    locked=flag(),  # that cycle is all there is: no longer one can be at work unseen
    departure=real(),  # of the reading from what its phase expected, as a share of the range
)
"""What a model makes of one reading."""


@dataclass(frozen=True)
class Parameter:
    default: float
    low: float
    high: float
    whole: bool = False


@dataclass(frozen=True)
class Model:
    """Free functions over a model's state: one record and one array of weights."""

    name: str
    parameters: Mapping[str, Parameter]
    state: Layout
    dimensions: int
    """Of a position: 1 or 2."""
    max_channels: int

    size: Callable[[Parameters, int], int]
    """The number of weights, given the parameters and the number of channels."""

    cost: Callable[[Parameters], float]
    """Roughly the seconds that a step takes. The server slices and limits work by it."""

    start: Callable[[Record, Weights, Parameters, int, int], None]
    """`start(state, weights, parameters, channels, seed)` fills in zeroed memory."""

    step: Callable[[Record, Weights, Reading, bool, Record], None]
    """`step(state, weights, reading, learn, verdict)`, compiled with `jit.inner`, writes the verdict.

    On a missing reading the model coasts and learns nothing. With `learn` false it follows the stream
    but changes nothing that it has learned. The verdict arrives holding the previous step's.
    """

    view: Callable[[Record, Weights], dict[str, NDArray[np.float32]]]
    """The weights by name, for people. An array named `input` is in the units of the readings."""

    sound: Callable[[Record, Weights], bool] = lambda state, weights: True
    """Whether an imported state holds the invariants that its layout's bounds cannot express."""

    raw: bool = False
    """Whether it takes readings in the stream's units. If not, the tracker scales them to about [0, 1]."""

    ordered: bool = True
    """Whether positions lie along lines that χ can cut. If not, each position is a place of its own."""

    @property
    def cut_axes(self) -> int:
        """Along how many axes χ cuts."""
        return self.dimensions if self.ordered else 0
