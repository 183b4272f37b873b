"""The files that run the service on one host: compose and systemd."""

import json
import os
import re
import sys
from pathlib import Path

import yaml

from phasetrack_service.cli.serve import serve
from tests.programs import run

DEPLOY = Path(__file__).parents[2] / "deploy"


def test_compose_publishes_on_loopback_only_and_mounts_what_exists():
    secrets = dict.fromkeys(("PHASETRACK_TOKEN", "PHASETRACK_READ_TOKEN", "GRAFANA_PASSWORD"), "secret")
    command = "--file", DEPLOY / "compose.yaml", "config", "--format", "json"
    services = json.loads(run("docker-compose", *command, env=os.environ | secrets))["services"].values()
    assert [port["host_ip"] for service in services for port in service["ports"]] == ["127.0.0.1"] * 4
    mounts = [mount for service in services for mount in service["volumes"] if mount["type"] == "bind"]
    assert [Path(mount["source"]).is_dir() for mount in mounts] == [True] * 3


def test_grafana_is_pointed_at_the_mounted_dashboard_and_at_prometheus():
    def read(name):
        return yaml.safe_load((DEPLOY / name).read_bytes())

    services = read("compose.yaml")["services"]
    (provider,) = read("grafana/provisioning/dashboards/phasetrack.yaml")["providers"]
    (source,) = read("grafana/provisioning/datasources/prometheus.yaml")["datasources"]
    assert f"./grafana/dashboards:{provider['options']['path']}:ro" in services["grafana"]["volumes"]
    host, port = source["url"].removeprefix("http://").split(":")
    assert services[host]["ports"][0].endswith(f":{port}")


def test_systemd_finds_no_fault_in_the_unit(tmp_path):
    unit = (DEPLOY / "systemd/phasetrack.service").read_text()
    (tmp_path / "phasetrack.service").write_text(
        unit.replace("/opt/phasetrack/bin/phasetrack", sys.executable)
    )
    # With this option, a line that systemd would only warn about and ignore is a failure too.
    assert run("systemd-analyze", "verify", "--recursive-errors=no", tmp_path / "phasetrack.service") == ""


def test_every_variable_is_one_that_the_server_reads():
    files = ("Dockerfile", "compose.yaml", "kubernetes/statefulset.yaml", "systemd/phasetrack.service")
    used = {name for file in files for name in re.findall(r"PHASETRACK_\w+", (DEPLOY / file).read_text())}
    assert used - {option.envvar for option in serve.params} == {"PHASETRACK_TOKEN", "PHASETRACK_READ_TOKEN"}
