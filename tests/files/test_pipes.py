"""Input that arrives a line at a time is read as the same file would be."""

import os

import polars as pl
import pytest

from phasetrack.errors import InvalidInputError
from phasetrack_service.files.notes import Notes
from phasetrack_service.files.options import ReadOptions
from phasetrack_service.files.readings import read_readings
from phasetrack_service.files.source import Source
from tests.files.reading import export, read
from tests.files.test_order import as_text, night


def dripped(text, opening, **options):
    """Write `opening` lines to a real pipe, then each further line only once the last has been answered."""
    lines, notes = text.encode().splitlines(keepends=True), Notes()
    outlet, inlet = os.pipe()
    with os.fdopen(outlet, "rb") as stream, os.fdopen(inlet, "wb", buffering=0) as writer:
        writer.write(b"".join(lines[:opening]))
        batches = read_readings(Source(stream), ReadOptions(**options), notes)
        found = [next(batches)]
        for line in lines[opening:]:
            writer.write(line)
            found.append(next(batches))
        writer.close()
        assert not list(batches)
    said = []
    notes.tell(said.append, totals=True)
    return pl.concat(found), "\n".join(said)


@pytest.mark.parametrize(
    ("text", "opening"),
    [
        (export(), 2),
        (export("{v}", None), 1),
        (export("{t:%d/%m/%Y};{t:%H:%M};{v}", "Report\n\ndate;time;power").replace(".", ","), 4),
        (export('{{"time": "{t}", "power": {v}}}', None).replace("0.173", "NaN"), 1),
        (export().replace("1234.5", "unavailable"), 2),
        (as_text(night("Europe/Brussels", 30)[1]), 2),
    ],
)
def test_each_row_is_answered_before_the_next_is_written(text, opening):
    assert dripped(text, opening)[0].equals(read(text).rows)


def test_a_repeated_hour_in_a_zone_is_followed_from_row_to_row():
    moments, rows = night("America/Chicago", 60)
    found, _ = dripped(as_text(rows), 2, timezone="America/Chicago")
    assert found["moment"].to_list() == [moment.timestamp() * 1e6 for moment in moments]


def test_a_register_is_pointed_out():
    assert "--cumulative" in dripped("".join(f"{level}\n" for level in range(10)), 1)[1]


def test_mixed_meters_are_noticed():
    with pytest.raises(InvalidInputError, match="mixes the meters"):
        dripped("meter,time,power\na,2024-01-01,1\nb,2024-01-02,1\na,2024-01-03,1\n", 2)
