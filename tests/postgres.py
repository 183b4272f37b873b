"""A real PostgreSQL server of the tests' own."""

import os
import shutil
import signal
import subprocess
import tempfile
import uuid
from pathlib import Path

import psycopg

from tests.programs import eventually, free_port, program

PASSWORD = "hunter2-secret"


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
