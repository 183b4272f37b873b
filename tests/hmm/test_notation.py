import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from phasetrack.errors import InvalidInputError, LimitError
from phasetrack_service.hmm import EXPERIMENTS, Generator, parse


def sample(text, n=100_000):
    return Generator(parse(text), seed=1).take(n)


def test_a_cycle_visits_its_states_in_order():
    values, states = sample("AABFC [-2.5]", 8)
    assert values.tolist() == [0, 0, 0.2, 1, 0.4, -2.5, 0, 0]
    assert states.tolist() == [0, 1, 2, 3, 4, 5, 0, 1]


def test_noise_reaches_only_the_marked_states():
    values, states = sample("A(BC)~0.05E+-0.1*")
    a, b, c, e, star = (values[states == state] for state in range(5))
    assert not a.any()
    assert [b.mean(), b.std(), c.mean(), c.std()] == pytest.approx([0.2, 0.05, 0.4, 0.05], abs=0.002)
    assert [e.min(), e.max(), e.std()] == pytest.approx([0.7, 0.9, 0.1 / 3**0.5], abs=0.002)
    assert [star.min(), star.max(), star.mean()] == pytest.approx([0, 1, 0.5], abs=0.01)


def test_two_cycles_are_left_with_p_and_q_for_any_state_of_the_other():
    _, states = sample("AB |0.2,0.3| DEF")
    counts = np.zeros((5, 5))
    np.add.at(counts, (states[:-1], states[1:]), 1)
    expected = [
        [0, 0.8, *[0.2 / 3] * 3],
        [0.8, 0, *[0.2 / 3] * 3],
        [0.15, 0.15, 0, 0.7, 0],
        [0.15, 0.15, 0, 0, 0.7],
        [0.15, 0.15, 0.7, 0, 0],
    ]
    np.testing.assert_allclose(counts / counts.sum(1, keepdims=True), expected, atol=0.015)


def test_the_noise_state_is_unlabelled():
    _, states = sample("interrupted")
    assert set(states) == set(range(-1, 10))
    assert np.mean(states == -1) == pytest.approx(0.03 / 0.13, abs=0.02)


def test_a_switch_starts_new_states_at_its_step():
    values, states = sample("AB @3 EF @4 C", 6)
    assert values.tolist() == [0, 0.2, 0, 0.8, 0.4, 0.4]
    assert states.tolist() == [0, 1, 0, 2, 4, 4]


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_a_name_stands_for_its_notation(name):
    np.testing.assert_array_equal(sample(name), sample(EXPERIMENTS[name].notation))


@pytest.mark.parametrize(
    ("text", "position", "problem"),
    [
        ("", 1, "expected a state"),
        ("noisey", 1, "ambiguous, long"),
        ("ABG", 3, "expected a state"),
        ("A(BC", 5, r"expected '\)'"),
        ("A()", 3, "expected a state"),
        ("AB~", 4, "size of the Gaussian noise"),
        ("AB~-1", 4, "size of the Gaussian noise"),
        ("(A~1B)~2", 7, "already has Gaussian noise"),
        ("AB |1.5,0| C", 5, "probability p"),
        ("AB |0.5| C", 8, "expected ','"),
        ("AB @5 C @5 D", 10, "later than 5"),
        ("AB @1.5 C", 5, "whole number"),
    ],
)
def test_a_mistake_is_reported_with_its_position(text, position, problem):
    with pytest.raises(InvalidInputError, match=f"position {position} .*{problem}"):
        parse(text)


@pytest.mark.parametrize("text", ["A" * 1025, "(" * 5000, " " * 30_000, "A" + "(" * 17 + "A" + ")" * 17])
def test_oversized_notation_is_refused(text):
    with pytest.raises(LimitError):
        parse(text)


TOKENS = [*"ABF*()[]~|,@ .-05٣\0\ud800", "+-", "0.1", "|0.5,1|", "9" * 18, "9" * 400]


@settings(max_examples=500, deadline=None, derandomize=True)
@given(
    st.lists(st.sampled_from(TOKENS), max_size=8).map(lambda tokens: "".join(["A", *tokens]))
    | st.text()
    | st.binary()
    | st.none()
)
def test_any_input_gives_finite_values_or_a_clear_error(text):
    try:
        values, _ = sample(text, 20)
    except (InvalidInputError, LimitError) as error:
        assert str(error).encode()
    else:
        assert np.isfinite(values).all()
