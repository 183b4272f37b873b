"""Runs the image's build steps and entry command with no container. It takes minutes, so it is run by name:

pytest tests/deploy/image.py -s
"""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from phasetrack import Client
from phasetrack_service.models import MODELS
from tests.monitoring.fleet import fetch
from tests.programs import free_port

ROOT = Path(__file__).parents[2]


def instructions(folder):
    """For each stage, its instructions by keyword, with the image's paths moved into the folder."""
    text = (ROOT / "deploy/Dockerfile").read_text().replace("\\\n", " ")
    text = re.sub(r"(?<!\w)(/src|/opt/phasetrack|/var/lib/phasetrack|/tmp)\b", rf"{folder}\1", text)
    stages = [re.findall(r"^([A-Z]+) (.+)$", stage, re.M) for stage in text.split("\nFROM ")[1:]]
    return [{word: [rest for each, rest in stage if each == word] for word, _ in stage} for stage in stages]


def copy_context(target):
    for name in re.findall(r"^!(.+)$", (ROOT / ".dockerignore").read_text(), re.M):
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, target / name)


def compiled(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.nb?")}


@pytest.mark.timeout(1800)
def test_the_image_serves_every_model_and_compiles_nothing(tmp_path):
    build, final = instructions(tmp_path)
    copy_context(tmp_path / "src")
    path = f"{Path(sys.base_prefix, 'bin')}:{os.environ['PATH']}"
    for step in build["RUN"]:
        subprocess.run(step, shell=True, check=True, env=os.environ | {"PATH": path})
    # A layer keeps whole seconds only, which must not make the kernels look out of date.
    for source in (tmp_path / "opt").rglob("*.py"):
        os.utime(source, (0, int(source.stat().st_mtime)))

    env = dict(pair.split("=") for pair in final["ENV"][0].replace("$PATH", os.defpath).split())
    address, http = (f"127.0.0.1:{free_port()}" for _ in range(2))
    env |= {"PHASETRACK_LISTEN": address, "PHASETRACK_HTTP": http, "TMPDIR": env["HOME"]}
    command, start = json.loads(final["ENTRYPOINT"][0]) + json.loads(final["CMD"][0]), time.monotonic()
    with subprocess.Popen(command, env=env) as server:
        try:
            with Client(address) as client:
                for model in MODELS:
                    assert len(client.map(model, model=model).observe([1.0, 2.0])) == 2
            print(f"Every model answered within {time.monotonic() - start:.1f} s of the start")
            assert [fetch(f"http://{http}/{each}").status for each in ("", "vega.js", "metrics")] == [200] * 3
        finally:
            server.terminate()
    assert server.returncode == 0
    assert compiled(tmp_path / "tmp/kernels") == compiled(tmp_path / "opt/phasetrack/kernels") != {}
    subprocess.run(["du", "-sh", tmp_path / "opt/phasetrack"], check=True)
