"""A small, real cluster on this machine: a Ray head, worker nodes and gateways."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil

from phasetrack_service.store.tables import shards_of
from phasetrack_service.testing import LocalServer
from tests.postgres import eventually, free_port, query


def signal_all(processes, number):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)


class Node:
    """`phasetrack node`, and all that it starts."""

    def __init__(self, log, env, *flags):
        command = [sys.executable, "-m", "phasetrack_service.cli", "node", *map(str, flags)]
        with log.open("w") as output:
            self._process = psutil.Popen(
                command, stdout=output, stderr=subprocess.STDOUT, env=os.environ | env
            )
        eventually(lambda: "Ray runtime started" in log.read_text() or self._process.poll() is not None)
        assert self._process.poll() is None, log.read_text()

    def processes(self):
        with suppress(psutil.NoSuchProcess):
            return [self._process, *self._process.children(recursive=True)]
        return []

    def kill(self):
        signal_all(self.processes(), signal.SIGKILL)
        self._process.wait()


class Cluster:
    def __init__(self, url, shards):
        names = [name for _, name in socket.if_nameindex()]
        assert names == ["lo"], "Ray runs only where there is no network: use tests/cluster/isolated.sh"
        self.url, self.shards = url, shards
        self.folder = Path(tempfile.mkdtemp(prefix="ray"))  # short, as it holds sockets
        self.env = {"RAY_AUTH_TOKEN": secrets.token_hex(16), "RAY_TMPDIR": str(self.folder)}
        self.env |= {"TMPDIR": str(self.folder), "PYTHONUNBUFFERED": "1"}
        self.workers, self._nodes, self._gateways = [], [], []

    def __enter__(self):
        port = free_port()
        self.head = f"127.0.0.2:{port}"  # for 127.0.0.1, Ray would look for a route to the outside
        self._node("--host", "127.0.0.2", "--port", port)
        self.add_worker()
        self.add_worker()
        return self

    def _node(self, *flags):
        self._nodes.append(Node(self.folder / f"node-{len(self._nodes)}.log", self.env, *flags))
        return self._nodes[-1]

    def add_worker(self):
        number = len(self._nodes)
        ports = "--min-worker-port", 10_000 + 500 * number, "--max-worker-port", 10_499 + 500 * number
        flags = "--host", f"127.0.0.{number + 2}", "--join", self.head, "--slots", 16
        self.workers.append(self._node(*flags, "--", *ports))

    def gateway(self, *flags, url=None, env=None):
        flags = "--cluster", self.head, "--shards", self.shards, *flags
        self._gateways.append(LocalServer(url or self.url, *map(str, flags), env=self.env | (env or {})))
        return self._gateways[-1].start()

    def shard_of(self, name):
        return int(shards_of([name], self.shards)[0])

    def epoch(self, shard):
        return query(self.url, "SELECT epoch FROM phasetrack.shards WHERE shard = %s", shard)[0][0]

    def owner(self, shard):
        """The worker node and the process whose connection holds the shard's lock."""
        return eventually(lambda: self._owner(shard))

    def _owner(self, shard):
        holders = """SELECT client_port FROM pg_locks JOIN pg_stat_activity USING (pid)
            WHERE locktype = 'advisory' AND objid = %s AND granted AND datname = current_database()"""
        ports = {port for (port,) in query(self.url, holders, shard)}
        for node in self.workers:
            for process in node.processes():
                with suppress(psutil.NoSuchProcess):
                    if any(connection.laddr.port in ports for connection in process.net_connections("tcp")):
                        return node, process
        return None

    def logs(self):
        return [path for path in self.folder.rglob("*") if path.suffix in (".log", ".out", ".err")]

    def __exit__(self, *_):
        for running in (*self._gateways, *reversed(self._nodes)):
            running.kill()
        shutil.rmtree(self.folder, ignore_errors=True)
