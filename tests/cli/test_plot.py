import pytest

from phasetrack_service import Tracker
from tests.monitoring.fleet import feed


def test_a_served_map_and_its_saved_file_give_the_same_picture(phasetrack, server, client, name, tmp_path):
    meter = client.map(name)
    feed(meter)
    meter.save(tmp_path / "saved.map")
    phasetrack("plot", "--server", server.address, "--map", name, "-o", tmp_path / "served.svg")
    phasetrack("plot", tmp_path / "saved.map", "-o", tmp_path / "saved.svg")
    picture = (tmp_path / "saved.svg").read_text("utf-8")
    assert picture == (tmp_path / "served.svg").read_text("utf-8")
    assert "χ" in picture


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("-o a.png", "either a saved map's file or --map"),
        ("saved.map -o a.jpg", "must end with .png, .svg, .pdf"),
        ("saved.map --figure animation -o a.gif", "holds one moment"),
        ("--map m --figure animation -o a.png", "must end with .gif"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(phasetrack, tmp_path, arguments, cause):
    Tracker().save(tmp_path / "saved.map")
    assert cause in phasetrack("plot", *arguments.split(), cwd=tmp_path, status=2).stderr
    assert len(list(tmp_path.iterdir())) == 1
