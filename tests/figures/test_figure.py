import numpy as np
import pytest

from phasetrack import InvalidInputError
from phasetrack_service.figures.figure import Figure, number, table

LINE = Figure(
    {
        "title": "<b>kW</b>",
        "data": table(x=np.arange(3), y=[1.0, np.nan, 2.0]),
        "mark": "point",
        "encoding": {"x": number("x"), "y": number("y")},
    }
)


@pytest.mark.parametrize(("name", "start"), [("a.png", b"\x89PNG"), ("a.SVG", b"<svg"), ("a.pdf", b"%PDF")])
def test_the_name_decides_the_format(tmp_path, name, start):
    LINE.save(tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)


def test_another_format_is_refused_and_nothing_is_written(tmp_path):
    with pytest.raises(InvalidInputError, match="png, svg, pdf"):
        LINE.save(tmp_path / "a.bmp")
    assert not list(tmp_path.iterdir())


def test_text_stays_text_and_a_missing_value_is_left_out():
    svg = LINE.render("svg").decode()
    assert "&lt;b&gt;kW" in svg
    assert svg.count('aria-roledescription="point"') == 2


def test_a_single_value_fills_its_column():
    assert table(a=[1, 2], b="x") == {"values": [{"a": 1, "b": "x"}, {"a": 2, "b": "x"}]}
