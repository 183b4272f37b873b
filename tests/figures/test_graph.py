import pytest

from phasetrack_service.figures.figure import Figure
from phasetrack_service.figures.graph import describe, phase_graph
from phasetrack_service.figures.palette import Palette
from tests.figures.samples import ring


@pytest.mark.parametrize("count", [0, 2, 64])
def test_every_phase_has_a_node_and_an_arrow(count):
    phases = ring(list(range(count))) if count else []
    svg = Figure(phase_graph(phases, Palette.of_map(phases))).render("svg").decode()
    assert svg.count('aria-roledescription="circle"') == count
    assert svg.count('aria-roledescription="rule mark"') == count


@pytest.mark.parametrize(
    ("interval", "lasts"),
    [
        (None, "2 steps"),
        (0.25, "0.5 s"),
        (900, "30 min"),
        (2700, "1.5 h"),
        (43_200, "24 h"),
        (86_400, "2 days"),
    ],
)
def test_phases_are_described_in_the_streams_units(interval, lasts):
    phases = ring([0, 200, 1])
    row = describe(phases, Palette.of_map(phases), interval)[1]
    assert (row["phase"], row["typical"], row["lasts"], row["then"]) == (200, "2,000", lasts, "1 (100%)")
