"""Programs that some tests need, and that are not Python packages."""

import os
import random
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

import pytest


def program(name):
    """Its path. Without it the test is skipped, except in CI, which installs them all."""
    if path := shutil.which(name):
        return path
    return (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{name} is not on the PATH")


def run(name, *arguments, **options):
    """Its output. It must succeed."""
    done = subprocess.run([program(name), *arguments], capture_output=True, text=True, timeout=100, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@contextmanager
def running(name, *arguments):
    """A server, whose output pytest shows if the test fails."""
    with subprocess.Popen([program(name), *arguments]) as process:
        try:
            yield process
        finally:
            process.kill()


def free_port():
    """Below those that the system hands to clients, so that it stays free while its server restarts."""
    while True:
        with (
            suppress(OSError),
            socket.create_server(("127.0.0.1", random.randrange(20_000, 32_000))) as probe,
        ):
            return probe.getsockname()[1]


def eventually(condition, seconds=90):
    """The first true value of a function."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value
