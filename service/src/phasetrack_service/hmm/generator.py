"""Sampling of an HMM."""

from numbers import Integral

import numpy as np
from numpy.typing import NDArray

from phasetrack.errors import InvalidInputError, LimitError

from ..models.jit import inner, kernel
from .model import Floats, Hmm, Regime

MAX_TAKE = 100_000_000

_CHUNK = 16_384  # keeps the intermediate arrays in cache


class Generator:
    """An endless stream from an HMM. The seed fixes it, however it is cut into calls of `take`."""

    def __init__(self, hmm: Hmm, seed: int = 0) -> None:
        if not isinstance(hmm, Hmm):
            raise InvalidInputError(f"expected an Hmm, as `parse` returns, not {type(hmm).__name__}")
        # A source for each kind of draw, so that the order of draws does not depend on the cuts.
        self._sources = np.random.default_rng(_whole("seed", seed)).spawn(4)
        self._step = 0
        self._upcoming = list(reversed(hmm.regimes))
        self._chain = _Chain(self._upcoming.pop(), self._sources)

    def take(self, n: int) -> tuple[Floats, NDArray[np.int64]]:
        """The next `n` values and their hidden states. The noise state that χ leaves out is -1."""
        n = _whole("the number of steps", n)
        if n > MAX_TAKE:
            raise LimitError(f"take at most {MAX_TAKE:,} steps at a time")
        values, states, done = np.empty(n), np.empty(n, np.int64), 0
        while done < n:
            if self._upcoming and self._upcoming[-1].first_step == self._step:
                self._chain = _Chain(self._upcoming.pop(), self._sources)
            count = min(n - done, _CHUNK)
            if self._upcoming:
                count = min(count, self._upcoming[-1].first_step - self._step)
            values[done : done + count], states[done : done + count] = self._chain.sample(count)
            done += count
            self._step += count
        return values, states


class _Chain:
    """One regime under way."""

    def __init__(self, regime: Regime, sources: list[np.random.Generator]) -> None:
        self._regime = regime
        self._moves, self._symbols, self._gaussian, self._uniform = sources
        # The start is one more row, of a state that comes before the first.
        rows = np.vstack([regime.transitions, regime.start])
        self._transitions, self._likeliest = _cumulative(rows), rows.argmax(axis=1)
        self._emissions = None if regime.emissions is None else _cumulative(regime.emissions)
        self._state = len(regime.start)

    def sample(self, n: int) -> tuple[Floats, NDArray[np.int64]]:
        regime = self._regime
        states = symbols = np.empty(n, np.int64)
        _walk(self._transitions, self._likeliest, self._state, self._moves.random(n), states)
        self._state = int(states[-1])
        if self._emissions is not None:
            symbols = np.empty(n, np.int64)
            _emit(self._emissions, states, self._symbols.random(n), symbols)
        values = regime.means[symbols]
        if regime.deviations.any():
            values += regime.deviations[symbols] * self._gaussian.standard_normal(n)
        if regime.half_widths.any():
            values += regime.half_widths[symbols] * (2 * self._uniform.random(n) - 1)
        return values, regime.labels[states]


def _whole(name: str, number: int) -> int:
    if not isinstance(number, Integral) or number < 0:
        raise InvalidInputError(f"{name} must be a whole number, 0 or more")
    return int(number)


def _cumulative(rows: Floats) -> Floats:
    """Edges from 0 to exactly 1: a draw in [edges[j], edges[j + 1]) picks outcome j."""
    edges = np.zeros((len(rows), rows.shape[1] + 1))
    np.cumsum(rows, axis=1, out=edges[:, 1:])
    return edges / edges[:, -1:]


@inner
def _pick(edges: Floats, draw: float) -> int:
    low, high = 0, len(edges) - 1
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if edges[middle] <= draw else (low, middle)
    return low


@kernel
def _walk(
    edges: Floats, likeliest: NDArray[np.intp], state: int, draws: Floats, states: NDArray[np.int64]
) -> None:
    for t, draw in enumerate(draws):
        guess = likeliest[state]
        state = guess if edges[state, guess] <= draw < edges[state, guess + 1] else _pick(edges[state], draw)
        states[t] = state


@kernel
def _emit(edges: Floats, states: NDArray[np.int64], draws: Floats, symbols: NDArray[np.int64]) -> None:
    for t, draw in enumerate(draws):
        symbols[t] = _pick(edges[states[t]], draw)
