import json
import subprocess
import sys

import pytest

from phasetrack_service.cli import phasetrack as group
from phasetrack_service.cli.serve import serve as serve_command


def test_help_has_examples_and_imports_nothing_heavy():
    assert all("Example" in command.help for command in (group, *group.commands.values()))
    probe = (
        "import sys, phasetrack_service.cli; print({'numpy', 'numba', 'grpc', 'polars'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", probe], text=True) == "set()\n"


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["serve", "--memory", "lots"], 2, "not a size"),
        (["serve", "--listen", "50051"], 1, "HOST:PORT"),
        (["maps", "create", "m", "--set", "units"], 2, "NAME=NUMBER"),
        (["frobnicate"], 2, "No such command"),
    ],
)
def test_an_error_is_one_line(phasetrack, arguments, status, cause):
    (line,) = phasetrack(*arguments, status=status).stderr.splitlines()
    assert cause in line


@pytest.mark.parametrize("flag", ["--listen", "--http"])
def test_a_taken_port_is_a_clear_error(phasetrack, server, tmp_path, flag):
    taken = server.address if flag == "--listen" else server.http
    free = "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0", "--store", tmp_path
    (line,) = phasetrack("serve", *free, flag, taken, status=1).stderr.splitlines()
    assert f"cannot listen on {taken}" in line


def test_every_setting_has_an_environment_variable(serve):
    assert all(option.envvar for option in serve_command.params)
    server = serve(env={"PHASETRACK_MAX_MAPS": "1"})
    with server.client() as client, pytest.raises(ValueError, match="at most 1 maps"):
        client.create_maps(["a", "b"])
    assert server.stop() == 0
    assert [json.loads(line)["event"] for line in server.log] == ["serving", "draining", "stopped"]


def test_the_demo_shows_chi_falling(phasetrack):
    lines = phasetrack("demo").stdout.splitlines()
    chi = [float(line.split()[1]) for line in lines if line[:8].strip().isdecimal()]
    assert chi[0] > chi[-1] == 0
    assert "10 phases for 10 states." in lines
