import numpy as np
import pytest

from phasetrack_service.figures.figure import Figure
from phasetrack_service.figures.papers import chi_curve, map_with_path, protograph, weights_over_time

RING = {"input": np.linspace(100, 200, 11), "context": np.linspace(1, 0, 11)}
DISC = {"input": np.arange(25.0).reshape(5, 5), "disc": np.pad(np.ones((3, 3)), 1)}


def rows(spec, layer):
    return spec["layer"][layer]["data"]["values"]


def test_a_protograph_has_a_dot_and_an_arrow_for_each_of_the_last_50_winners():
    spec = protograph(RING, [0.9] * 10 + [0.2] * 40 + [0.8] * 10)
    (often, seldom), arrows = rows(spec, -1), rows(spec, 2)
    assert (often["input"], seldom["input"]) == (120, 180)
    assert often["often"] == 1 > seldom["often"]
    assert (arrows[0]["x2"], arrows[0]["y2"]) == pytest.approx((seldom["x"], seldom["y"]))  # c(0.2) is 0.8


def test_a_path_lies_on_the_cells_that_it_names():
    spec = map_with_path(DISC, [[2, 2]] * 60 + [[1, 3]])
    assert len(rows(spec, 0)) == 9
    assert {"x": 3, "y": 1, "input": DISC["input"][1, 3]} in rows(spec, 0)
    assert rows(spec, 1)[-1] == {"x": 3, "y": 1, "order": 49}


@pytest.mark.parametrize(
    ("spec", "mark"),
    [
        (protograph(RING, [0.2, 0.5]), "rule"),
        (protograph(RING, []), "line"),
        (map_with_path(DISC, []), "rect"),
        (chi_curve([100, 200], [0.3, 0], band=([0, 0], [0.5, 0.1]), overall=[0.4, np.nan]), "area"),
        (chi_curve([100], [0]), "symbol"),
        (weights_over_time([10, 20], np.eye(2, 500), [[10, 0, 0.1], [20, 0, 0.2]]), "line"),
    ],
)
def test_each_figure_draws(spec, mark):
    assert f"mark-{mark} role-mark" in Figure(spec).render("svg").decode()
