"""A hidden Markov model whose dynamics may switch at given steps."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from phasetrack.errors import InvalidInputError, LimitError

MAX_STATES = 1024
MAX_MAGNITUDE = 1e100
"""Of a mean or a deviation, so that no draw overflows."""

Floats: TypeAlias = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Regime:
    """The dynamics from one step until the next switch.

    A state picks a symbol, which gives its mean plus Gaussian and uniform noise.
    """

    first_step: int
    start: Floats
    transitions: Floats
    labels: NDArray[np.int64]
    """What each state is reported as."""
    emissions: Floats | None
    """Each state's probability of each symbol. If None, state i always picks symbol i."""
    means: Floats
    deviations: Floats
    half_widths: Floats


@dataclass(frozen=True, eq=False)
class Hmm:
    """Made by `parse` or `Hmm.from_matrices`, and sampled by a `Generator`."""

    regimes: tuple[Regime, ...]

    @classmethod
    def from_matrices(
        cls,
        transitions: ArrayLike,
        means: ArrayLike,
        deviations: ArrayLike | None = None,
        start: ArrayLike | None = None,
        emissions: ArrayLike | None = None,
    ) -> "Hmm":
        """The HMM that goes from state i to state j with probability `transitions[i][j]`.

        State i gives `means[i]`, plus Gaussian noise if there are `deviations`. With an `emissions`
        matrix it gives `means[k]` with probability `emissions[i][k]` instead. The first state is drawn
        from the probabilities `start`, or else is state 0.
        """
        levels = _numbers("means", means, None)
        symbols, states = len(levels), len(levels)
        if emissions is not None:
            emissions = _probabilities("emissions", emissions, None, symbols)
            states = len(emissions)
        noise = np.zeros(symbols) if deviations is None else _numbers("deviations", deviations, symbols)
        if (noise < 0).any():
            raise InvalidInputError("deviations must not be negative")
        regime = Regime(
            first_step=0,
            start=np.eye(1, states)[0] if start is None else _probabilities("start", start, states),
            transitions=_probabilities("transitions", transitions, states, states),
            labels=np.arange(states),
            emissions=emissions,
            means=levels,
            deviations=noise,
            half_widths=np.zeros(symbols),
        )
        return cls((regime,))


def _numbers(name: str, given: ArrayLike, *shape: int | None) -> Floats:
    """A checked copy of an array. None in `shape` stands for any length."""
    try:
        array = np.asarray(given)
    except (TypeError, ValueError):
        raise InvalidInputError(f"{name} must be numbers, in rows of equal length") from None
    if array.dtype.kind not in "biuf" or array.size == 0:
        raise InvalidInputError(f"{name} must be numbers, and at least one")
    if max(array.shape, default=0) > MAX_STATES:
        raise LimitError(f"{name} has shape {array.shape}; the most states or symbols is {MAX_STATES}")
    if array.ndim != len(shape) or any(n not in (None, m) for n, m in zip(shape, array.shape, strict=True)):
        wanted = " x ".join(str(n or "n") for n in shape)
        raise InvalidInputError(f"{name} must have shape {wanted}, not {array.shape}")
    numbers = np.array(array, np.float64, order="C")
    if not (np.abs(numbers) <= MAX_MAGNITUDE).all():
        raise InvalidInputError(f"{name} must be finite, and within ±{MAX_MAGNITUDE:g}")
    return numbers


def _probabilities(name: str, given: ArrayLike, *shape: int | None) -> Floats:
    array = _numbers(name, given, *shape)
    if (array < 0).any():
        raise InvalidInputError(f"{name} must not be negative")
    for row, total in enumerate(np.atleast_2d(array).sum(axis=1)):
        if abs(total - 1) > 1e-6:
            where = f"row {row} of {name}" if array.ndim == 2 else name
            raise InvalidInputError(f"{where} must sum to 1, not {total:.7g}")
    return array
