import re

import numpy as np
import pytest

from phasetrack import Change, Observations
from phasetrack.observations import CHANGE, FORECAST, LABEL, PHASE, SKIPPED, SURPRISE
from phasetrack_service import Tracker
from phasetrack_service.figures.report import write_report
from tests.browser import HOSTILE, browser_page
from tests.figures.samples import ring


def minutes(count, each=1):
    return np.datetime64("2024-03-01T00:00") + np.arange(count) * np.timedelta64(each, "m")


def answers(phase, channels=1):
    table = np.zeros((FORECAST + channels, len(phase)))
    table[PHASE], table[SURPRISE], table[LABEL] = phase, 1, -1
    return Observations(table, 1)


def test_a_browser_draws_every_chart_offline_with_text_as_text(tmp_path):
    path, times = tmp_path / "report.html", minutes(2400, 60)
    values = np.tile(np.sin(np.arange(24) * np.pi / 12), 100)
    out = answers(np.arange(2400) % 24 // 6)
    write_report(path, HOSTILE, times, values, out, ring([0, 1, 2, 3], HOSTILE), [])
    with browser_page(
        path.as_uri(), timezone_id="Asia/Tokyo", viewport={"width": 390, "height": 800}
    ) as page:
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-drawn]")
        assert page.inner_text("h1") == HOSTILE
        assert page.locator(".figure > .marks").count() == page.locator(".figure").count() == 5
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        page.locator("#graph .mark-text text").first.hover()
        assert HOSTILE in page.inner_text("#vg-tooltip-element")
        page.fill("#readings-0 input", "0")
        page.wait_for_selector("#readings-0 [aria-label*='Fri 01 Mar 2024 00:00:00']", state="attached")
        assert not page.locator("img").count()


def test_it_names_changes_and_surprises_by_their_times(tmp_path):
    out, values = answers(np.zeros(1000)), np.arange(1000.0)
    out.table[CHANGE, 600], out.table[SURPRISE, 61], out.table[SKIPPED, :5] = 1, 42, 1
    changes = [Change(step=3, size=9.9), Change(step=5600, size=4.5)]
    write_report(tmp_path / "r.html", "t", minutes(1000), values, out, ring([0]), changes)
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "<td>Fri 01 Mar 2024, 10:00</td><td>4.5</td>" in page
    assert "<td>Fri 01 Mar 2024, 01:01</td><td>61</td><td>0</td><td>42</td>" in page
    assert "Left out: 5 " in page


def test_a_phase_lasts_as_long_as_it_did_in_the_stream(tmp_path):
    out = answers(np.tile([0] * 45 + [1] * 5, 4))
    write_report(tmp_path / "r.html", "t", minutes(200), np.ones(200), out, ring([0, 1]), [])
    assert re.search(r"<td>45 min</td>\s*<td>90.0%</td>", (tmp_path / "r.html").read_text("utf-8"))


def test_its_size_is_bounded_whatever_the_stream(tmp_path):
    count = 1_500_000
    out = answers(np.random.default_rng(0).integers(0, 5000, count))
    out.table[CHANGE, ::100] = 1
    write_report(
        tmp_path / "r.html", "t", minutes(count), np.random.default_rng(0).random(count), out, [], []
    )
    assert (tmp_path / "r.html").stat().st_size < 6e6


@pytest.mark.parametrize("timed", [False, True])
@pytest.mark.parametrize("values", [[], [1.0], [np.nan] * 5], ids=len)
def test_odd_streams_have_a_report(tmp_path, values, timed):
    tracker, times = Tracker(), minutes(len(values), 30) if timed else None
    out = tracker.observe(values, times)
    write_report(tmp_path / "r.html", "t", times, values, out, tracker.phases(), tracker.changes())
    page = (tmp_path / "r.html").read_text("utf-8")
    assert f"<dt>Readings</dt><dd>{len(values)}<" in page if len(values) else "no new readings" in page


def test_each_channel_has_its_charts(tmp_path):
    write_report(tmp_path / "r.html", "t", None, np.ones((400, 3)), answers(np.zeros(400), 3), [], [])
    page = (tmp_path / "r.html").read_text("utf-8")
    assert page.count('id="readings-') == page.count('id="overview-') == 3
