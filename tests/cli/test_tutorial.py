"""The tutorial's commands run, and print what it shows. The test's server stands for `phasetrack serve`."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def test_the_tutorial_goes_from_an_export_to_a_live_map(server, client, name, tmp_path):
    shutil.copytree(DOCS / "examples", tmp_path / "docs" / "examples")
    text = (DOCS / "tutorial.md").read_text("utf-8").replace("127.0.0.1:50051", server.address)
    text = re.sub(r"\bhome\b", name, text).replace("\\\n", "")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for language, block in re.findall(r"```(console|python)\n(.*?)```", text, re.DOTALL):
        if language == "python":
            subprocess.run([sys.executable, "-c", block], check=True)
            continue
        for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
            done = subprocess.run(
                command, shell=True, cwd=tmp_path, env=environment, capture_output=True, text=True
            )
            assert bool(done.returncode) == shown.startswith("phasetrack: "), done.stderr
            for line in shown.splitlines():
                assert line.removesuffix("...") in done.stdout + done.stderr

    status = client.get_map(name).status()
    assert (status.steps, status.skipped, status.phase_count) == (1010, 0, 24)
    assert (tmp_path / "meter.html").exists()
