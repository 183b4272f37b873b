import re
import time
from pathlib import Path

import pytest

from phasetrack import NotFoundError
from tests.browser import HOSTILE
from tests.monitoring.fleet import feed, scrape
from tests.programs import run

ROOT = Path(__file__).parents[2]


def series_of(server, name):
    return {
        key[0].removeprefix("phasetrack_"): value
        for key, value in scrape(server).items()
        if key[1:] == (name,)
    }


@pytest.fixture
def name(name):
    """Early in the alphabet, so that it is under the shared server's cap."""
    return f"!{name} {HOSTILE} \\n χ}} 1"


def test_a_maps_series_say_what_its_status_says_and_go_with_it(server, client, name):
    meter, before = client.map(name), time.time()
    feed(meter, 2500, "(ABCDEFEDCB)~0.02 @1500 (ABCBAFEDEF)~0.02")
    status, series = meter.status(), series_of(server, name)
    assert before <= series.pop("last_reading_timestamp_seconds") <= time.time()
    same = ("chi", "held_out_error", "phase", "confidence", "surprise", "forecast_skill")
    counts = {"phases": status.phase_count, "changes_total": status.change_count, "stale": 0}
    assert series == {field: getattr(status, field) for field in same} | counts
    assert status.change_count
    client.delete_map(name)
    assert not series_of(server, name)


def test_what_is_not_known_is_absent(server, client, name):
    meter = client.map(name)
    assert series_of(server, name) == {"phases": 0, "changes_total": 0, "stale": 0}
    meter.observe([1.0], timestamps=[1_000_000_000])
    series = series_of(server, name)
    assert (series["stale"], series["last_reading_timestamp_seconds"]) == (1, 1_000_000_000)
    assert not {"chi", "phase", "held_out_error"} & series.keys()


def test_the_cap_and_pattern_choose_maps_but_the_fleet_counts_all(serve):
    server = serve("--metric-maps", 2, "--metric-pattern", "site-*")
    with server.client() as client:
        for name in ("other", "site-3", "site-2", "site-1"):
            feed(client.map(name))
        client.map("empty")
        with pytest.raises(NotFoundError):
            client.get_map("absent")
    samples = scrape(server)
    assert [key[1] for key in samples if key[0] == "phasetrack_chi"] == ["site-1", "site-2"]
    expected = {
        ("phasetrack_exported_maps",): 2,
        ("phasetrack_maps", "tracking"): 4,
        ("phasetrack_maps", "new"): 1,
        ("phasetrack_fleet_chi_bucket", "0.1"): 4,
        ("phasetrack_fleet_surprise_gcount",): 4,
        ("phasetrack_readings_total",): 2400,
        ("phasetrack_rpc_duration_seconds_count", "Observe"): 4,
        ("phasetrack_commit_duration_seconds_count",): 4,
        ("phasetrack_refusals_total", "MAP_NOT_FOUND"): 1,
        ("phasetrack_refusals_total", "OVERLOADED"): 0,
    }
    assert {key: samples[key] for key in expected} == expected


def test_promtool_accepts_a_live_scrape(server, client, name):
    feed(client.map(name))
    assert run("promtool", "check", "metrics", input=server.metrics()) == ""


def test_the_docs_list_every_metric_with_its_type(server):
    text = server.metrics()
    served = dict(re.findall(r"^# TYPE (phasetrack_\w+) (\w+)$", text, re.M))
    served = {name: kind for name, kind in served.items() if not name.endswith(("_gcount", "_gsum"))}
    docs = (ROOT / "docs/monitoring.md").read_text("utf-8")
    assert dict(re.findall(r"^\| `(phasetrack_\w+)[^`]*` \| (\w+) \|", docs, re.M)) == served
    process = re.findall(r"^# TYPE (process_\w+)", text, re.M)
    assert all(f"`{name}`" in docs for name in process)
