import numpy as np

from phasetrack_service.figures.figure import Figure
from phasetrack_service.figures.palette import Palette
from phasetrack_service.figures.stream import MOST_DAYS, carpet, overview, readings
from tests.figures.samples import ring

PALETTE = Palette.of_map(ring([0, 1]))


def hours(count):
    return np.datetime64("2024-03-01T00:00") + np.arange(count) * np.timedelta64(1, "h")


def test_the_carpet_puts_each_phase_at_its_hour_and_leaves_gaps_empty():
    phase = (np.arange(48) % 24 >= 8).astype(int)
    kept = np.arange(48) != 36
    rows = carpet(hours(48)[kept], phase[kept], PALETTE)["data"]["values"]
    assert [(row["day"], row["from"], row["to"], row["phase"]) for row in rows] == [
        ("2024-03-01", 0, 8, 0),
        ("2024-03-01", 8, 24, 1),
        ("2024-03-02", 0, 8, 0),
        ("2024-03-02", 8, 12, 1),
        ("2024-03-02", 13, 24, 1),
    ]


def test_the_carpet_keeps_the_latest_days():
    when = hours(24 * 1000)
    days = [row["day"] for row in carpet(when, np.zeros(len(when), int), PALETTE)["data"]["values"]]
    assert (len(days), days[-1]) == (MOST_DAYS, str(when[-1].astype("M8[D]")))


def test_there_is_no_carpet_without_times_of_several_days():
    for when in (np.arange(100), hours(20), hours(2400)[::24]):
        assert carpet(when, np.zeros(len(when), int), PALETTE) is None


def test_the_overview_keeps_a_lone_spike():
    values = np.ones(100_000)
    values[54_321], values[:1000] = 99, np.nan
    rows = overview(np.arange(len(values)), values, np.array([], int))["data"]["values"]
    assert len(rows) <= 600
    assert [row["high"] for row in rows if row["high"] > 1] == [99]


def test_a_reading_has_its_phases_colour():
    spec = readings(hours(4), np.array([1, 2, np.nan, 3]), np.array([0, 1, 1, 1]), PALETTE)
    svg = Figure(spec).render("svg").decode()
    assert (svg.count(f'fill="{PALETTE[0]}"'), svg.count(f'fill="{PALETTE[1]}"')) == (1 + 1, 3 + 2)
