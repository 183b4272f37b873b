import numpy as np
import pytest

from phasetrack_service.figures.figure import FAINT
from phasetrack_service.figures.palette import Palette
from tests.figures.samples import ring


@pytest.mark.parametrize("count", [1, 2, 9, 64])
def test_colours_follow_the_cycle_and_all_differ(count):
    order = [0, *(1 + np.random.default_rng(count).permutation(count - 1)).tolist()]
    from_map, from_stream = (
        Palette.of_map(ring(order)),
        Palette.of_stream(np.tile(order, 5).repeat(3), ring(order)),
    )
    assert list(from_map.colours) == order
    assert from_stream.colours == from_map.colours
    assert len({*from_map.colours.values(), FAINT}) == count + 1


def test_a_rare_move_does_not_reorder_the_cycle():
    phase = np.array([0, 3, 1, 2] * 5 + [0, 1, -1, 2] + [0, 3, 1, 2] * 5)
    assert list(Palette.of_stream(phase, []).colours) == [0, 3, 1, 2]


def test_the_colours_are_bounded_but_every_listed_phase_has_one():
    palette = Palette.of_stream(np.arange(5000), ring([4000, 2**50]))
    assert len(palette.colours) <= 258
    assert FAINT not in (palette[4000], palette[2**50])
    assert palette[-1] == FAINT
