"""What phasetrack is timed against. `python -m tests.benchmarks.peers NAME PORT` serves one on loopback."""

import http.client
import json
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

import grpc
import numpy as np
import uvloop


class NumpyMap:
    """Algorithm 1 of the 2019 paper, with its constants, as one would first write it."""

    places = np.linspace(0, 1, 500)
    blur = np.exp(-0.5 * (np.arange(-25, 26) / 6.25) ** 2)

    def __init__(self):
        self.inputs, self.contexts = np.random.default_rng(0).random((2, 500))
        self.winner = 0.0

    def observe(self, values):
        inputs, contexts, places = self.inputs, self.contexts, self.places
        for value in values:
            before = self.winner
            by_input = np.maximum(1 - np.abs(inputs - value) / 0.4, 0)
            by_context = np.maximum(1 - np.abs(contexts - before) / 0.4, 0)
            self.winner = places[np.convolve((by_input + by_context) / 2, self.blur, "same").argmax()]
            pull = 0.1 * np.maximum(1 - np.abs(places - self.winner) / 0.05, 0)
            inputs += pull * (value - inputs)
            contexts += pull * (before - contexts)


def serve_river(port):
    """river's k-means on value and slope, and, as the least that river can do, a running z-score."""
    import uvicorn
    from fastapi import FastAPI
    from river import anomaly, cluster

    app, kmeans, scorer, last = FastAPI(), cluster.KMeans(8, seed=0), anomaly.GaussianScorer(), [0.0]

    @app.post("/kmeans")
    async def phases(values: list[float]) -> list[int]:
        slopes, last[0] = np.diff(values, prepend=last[0]).tolist(), values[-1]
        return [
            kmeans.learn_predict_one({"value": v, "slope": s}) for v, s in zip(values, slopes, strict=True)
        ]

    @app.post("/score")
    async def scores(values: list[float]) -> list[float]:
        return [(scorer.score_one(None, value), scorer.learn_one(None, value))[0] for value in values]

    uvicorn.run(app, host="127.0.0.1", port=port, log_level="error", timeout_keep_alive=600)


def serve_empty(port, folder):
    async def nothing(request, _context):
        return request

    async def commit_only(request, _context):
        commit()
        return request

    async def serve():
        calls = {"Call": nothing, "Commit": commit_only}
        handlers = {name: grpc.unary_unary_rpc_method_handler(call) for name, call in calls.items()}
        server = grpc.aio.server(handlers=[grpc.method_handlers_generic_handler("Empty", handlers)])
        server.add_insecure_port(f"127.0.0.1:{port}")
        await server.start()
        await server.wait_for_termination()

    with one_commit(Path(folder, "handler.db")) as commit:
        uvloop.run(serve())


@contextmanager
def _running(name, *arguments):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with subprocess.Popen(
        [sys.executable, "-m", "tests.benchmarks.peers", name, str(port), *arguments]
    ) as process:
        try:
            for _ in range(600):
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            yield port
        finally:
            process.kill()


@contextmanager
def river_behind_fastapi():
    """Gives `post(path, values)`, over one kept connection."""
    with _running("river") as port, closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:

        def post(path, values):
            connection.request(
                "POST", path, json.dumps(values.tolist()).encode(), {"Content-Type": "application/json"}
            )
            assert len(json.load(connection.getresponse())) == len(values)

        yield post


@contextmanager
def empty_handlers(folder):
    """Gives a call that does nothing, and one that only commits."""
    with _running("empty", folder) as port, grpc.insecure_channel(f"127.0.0.1:{port}") as channel:
        yield [
            partial(channel.unary_unary(f"/Empty/{name}"), bytes(64), timeout=60)
            for name in ("Call", "Commit")
        ]


@contextmanager
def one_commit(path):
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE log (data)"
        )
        yield lambda: database.execute("INSERT INTO log VALUES (?)", (bytes(64),))


if __name__ == "__main__":
    {"river": serve_river, "empty": serve_empty}[sys.argv[1]](int(sys.argv[2]), *sys.argv[3:])
