"""Time and memory of `phasetrack track` on large made-up files: python -m tests.benchmarks.files [ROWS]."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

METERS = 5000
CASES = {
    "iso.csv": (),
    "european.csv": (),
    "quoted-with-offsets.csv": (),
    "table.parquet": (),
    "lines.jsonl": (),
    "fleet.csv": ("--by", "meter"),
}


def readings(steps):
    noise = np.random.default_rng(0).normal(0, 10, len(steps))
    values = (500 + 400 * np.sin(steps * 2 * np.pi / 1440) + noise).round(3)
    return pl.DataFrame({"time": np.datetime64("2000-01-01", "us") + steps.astype("m8[m]"), "value": values})


def write(path, count):
    rows, iso = np.arange(count), "%Y-%m-%d %H:%M:%S"
    frame = readings(rows // METERS if path.stem == "fleet" else rows)
    {
        "iso": lambda: frame.write_csv(path, datetime_format=iso),
        "european": lambda: frame.write_csv(
            path, separator=";", decimal_comma=True, datetime_format="%d/%m/%Y %H:%M"
        ),
        "quoted-with-offsets": lambda: frame.write_csv(
            path, quote_style="always", datetime_format=iso + "+01:00"
        ),
        "table": lambda: frame.write_parquet(path),
        "lines": lambda: frame.write_ndjson(path),
        "fleet": lambda: frame.with_columns(meter=rows % METERS).write_csv(path, datetime_format=iso),
    }[path.stem]()


def measure(path, options):
    command = [sys.executable, "-m", "phasetrack_service.cli", "track", path, *options]
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, f"{path.name} was not tracked"
    wall, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    return f"{wall:6.1f} s {cpu:6.1f} s of CPU {usage.ru_maxrss >> 10:6,} MB"


def main(count):
    with tempfile.TemporaryDirectory() as folder:
        for name, options in CASES.items():
            path = Path(folder, name)
            # A child inherits its parent's peak memory, so the parent must not build the file.
            writer = multiprocessing.get_context("spawn").Process(target=write, args=(path, count))
            writer.start()
            writer.join()
            print(f"{name:24} {measure(path, options)}", flush=True)
            path.unlink()


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10_000_000)
