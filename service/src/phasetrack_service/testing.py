"""A real server in a process of its own, for demonstrations and for your tests.

with LocalServer(tmp_path / "maps.db") as server, server.client() as client:
    ...
"""

import json
import os
import signal
import subprocess
import sys
import threading
import urllib.request
from collections.abc import Mapping
from typing import Any, Self

from phasetrack import Client, UnavailableError


class LocalServer:
    """`phasetrack serve` on free loopback ports, which it keeps when it is started again."""

    def __init__(
        self, store: str | os.PathLike[str], *flags: str, env: Mapping[str, str] | None = None
    ) -> None:
        self.store, self.flags = store, flags
        self.address = self.http = "127.0.0.1:0"
        self.log: list[str] = []
        # The user's own settings, such as a token or a cluster, are for their own server.
        self._env = {k: v for k, v in os.environ.items() if not k.startswith("PHASETRACK_")} | dict(env or {})

    def start(self) -> Self:
        """Return once it is serving."""
        command = [sys.executable, "-m", "phasetrack_service.cli", "serve", "--store", os.fspath(self.store)]
        command += ["--listen", self.address, "--http", self.http, "--log-format", "json", *self.flags]
        self.process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=self._env)
        lines = self.process.stderr or ()
        try:
            for line in lines:
                self.log.append(line)
                if '"event": "serving"' in line:
                    event = json.loads(line)
                    self.address, self.http = event["listen"], event["http"]
                    break
            else:
                raise UnavailableError(f"the server did not start: {''.join(self.log[-5:]).strip()}")
        except BaseException:
            self.kill()
            raise
        self._reader = threading.Thread(target=self.log.extend, args=(lines,), daemon=True)
        self._reader.start()
        return self

    def stop(self) -> int:
        """Drain it, and return its exit status."""
        self.process.send_signal(signal.SIGTERM)
        status = self.process.wait()
        self._reader.join(5)
        return status

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def client(self, **options: Any) -> Client:
        return Client(self.address, **options)

    def metrics(self) -> str:
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"http://{self.http}/metrics", timeout=30) as response:
            return str(response.read(), "utf-8")

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()
