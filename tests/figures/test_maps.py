from io import BytesIO

import pytest
from PIL import Image

from phasetrack import InvalidInputError
from phasetrack_service import Tracker
from phasetrack_service.figures import maps
from phasetrack_service.models import MODELS
from tests.monitoring.fleet import feed


@pytest.mark.parametrize("model", MODELS)
def test_every_model_has_a_sheet(model):
    tracker = Tracker(model)
    feed(tracker, 300)
    svg = maps.plot(tracker).render("svg").decode()
    assert all(f">{title}<" in svg for title in ("reading", "χ"))
    assert "NaN" not in svg
    assert maps.plot(tracker, "protograph")._repr_png_().startswith(b"\x89PNG")


def test_the_default_models_protograph_has_a_dot_for_each_state():
    tracker = Tracker()
    feed(tracker, notation="ABCDEFEDCB")
    dots = maps.plot(tracker, "protograph").spec["layer"][-1]["data"]["values"]
    assert sorted(round(5 * dot["input"]) for dot in dots) == [0, 1, 1, 2, 2, 3, 3, 4, 4, 5]


def test_a_figure_that_a_map_lacks_is_explained():
    tracker = Tracker()
    with pytest.raises(InvalidInputError, match="no reading yet"):
        maps.plot(tracker)
    tracker.observe([1.0, 2.0])
    with pytest.raises(InvalidInputError, match="needs labelled readings"):
        maps.plot(tracker, "chi")
    with pytest.raises(InvalidInputError, match="nothing moved"):
        maps.animation(tracker, 0.001)


class Fed(Tracker):
    """It takes 200 more readings whenever it is looked at, three times."""

    def status(self):
        if super().status().steps < 600:
            feed(self, 200)
        return super().status()


def test_a_map_is_followed_while_it_learns():
    assert Image.open(BytesIO(maps.animation(Fed("recsom"), 0.001))).n_frames == 3
    assert "from step 400" in maps.weights_over_time(Fed("recsom"), 0.001).render("svg").decode()
