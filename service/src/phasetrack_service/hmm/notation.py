"""The ASCII form of the papers' notation.

hmm    = regime {"@" step regime}
regime = cycle ["|" p "," q "|" cycle]
cycle  = item {item}
item   = ("A" to "F" | "*" | "[" value "]" | "(" cycle ")") {"~" deviation | "+-" half-width}
"""

import re
from dataclasses import dataclass

import numpy as np

from phasetrack.errors import InvalidInputError, LimitError

from .experiments import EXPERIMENTS
from .model import MAX_STATES, Hmm, Regime

MAX_LENGTH = 20_000
MAX_DEPTH = 16

_LETTERS = {"A": 0.0, "B": 0.2, "C": 0.4, "D": 0.6, "E": 0.8, "F": 1.0}
_NOISES = {"~": ("deviation", "Gaussian"), "+-": ("half_width", "uniform")}
_NUMBER = re.compile(r"-?(?:[0-9]{1,18}(?:\.[0-9]+)?|\.[0-9]+)(?![0-9.])")  # no exponent: E is a state
_SPACE = re.compile(r"\s*")


@dataclass
class _State:
    mean: float
    deviation: float = 0
    half_width: float = 0
    star: bool = False


def parse(text: str) -> Hmm:
    """The HMM for a notation such as `AB(CD)~0.05 |0.03,0.1| *`, or for an experiment's name."""
    if not isinstance(text, str):
        raise InvalidInputError(f"an HMM's notation must be text, not {type(text).__name__}")
    if len(text) > MAX_LENGTH:
        raise LimitError(f"an HMM's notation may have {MAX_LENGTH} characters, not {len(text)}")
    if experiment := EXPERIMENTS.get(text.strip()):
        text = experiment.notation
    return _Parser(text).hmm()


class _Parser:
    def __init__(self, text: str) -> None:
        self._text = text
        self._at = 0
        self._states = 0
        self._move(0)

    def hmm(self) -> Hmm:
        regimes = [self._regime(0)]
        while self._accept("@"):
            regimes.append(self._regime(self._step_after(regimes[-1].first_step)))
        if self._at < len(self._text):
            raise self._expected("a state, '@' or the end")
        return Hmm(tuple(regimes))

    def _step_after(self, earlier: int) -> int:
        at = self._at
        step = self._number(f"a whole step later than {earlier}", earlier + 1)
        if not step.is_integer():
            raise self._mistake("a step must be a whole number", at)
        return int(step)

    def _regime(self, first_step: int) -> Regime:
        first_label, cycles, leaving = self._states, [self._cycle(0)], [0.0]
        if self._accept("|"):
            leaving = [self._probability("p", ","), self._probability("q", "|")]
            cycles.append(self._cycle(0))
        return _regime_of(cycles, leaving, first_step, first_label)

    def _probability(self, name: str, closer: str) -> float:
        probability = self._number(f"the probability {name} of |p,q|, from 0 to 1", 0, 1)
        self._require(closer)
        return probability

    def _cycle(self, depth: int) -> list[_State]:
        states = self._item(depth)
        while self._text.startswith((*_LETTERS, "*", "[", "("), self._at):
            states += self._item(depth)
        return states

    def _item(self, depth: int) -> list[_State]:
        if depth > MAX_DEPTH:
            raise LimitError(f"an HMM's brackets may nest {MAX_DEPTH} deep")
        if self._accept("("):
            states = self._cycle(depth + 1)
            self._require(")")
        else:
            states = [self._state()]
        while self._noise(states):
            pass
        return states

    def _state(self) -> _State:
        self._states += 1
        if self._states > MAX_STATES:
            raise LimitError(f"an HMM may have {MAX_STATES} states")
        if self._accept("*"):
            return _State(0.5, half_width=0.5, star=True)
        if self._accept("["):
            value = self._number("a value")
            self._require("]")
            return _State(value)
        for letter, value in _LETTERS.items():
            if self._accept(letter):
                return _State(value)
        names = f" or an experiment ({', '.join(EXPERIMENTS)})" if self._at == 0 else ""
        raise self._expected(f"a state (A to F, * or [value]){names}")

    def _noise(self, states: list[_State]) -> bool:
        at = self._at
        for sign, (field, kind) in _NOISES.items():
            if self._accept(sign):
                if any(getattr(state, field) for state in states):
                    raise self._mistake(f"a state already has {kind} noise", at)
                size = self._number(f"the size of the {kind} noise, 0 or more", 0)
                for state in states:
                    setattr(state, field, size)
                return True
        return False

    def _number(self, what: str, low: float = -np.inf, high: float = np.inf) -> float:
        found = _NUMBER.match(self._text, self._at)
        if not found or not low <= float(found[0]) <= high:
            raise self._expected(what)
        self._move(len(found[0]))
        return float(found[0])

    def _move(self, characters: int) -> None:
        self._at += characters
        if space := _SPACE.match(self._text, self._at):
            self._at = space.end()

    def _accept(self, token: str) -> bool:
        if found := self._text.startswith(token, self._at):
            self._move(len(token))
        return found

    def _require(self, token: str) -> None:
        if not self._accept(token):
            raise self._expected(f"'{token}'")

    def _expected(self, what: str) -> InvalidInputError:
        return self._mistake(f"expected {what}", self._at)

    def _mistake(self, problem: str, at: int) -> InvalidInputError:
        found = repr(self._text[at : at + 12]) if at < len(self._text) else "the end"
        return InvalidInputError(f"HMM notation, position {at + 1} (at {found}): {problem}")


def _regime_of(cycles: list[list[_State]], leaving: list[float], first_step: int, first_label: int) -> Regime:
    """One cycle, or two that are each left with a probability for any state of the other."""
    states = [state for cycle in cycles for state in cycle]
    transitions, labels = np.zeros((len(states), len(states))), first_label + np.arange(len(states))
    members = np.split(np.arange(len(states)), [len(cycles[0])])
    for cycle, leave, own, other in zip(cycles, leaving, members, members[::-1], strict=False):
        transitions[own, np.roll(own, -1)] = 1 - leave
        if len(other):
            transitions[np.ix_(own, other)] = leave / len(other)
            if len(cycle) == 1 and cycle[0].star:  # the noise state of section 3.5, left out of χ
                labels[own] = -1
    return Regime(
        first_step=first_step,
        start=np.eye(1, len(states))[0],
        transitions=transitions,
        labels=labels,
        emissions=None,
        means=np.array([state.mean for state in states], np.float64),
        deviations=np.array([state.deviation for state in states], np.float64),
        half_widths=np.array([state.half_width for state in states], np.float64),
    )
