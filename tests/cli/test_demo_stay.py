import json
import re
import subprocess
import sys

import pytest

from tests.monitoring.fleet import fetch
from tests.programs import eventually


def test_streams_keep_running_at_the_printed_address_until_it_is_stopped():
    command = [sys.executable, "-m", "phasetrack_service.cli", "demo", "--stay"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as demo:
        try:
            home = next(found[0] for line in demo.stdout if (found := re.search(r"http://\S+", line)))

            def steps():
                return {each["name"]: each["steps"] for each in json.load(fetch(f"{home}api/fleet"))["maps"]}

            first = steps()
            assert len(first) == 5
            eventually(lambda: all(count > first[name] for name, count in steps().items()))
        finally:
            demo.terminate()
        assert demo.wait(60) == 0
    with pytest.raises(OSError, match="refused"):
        fetch(home)
