"""Seeded random files: any mix of forms gives the clean readings, and damage gives only a clear error."""

import csv
import io
import random
from contextlib import suppress
from datetime import datetime, timedelta

import pytest

from phasetrack.errors import InvalidInputError
from tests.files.reading import read

DATES = ["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%b %d, %Y", "%Y%m%d"]
CLOCKS = ["%H:%M", "%H:%M:%S", "%I:%M:%S %p", "%H:%M:%S.000"]
MARKS = [("", "."), (",", "."), ("", ","), (".", ","), (" ", ","), ("\xa0", ",")]


def random_export(rng):
    """Return the bytes of an export, with the times and values that it holds."""
    start = datetime(rng.randrange(1995, 2035), rng.choice([1, 6, 7, 12]), rng.randrange(13, 25))
    times = [start + timedelta(minutes=97 * step) for step in range(40)]
    values = [
        None if rng.random() < 0.1 else round(rng.uniform(-1, 1) * 10 ** rng.randrange(7), 2) for _ in times
    ]
    date, clock, (thousands, decimal) = rng.choice(DATES), rng.choice(CLOCKS), rng.choice(MARKS)
    forms = rng.choice([{"Time": f"{date} {clock}"}, {"Date": date, "Time": clock}])
    rows = [
        {name: f"{time:{form}}" for name, form in forms.items()}
        | {
            "Zähler": rng.choice(["", "?", "n/a"])
            if value is None
            else f"{value:,}".translate({44: thousands, 46: decimal})
        }
        | {"remark": rng.choice(["", "ok", 'a "b"; c, d', "two\nlines"])}
        for time, value in zip(times, values, strict=True)
    ]
    rows = rng.choice([rows, rows[::-1], rng.sample(rows, len(rows))])
    text = io.StringIO(newline="")
    text.write(rng.choice(["", "Export\n\n", "Meter: 7\nMade on 2024-01-01\n"]))
    quoting = rng.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
    writer = csv.DictWriter(
        text, rng.sample(list(rows[0]), len(rows[0])), delimiter=rng.choice(",;\t|"), quoting=quoting
    )
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "cp1252", "utf-16"])), times, values


@pytest.mark.parametrize("seed", range(30))
def test_any_mix_of_forms_gives_the_clean_readings(seed):
    data, times, values = random_export(random.Random(seed))
    found = read(data)
    assert (found.times, found.values) == (times, values)


@pytest.mark.parametrize("seed", range(30))
def test_a_damaged_file_is_refused_or_accounts_for_what_it_lost(seed):
    rng = random.Random(seed)
    data, times, _ = random_export(rng)
    damaged = bytearray(data)
    for _ in range(3):
        damaged[rng.randrange(len(damaged))] = rng.choice(b'",;\t\x00 9x\xff')
    with suppress(InvalidInputError):
        found = read(bytes(damaged))
        assert len(found.values) >= len(times) - 3 or "Skipped" in found.said
