import json
import re
from contextlib import suppress
from math import isfinite
from pathlib import Path
from urllib.parse import urlencode

import pytest
import yaml

from phasetrack import NotFoundError
from tests.monitoring.fleet import feed, fetch
from tests.programs import eventually, free_port, program, run, running

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "deploy/prometheus"
GROUPS = yaml.safe_load((FOLDER / "rules.yml").read_bytes())["groups"]
ALERTS = {rule["alert"]: rule for group in GROUPS for rule in group["rules"]}
DASHBOARD = json.loads((ROOT / "deploy/grafana/dashboards/phasetrack.json").read_bytes())


def test_the_rules_pass_their_cases():
    assert "SUCCESS" in run("promtool", "test", "rules", FOLDER / "rules.test.yml")


def test_every_alert_has_a_case_that_fires_and_one_that_does_not():
    tests = yaml.safe_load((FOLDER / "rules.test.yml").read_bytes())["tests"]
    cases = {(case["alertname"], "exp_alerts" in case) for test in tests for case in test["alert_rule_test"]}
    assert cases == {(alert, fires) for alert in ALERTS for fires in (True, False)}


def test_the_docs_list_every_alert_with_its_severity():
    listed = re.findall(
        r"^\| `(Phasetrack\w+)` \| (\w+) \|", (ROOT / "docs/monitoring.md").read_text("utf-8"), re.M
    )
    assert dict(listed) == {name: rule["labels"]["severity"] for name, rule in ALERTS.items()}


@pytest.fixture
def watched(serve, tmp_path):
    """A server, and a way to query a Prometheus that scrapes it with the shipped configuration."""
    program("prometheus")
    server = serve(env={"PHASETRACK_TOKEN": "to-write", "PHASETRACK_READ_TOKEN": "to-read"})
    config, address = (FOLDER / "prometheus.yml").read_text(), f"127.0.0.1:{free_port()}"
    for shipped, here in {
        "15s": "500ms",
        "/run/secrets/": "",
        "phasetrack:9464": server.http,
        "rules.yml": json.dumps(str(FOLDER / "rules.yml")),
    }.items():
        config = config.replace(shipped, here)
    (tmp_path / "prometheus.yml").write_text(config)
    (tmp_path / "read-token").write_text("to-read")

    def query(expression):
        variables = {"$job": "phasetrack", "$map": ".*", "$__rate_interval": "1m"}
        expression = re.sub(r"\$\w+", lambda found: variables[found[0]], expression)
        with suppress(OSError):  # it is still starting
            response = fetch(f"http://{address}/api/v1/query?{urlencode({'query': expression})}")
            if response.status != 503:
                assert response.status == 200, (expression, response.read())
                return [
                    row for row in json.load(response)["data"]["result"] if isfinite(float(row["value"][1]))
                ]
        return []

    flags = f"--config.file={tmp_path}/prometheus.yml", f"--storage.tsdb.path={tmp_path}/data"
    with running("prometheus", *flags, f"--web.listen-address={address}"):
        yield server, query


def test_every_panel_variable_and_rule_gets_data_from_a_real_prometheus(watched):
    server, query = watched
    targets = [target for panel in DASHBOARD["panels"] for target in panel.get("targets", ())]
    wanted = {target["expr"]: re.findall(r"{{(\w+)}}", target["legendFormat"]) for target in targets}
    for variable in DASHBOARD["templating"]["list"][1:]:
        selector, label = re.fullmatch(r"label_values\((.+), (\w+)\)", variable["query"]).groups()
        wanted[selector] = [label]
    for rule in ALERTS.values():
        wanted |= {metric: [] for metric in re.findall(r"phasetrack_\w+", rule["expr"])}

    def answered():
        with server.client(token="to-write") as client:
            feed(client.map("meter"))
            client.map("passing")
            client.delete_map("passing")
            with suppress(NotFoundError):
                client.get_map("passing")
        for expression, labels in list(wanted.items()):
            if any(set(labels) <= row["metric"].keys() for row in query(expression)):
                del wanted[expression]
        return not wanted

    eventually(lambda: query("up == 1"))
    with suppress(AssertionError):
        eventually(answered, seconds=30)
    assert not wanted
