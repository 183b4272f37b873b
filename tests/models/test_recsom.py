import numpy as np
import pytest

from phasetrack_service.hmm import Generator, parse
from phasetrack_service.models.recsom import MODEL
from phasetrack_service.models.recsom.state import arrays
from tests.models.bare import Bare


def blurred_match(w, c, value, previous, *, units, sensitivity, blur, **_):
    """Lines 1 to 3 of algorithm 1, as printed."""
    match = (
        np.maximum(1 - abs(w - value) / sensitivity, 0) + np.maximum(1 - abs(c - previous) / sensitivity, 0)
    ) / 2
    deviation = blur * (units - 1)
    radius = int(np.ceil(4 * deviation))
    taps = np.exp(-0.5 * (np.arange(-radius, radius + 1) / deviation) ** 2)
    return np.convolve(np.pad(match, radius), taps / taps.sum(), "valid")


@pytest.mark.parametrize("stream", ["ambiguous", "noisy", "interrupted", "A", "*~0.2"])
@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"units": 16, "neighbourhood": 1, "rate": 1},
        {"units": 64, "blur": 0.0001, "sensitivity": 1},
        {"units": 1100, "blur": 0.003, "neighbourhood": 0.02},
        {"units": 333, "blur": 0.1, "sensitivity": 0.01},
    ],
)
def test_each_step_is_the_papers(stream, changes):
    som, previous = Bare(MODEL, **changes), 0.0
    places = np.linspace(0, 1, som.parameters["units"])
    for value in Generator(parse(stream)).take(1000)[0]:
        before = np.array(list(som.view().values()), float)
        position = som.step(value)[0]
        match = blurred_match(*before, value, previous, **som.parameters)
        assert match[round(position * (len(places) - 1))] >= match.max() - 2e-6
        rates = som.parameters["rate"] * np.maximum(
            1 - abs(places - position) / som.parameters["neighbourhood"], 0
        )
        expected = before + rates * ([[value], [previous]] - before)
        assert abs(list(som.view().values()) - expected).max() < 1e-6
        previous = position


def test_the_winner_is_drawn_evenly_among_ties():
    som = Bare(MODEL, units=20, blur=0.0001)
    parts = arrays(som.state, som.weights)
    parts.input[:20], parts.context[:20] = 0, 5
    parts.input[[2, 3, 9, 19]] = 1
    winners, counts = np.unique(
        [round(19 * som.step(1, learn=False)[0]) for _ in range(4000)], return_counts=True
    )
    assert winners.tolist() == [2, 3, 9, 19]
    assert counts == pytest.approx([1000] * 4, abs=100)
