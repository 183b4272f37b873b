import json
import subprocess
import sys

from phasetrack_service import Tracker
from tests.streams import cycle, minutes


def test_a_maps_life(phasetrack, server, client, name, tmp_path):
    def maps(*arguments, **options):
        return phasetrack("maps", *arguments, "--server", server.address, **options)

    maps("create", name, "--timezone", "Europe/Paris", "--seed", 4)
    values, _ = cycle(500)
    client.map(name, seed=4).observe(values, labels=["\x1b[2Jon"] * 500)
    assert maps("list", "--contains", name).stdout.splitlines()[1].split()[:4] == [
        name,
        "trace",
        "tracking",
        "500",
    ]
    shown = maps("show", name).stdout
    assert "Europe/Paris" in shown and "typical value" in shown and "\x1b" not in shown
    assert len(json.loads(maps("show", name, "--json").stdout)["phases"]) == 10

    maps("update", name, "--frozen")
    maps("export", name, tmp_path / "saved.map")
    assert not Tracker.load(tmp_path / "saved.map").status().learning
    maps("import", f"{name}-imported", tmp_path / "saved.map")
    maps("clone", name, f"{name}-cloned")
    maps("delete", name)
    listed = json.loads(maps("list", "--contains", name, "--json").stdout)
    assert [(each["name"], each["steps"]) for each in listed] == [
        (f"{name}-cloned", 500),
        (f"{name}-imported", 500),
    ]
    assert maps("show", name, status=1).stderr == f"phasetrack: there is no map named '{name}'\n"


def test_tail(server, client, name):
    meter = client.map(name)
    command = [sys.executable, "-m", "phasetrack_service.cli", "maps", "tail", name, "-n", "2", "--json"]
    with subprocess.Popen(
        [*command, "--server", server.address], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as tail:
        assert b"Watching" in tail.stderr.readline()
        meter.observe([4, 5, 6], minutes(range(3)))
        rows = [json.loads(line) for line in tail.stdout]
    assert [(row["step"], row["time"], row["value"]) for row in rows] == [
        (0, "2024-03-01T00:00:00", 4),
        (1, "2024-03-01T00:01:00", 5),
    ]
