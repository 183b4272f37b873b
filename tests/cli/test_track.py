import csv
import io
import json
import math
import signal
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import polars as pl
import pytest
from click.testing import CliRunner

from phasetrack import InvalidInputError
from phasetrack_service import Tracker
from phasetrack_service.cli.track import track as command
from phasetrack_service.files import replay

COMMAND = [sys.executable, "-m", "phasetrack_service.cli", "track"]
ZONE = "Europe/Brussels"
MOMENTS = [datetime(2023, 10, 1, tzinfo=UTC) + timedelta(minutes=30 * step) for step in range(1500)]
CLOCKS = [moment.astimezone(ZoneInfo(ZONE)).replace(tzinfo=None) for moment in MOMENTS]
VALUES = [round(5 + 3 * math.sin(step * math.tau / 48), 3) for step in range(1500)]
LINES = ["time,power", *(f"{clock},{value}" for clock, value in zip(CLOCKS, VALUES, strict=True))]
REPEATED = CLOCKS.index(datetime(2023, 10, 29, 2)) + 2


@pytest.fixture
def track(tmp_path):
    """Run the command in this process on a file of these lines. Return its rows and its account."""

    def run(lines, *arguments):
        (tmp_path / "in.csv").write_text("\n".join(lines), "utf-8")
        done = CliRunner().invoke(
            command, [*map(str, (tmp_path / "in.csv", *arguments))], catch_exceptions=False
        )
        assert done.exit_code == 0, done.stderr
        return list(csv.DictReader(io.StringIO(done.stdout))), done.stderr

    return run


def column(rows, name, kind=str):
    return [kind(row[name]) for row in rows]


def test_every_reading_gets_the_phase_that_a_tracker_gives_it(track):
    expected = Tracker().observe(VALUES, MOMENTS).phase.tolist()
    rows, account = track(LINES)
    assert list(rows[0]) == [
        "time",
        "value",
        "phase",
        "confidence",
        "surprise",
        "forecast",
        "change",
        "label",
    ]
    assert column(rows, "time") == [clock.isoformat() for clock in CLOCKS]
    assert column(rows, "value", float) == VALUES
    assert column(rows, "phase", int) == expected
    assert len(set(expected)) > 10
    assert "Tracked 1,500 readings" in account

    rows, _ = track(LINES, "--timezone", ZONE)
    assert column(rows, "time", datetime.fromisoformat) == MOMENTS
    assert column(rows, "phase", int) == expected


@pytest.mark.parametrize("options", [(), ("--timezone", ZONE), ("--no-time",)])
def test_longer_exports_apply_only_their_new_readings(track, server, client, name, options):
    embedded, _ = track(LINES, *options)
    served = "--server", server.address, "--map", name
    later = [option for option in options if option == "--no-time"]  # the map remembers its zone
    rows, _ = track(LINES[:500], *served, *options)
    for end in (REPEATED + 1, REPEATED + 2, REPEATED + 5, None, None):
        new, account = track(LINES[:end], *served, *later)
        rows += new
    assert rows == embedded
    assert "Passed over 1,500 rows" in account
    track(LINES, "--server", server.address, "--map", name + "-whole", *options)
    assert client.get_map(name).export() == client.get_map(name + "-whole").export()


def test_a_killed_run_is_finished_by_the_next(track, server, client, name, tmp_path):
    lines = ["time,power", *(f"{1_700_000_000 + 60 * step},{step % 7}" for step in range(150_000))]
    (tmp_path / "long.csv").write_text("\n".join(lines))
    served = "--server", server.address, "--map", name
    with subprocess.Popen([*COMMAND, tmp_path / "long.csv", *served], stdout=subprocess.PIPE) as process:
        process.stdout.readline()  # and no more, so that it cannot finish
        process.kill()
    assert 0 < client.get_map(name).status().steps < 150_000
    track(lines, *served, "-o", tmp_path / "rest.csv")
    whole = Tracker()
    whole.observe([step % 7 for step in range(150_000)], range(1_700_000_000, 1_709_000_000, 60))
    assert client.get_map(name).export() == whole.export()


@pytest.mark.parametrize("meters", [3, 120])
def test_each_meter_gets_a_map_of_its_own(track, server, client, name, meters, monkeypatch):
    monkeypatch.setattr(replay, "_SLICE_ROWS", 1000)
    steps = 3600 // meters
    readings = [(f"{m:03}", CLOCKS[k], VALUES[k] * (m + 1)) for k in range(steps) for m in range(meters)]
    lines = ["meter,time,power", *("{},{},{}".format(*reading) for reading in readings)]
    embedded, account = track(lines, "--by", "meter")
    alone, _ = track(lines, "--where", "meter=002")
    assert [row for row in embedded if row["map"] == "002"] == [row | {"map": "002"} for row in alone]
    assert f"3,600 readings in {meters} maps" in account

    served = "--by", "meter", "--server", server.address, "--map", name
    rows = track(lines[:1000], *served)[0] + track(lines, *served)[0]
    assert sorted(rows, key=lambda row: row["map"]) == embedded
    assert client.get_map(f"{name}-002").status().steps == steps


def test_a_refused_file_changes_nothing(track, server, client, name, tmp_path):
    (tmp_path / "out.csv").write_text("precious")
    with pytest.raises(InvalidInputError, match="line 1502: '1e999'"):
        track(
            [*LINES, "2024-01-01,1e999"],
            "--server",
            server.address,
            "--map",
            name,
            "-o",
            tmp_path / "out.csv",
        )
    assert not list(client.list_maps(name))
    assert (tmp_path / "out.csv").read_text() == "precious"


def test_labels_name_the_phases_and_stay_text_in_a_spreadsheet(track, tmp_path):
    lines = ["meter,mode,power", *(f"@a,{['=1+1', '-7'][k % 2] * (k < 600)},{k % 2}" for k in range(800))]
    rows, _ = track(lines, "--label", "mode", "--by", "meter")
    assert [(row["label"], row["map"]) for row in rows[-2:]] == [("'=1+1", "'@a"), ("-7", "'@a")]
    track(lines, "--label", "mode", "-o", tmp_path / "out.jsonl")
    assert json.loads((tmp_path / "out.jsonl").read_text().splitlines()[-2])["label"] == "=1+1"


def test_parquet_holds_what_csv_does_for_every_channel(track, tmp_path):
    lines = [f"{line},{index % 3 or 'n/a'}" for index, line in enumerate(LINES[1:])]
    rows, _ = track(lines, "--value", 2, "--value", 3)
    track(lines, "--value", 2, "--value", 3, "-o", tmp_path / "out.parquet")
    frame = pl.read_parquet(tmp_path / "out.parquet")
    assert frame["time"].to_list() == CLOCKS
    assert frame["value_2"][:3].to_list() == [None, 1, 2]
    assert frame["forecast_2"][-1] == float(rows[-1]["forecast_2"])


def test_a_register_is_refused_until_declared_and_then_reported(track, tmp_path):
    levels = pl.Series(VALUES).cum_sum().round(3).to_list()
    lines = ["time,kWh", *(f"{moment},{level}" for moment, level in zip(MOMENTS, levels, strict=True))]
    with pytest.raises(InvalidInputError, match="'kWh' keep rising"):
        track(lines)
    rows, _ = track(lines, "--cumulative", "--report", tmp_path / "page.html")
    assert column(rows, "phase", int) == Tracker(cumulative=True).observe(levels).phase.tolist()
    assert "in.csv (UTC), increase between readings" in (tmp_path / "page.html").read_text("utf-8")


def test_a_pipe_is_answered_row_by_row_and_an_interrupt_is_quiet():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*COMMAND, "--format", "jsonl"], text=True, bufsize=1, **pipes) as process:
        print(LINES[0], file=process.stdin)
        for line, value in zip(LINES[1:6], VALUES, strict=False):
            print(line, file=process.stdin)
            assert json.loads(process.stdout.readline())["value"] == value
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
        assert process.stderr.read().strip() == "Values from 'power', times from 'time'."


def test_a_closed_pipe_ends_quietly():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(COMMAND, **pipes) as process:
        process.stdout.close()
        _, complaints = process.communicate("\n".join(LINES).encode())
    assert (process.returncode, complaints) == (0, b"")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--map", "m"], "--map needs --server"),
        (["-o", "in.csv"], "must be different files"),
        (["--report", "no/page.html"], "no folder 'no'"),
        (["--by", "1", "--report", "page.html"], "a report is of one map"),
        (["--encoding", "hex"], "not a known encoding"),
        (["--separator", ";;"], "one character"),
    ],
)
def test_a_mistake_in_the_options_is_named(tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.csv").write_text("1\n")
    done = CliRunner().invoke(command, ["in.csv", *arguments])
    assert done.exit_code == 2
    assert cause in done.stderr
