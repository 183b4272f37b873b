"""How far each model is from the processor's limit: instructions a reading, counted by valgrind."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from llvmlite import binding

from phasetrack_service import Tracker
from tests.benchmarks.timing import feeder, show, side_by_side

READINGS = {"trace": 100_000, "recsom": 100_000, "multimap": 200}


def warmed(model):
    run = feeder(Tracker(model, value_range=(0, 1)).observe, READINGS[model])
    run()
    return run


def counted(model):
    """Runs under valgrind, which counts only between the two switches."""
    run = warmed(model)
    for switch in ("on", "off"):
        subprocess.run(["callgrind_control", "-i", switch, str(os.getpid())], check=True, capture_output=True)
        run()


def measure(model):
    # valgrind poses as another processor, for which numba would compile other code.
    env = os.environ | {
        "NUMBA_CPU_NAME": binding.get_host_cpu_name(),
        "NUMBA_CPU_FEATURES": binding.get_host_cpu_features().flatten(),
    }
    nanoseconds = 1e9 * side_by_side(warmed(model))[0] / READINGS[model]
    with tempfile.TemporaryDirectory() as folder:
        command = [
            "valgrind",
            "--tool=callgrind",
            "--instr-atstart=no",
            f"--callgrind-out-file={Path(folder, 'out')}",
        ]
        command += [sys.executable, "-m", "tests.benchmarks.instructions", model]
        report = subprocess.run(command, env=env, check=True, capture_output=True, text=True).stderr
    instructions = int(re.search(r"Collected : (\d+)", report)[1]) / READINGS[model]
    return f"`{model}`", instructions, nanoseconds, instructions / nanoseconds


if __name__ == "__main__":
    if sys.argv[1:]:
        counted(sys.argv[1])
    else:
        show(
            "A reading",
            ["Model", "Instructions", "Nanoseconds", "Instructions a nanosecond"],
            map(measure, READINGS),
        )
