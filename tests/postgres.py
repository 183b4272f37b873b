"""A real PostgreSQL server of the tests' own."""

import os
import random
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import uuid
from contextlib import suppress
from pathlib import Path

import psycopg

from tests.programs import program

PASSWORD = "hunter2-secret"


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


class Postgres:
    def __init__(self):
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
        self._programs = Path(debian[-1] if debian else program("initdb")).resolve().parent
        self._folder = Path(tempfile.mkdtemp(prefix="phasetrack-postgres-"))
        # It refuses to run as root. Popen's own `user` would fork, which gRPC's threads do not survive.
        self._as = ["setpriv", "--reuid=nobody"] if os.geteuid() == 0 else []
        self.port = free_port()
        (self._folder / "password").write_text(PASSWORD)
        if self._as:
            shutil.chown(self._folder, "nobody")
        flags = "-D data -U tester -A scram-sha-256 --pwfile password -E UTF8 --no-locale --no-sync"
        assert self._run("initdb", *flags.split()).wait() == 0

    def _run(self, name, *flags):
        command = [*self._as, self._programs / name, *flags]
        return subprocess.Popen(command, cwd=self._folder, stdout=subprocess.DEVNULL)

    def start(self):
        self._process = self._run("postgres", "-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", "")
        eventually(lambda: self._run("pg_isready", "-h", "127.0.0.1", "-p", str(self.port)).wait() == 0)

    def crash(self):
        """With no checkpoint and no goodbye, so that the next start recovers from the write-ahead log."""
        self._process.send_signal(signal.SIGQUIT)
        self._process.wait()

    def url(self, database="postgres"):
        return f"postgresql://tester:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def database(self, options=""):
        """The address of a new, empty one."""
        name = f"test_{uuid.uuid4().hex[:12]}"
        query(self.url(), f"CREATE DATABASE {name} {options}")
        return self.url(name)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.crash()
        shutil.rmtree(self._folder)


def query(url, statement, *parameters):
    with psycopg.connect(url, autocommit=True) as database:
        cursor = database.execute(statement, parameters or None)
        return cursor.fetchall() if cursor.description else None
