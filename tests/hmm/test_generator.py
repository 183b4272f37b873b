import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from phasetrack.errors import InvalidInputError, LimitError
from phasetrack_service.hmm import Generator, Hmm, parse

WEATHER = [[0.7, 0.3], [0.4, 0.6]]  # stationary at 4/7 and 3/7
ACTIVITIES = [[0.1, 0.4, 0.5], [0.6, 0.3, 0.1]]
HMMS = [
    parse("(AB)~0.1C+-0.1 |0.2,0.3| * @40 AB @41 (DE)~0.2"),
    Hmm.from_matrices(WEATHER, [1, 2, 3], [0.1, 0, 0.2], [0.5, 0.5], ACTIVITIES),
]


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.sampled_from(HMMS), st.integers(0, 2**64), st.lists(st.integers(0, 50), max_size=8))
def test_the_stream_does_not_depend_on_how_it_is_cut(hmm, seed, sizes):
    generator, sizes = Generator(hmm, seed), [*sizes, 20_000]
    pieces = np.hstack([generator.take(size) for size in sizes])
    np.testing.assert_array_equal(pieces, Generator(hmm, seed).take(sum(sizes)))


def test_seeds_give_different_streams():
    assert not np.array_equal(Generator(HMMS[0], 0).take(50), Generator(HMMS[0], 1).take(50))


def test_gaussian_states_follow_their_matrices():
    values, states = Generator(Hmm.from_matrices(WEATHER, [10, 20], [1, 2], start=[0, 1])).take(100_000)
    assert states[0] == 1
    assert np.mean(states == 0) == pytest.approx(4 / 7, abs=0.01)
    assert np.mean(states[1:][states[:-1] == 0]) == pytest.approx(0.3, abs=0.01)
    assert [values[states == 1].mean(), values[states == 1].std()] == pytest.approx([20, 2], abs=0.05)


def test_discrete_states_follow_their_emission_matrix():
    values, states = Generator(Hmm.from_matrices(WEATHER, [5, 6, 7], emissions=ACTIVITIES)).take(100_000)
    shares = [[np.mean(values[states == state] == symbol) for symbol in (5, 6, 7)] for state in (0, 1)]
    np.testing.assert_allclose(shares, ACTIVITIES, atol=0.01)


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ({"transitions": [[0.5, 0.5], [0.5, 0.4]]}, "row 1 of transitions must sum to 1"),
        ({"transitions": [[1], [0.5, 0.5]]}, "equal length"),
        ({"transitions": [[2, -1], [0, 1]]}, "negative"),
        ({"means": [0, 1, 2]}, "shape 3 x 3"),
        ({"means": [0, np.nan]}, "finite"),
        ({"deviations": [0, -1]}, "negative"),
        ({"start": [1, 1]}, "start must sum to 1"),
        ({"emissions": ACTIVITIES}, "shape n x 2"),
    ],
)
def test_bad_matrices_are_named(changes, problem):
    with pytest.raises(InvalidInputError, match=problem):
        Hmm.from_matrices(**{"transitions": WEATHER, "means": [0, 1]} | changes)


def test_limits_are_refused():
    with pytest.raises(LimitError):
        Hmm.from_matrices(np.eye(1025), np.zeros(1025))
    with pytest.raises(LimitError):
        Generator(HMMS[0]).take(10**12)


JUNK = st.recursive(st.none() | st.floats() | st.integers() | st.text(max_size=2), st.lists, max_leaves=6)


@settings(max_examples=300, deadline=None, derandomize=True)
@given(st.sampled_from(["transitions", "means", "deviations", "start", "emissions", "seed", "n"]), JUNK)
def test_any_argument_gives_finite_values_or_a_clear_error(name, junk):
    arguments = {"transitions": WEATHER, "means": [0, 1], "seed": 0, "n": 10, name: junk}
    seed, n = arguments.pop("seed"), arguments.pop("n")
    if isinstance(n, int) and 1000 < n <= 10**8:
        n = 1000
    try:
        values, _ = Generator(Hmm.from_matrices(**arguments), seed).take(n)
    except (InvalidInputError, LimitError) as error:
        assert str(error)
    else:
        assert np.isfinite(values).all()
