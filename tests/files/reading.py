"""Shared by the tests of reading: a clean little export, and a way to read any file."""

import io
from dataclasses import dataclass
from datetime import datetime, timedelta

import polars as pl

from phasetrack_service.files.notes import Notes
from phasetrack_service.files.options import ReadOptions
from phasetrack_service.files.readings import read_readings
from phasetrack_service.files.source import Source

TIMES = [datetime(2024, 1, 30, 18) + timedelta(hours=6 * step) for step in range(12)]
VALUES = [1234.5, 0.173, 12.0, -3.25, 987.0, 1500.75, 0.0, 42.5, 2000.0, 7.125, 1.234, 65432.1]


@dataclass
class Read:
    rows: pl.DataFrame
    said: str

    @property
    def values(self):
        return self.rows["value"].to_list()

    @property
    def times(self):
        return self.rows["time"].cast(pl.Datetime("us")).to_list()


def read(data, **options):
    """Read text or bytes as a file."""
    notes, said = Notes(), []
    stream = io.BytesIO(data.encode() if isinstance(data, str) else data)
    rows = pl.concat(read_readings(Source(stream), ReadOptions(**options), notes))
    notes.tell(said.append, totals=True)
    return Read(rows, "\n".join(said))


def export(row="{t},{v}", header="time,power", number=str):
    """Return TIMES and VALUES as text, each row in the given form."""
    lines = [
        row.format(t=time, v=number(value), i=i)
        for i, (time, value) in enumerate(zip(TIMES, VALUES, strict=True))
    ]
    return "\n".join([header, *lines] if header else lines) + "\n"
