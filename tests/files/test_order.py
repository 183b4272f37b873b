"""Rows out of order, repeated times and daylight saving."""

import random
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from phasetrack.errors import InvalidInputError
from tests.files.reading import read

AUTUMN = {
    "Europe/Brussels": datetime(2023, 10, 28, 12, tzinfo=UTC),
    "America/Chicago": datetime(2023, 11, 4, 18, tzinfo=UTC),
    "Australia/Melbourne": datetime(2012, 3, 31, 4, tzinfo=UTC),
    "America/Santiago": datetime(2023, 4, 1, 15, tzinfo=UTC),
}


def night(zone, minutes, seed=0):
    """Return the true moments, and (clock time, value) rows, of a day on which the clocks go back."""
    moments = [AUTUMN[zone] + timedelta(minutes=step) for step in range(0, 1440, minutes)]
    values = random.Random(seed).sample(range(1000), len(moments))
    return moments, [
        (m.astimezone(ZoneInfo(zone)).replace(tzinfo=None), v) for m, v in zip(moments, values, strict=True)
    ]


def as_text(rows):
    return "time,power\n" + "".join(f"{time},{value}\n" for time, value in rows)


ARRANGEMENTS = {
    "as taken": lambda rows: rows,
    "newest first": lambda rows: rows[::-1],
    "sorted by the clock": lambda rows: sorted(rows, key=lambda row: row[0]),
    "exported twice": lambda rows: rows + rows,
}


@pytest.mark.parametrize("arrangement", ARRANGEMENTS)
@pytest.mark.parametrize("minutes", [15, 60])
@pytest.mark.parametrize("zone", AUTUMN)
def test_a_repeated_hour_keeps_every_reading_in_its_true_order(zone, minutes, arrangement):
    moments, rows = night(zone, minutes)
    text = as_text(ARRANGEMENTS[arrangement](rows))
    zoneless, zoned = read(text), read(text, timezone=zone)
    for found in (zoneless, zoned):
        assert list(zip(found.times, found.values, strict=True)) == rows
    assert set(zoneless.rows["moment"].diff().drop_nulls() / 60e6) == {minutes, minutes * 0.75}
    assert zoned.rows["moment"].to_list() == [moment.timestamp() * 1e6 for moment in moments]


def test_a_repeated_hour_needs_neither_equal_times_nor_different_values():
    _, uneven = night("Europe/Brussels", 7)
    assert read(as_text(uneven)).values == [value for _, value in uneven]
    idle = [(time, 0) for time, _ in night("Europe/Brussels", 15)[1]]
    assert read(as_text(sorted(idle))).times == [time for time, _ in idle]


def test_any_part_of_an_export_gives_the_moments_of_the_whole():
    _, rows = night("Australia/Melbourne", 30)
    whole = read(as_text(rows)).rows["moment"]
    for end in range(20, 30):
        assert read(as_text(rows[:end])).rows["moment"].equals(whole[:end])
    assert read(as_text(rows[36:])).rows["moment"].equals(whole[36:])


@pytest.mark.parametrize("seed", range(8))
def test_shuffled_meters_come_apart_in_order(seed):
    rng = random.Random(seed)
    start = datetime(2023, 10, 28) + timedelta(days=rng.choice([0, 100]))
    rows = [
        (meter, start + timedelta(hours=hour), rng.randrange(100))
        for meter in ("a", "b", "007")
        for hour in range(48)
    ]
    shuffled = rng.sample(rows, len(rows)) + rng.sample([row for row in rows if row[1].hour > 4], 5)
    found = read("meter,time,power\n" + "".join("{},{},{}\n".format(*row) for row in shuffled), by="meter")
    got = list(zip(found.rows["map"], found.times, found.values, strict=True))
    assert sorted(got, key=lambda row: row[0]) == sorted(rows)
    assert "5 rows that only repeated another" in found.said


def test_of_two_rows_with_one_time_the_first_with_a_value_counts():
    found = read("time,power\n2024-01-01,\n2024-01-01,2\n2024-01-02,3\n2024-01-02,1\n")
    assert found.values == [2, 3]
    assert "1 row with the time of an earlier row and another value (line 5)" in found.said


def test_interleaved_series_are_refused_with_the_column_that_parts_them():
    text = "time,register,power\n" + "".join(
        f"2024-01-0{d},in,{d % 3}\n2024-01-0{d},out,7\n" for d in range(1, 9)
    )
    with pytest.raises(InvalidInputError, match=r"--where.*--by.*'register' holds 'in', 'out'"):
        read(text)


def test_meters_at_once_are_refused_and_meters_in_turn_are_one_stream():
    def text(meters):
        return "meter,time,power\n" + "".join(f"{m},2024-01-0{d},{d % 3}\n" for d, m in enumerate(meters, 1))

    with pytest.raises(InvalidInputError, match="mixes the meters 'a', 'b'"):
        read(text("abab"))
    assert len(read(text("aabb")).values) == 4


def test_a_time_that_the_zone_lacks_is_refused():
    with pytest.raises(InvalidInputError, match="line 2: clocks in Europe/Paris never show 2024-03-31 02:30"):
        read("time,power\n2024-03-31 02:30,1\n", timezone="Europe/Paris")
