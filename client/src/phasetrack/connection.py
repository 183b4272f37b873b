"""A client's connection: credentials, deadlines, retries and typed errors."""

import os
import random
import time
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias, TypedDict, TypeVar

import grpc

from . import errors
from .addresses import is_loopback
from .limits import MAX_MESSAGE_BYTES
from .messages import REASON_KEY
from .transport import Connect, Duplex
from .writers import Lease

R = TypeVar("R")
T = TypeVar("T")
File: TypeAlias = str | os.PathLike[str]

KEEPALIVE_MS = 20_000
_OPTIONS = (
    ("grpc.max_receive_message_length", 2 * MAX_MESSAGE_BYTES),
    ("grpc.keepalive_time_ms", KEEPALIVE_MS),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 500),
    ("grpc.minimal_stack", 1),  # among other things no retries, which are `Connection.retry`'s
    ("grpc.enable_channelz", 0),
    ("grpc.use_local_subchannel_pool", 1),  # a connection of its own, which the server treats as one client
)
_BY_REASON = {
    kind.reason: kind
    for kind in vars(errors).values()
    if isinstance(kind, type) and issubclass(kind, errors.PhasetrackError)
}
_BY_CODE = {  # what gRPC itself reports
    "DEADLINE_EXCEEDED": errors.DeadlineError,
    "RESOURCE_EXHAUSTED": errors.LimitError,
    "UNIMPLEMENTED": errors.PhasetrackError,
}
FAILURES = (grpc.RpcError, TimeoutError, ConnectionError)
"""What a transport raises."""
_RETRIED = (errors.UnavailableError, errors.OverloadedError, errors.StoreError)


class ConnectionOptions(TypedDict, total=False):
    timeout: float
    """Seconds for which a call is retried: 60."""
    token: str | None
    tls: bool
    """Use TLS, trusting the system's authorities."""
    ca: File | None
    """Use TLS, trusting the authority in this file."""
    cert: File | None
    """With `key`, a client certificate for mutual TLS."""
    key: File | None
    insecure: bool
    """Let the token leave this machine without TLS."""


class Connection:
    def __init__(
        self,
        connect: Connect,
        address: str,
        timeout: float = 60.0,
        token: str | None = None,
        tls: bool = False,
        ca: File | None = None,
        cert: File | None = None,
        key: File | None = None,
        insecure: bool = False,
    ) -> None:
        if (cert is None) != (key is None):
            raise errors.InvalidInputError("a client certificate needs both cert and key")
        credentials = None
        if tls or ca or cert:
            credentials = grpc.ssl_channel_credentials(
                *(Path(p).read_bytes() if p else None for p in (ca, key, cert))
            )
        elif token and not insecure and not is_loopback(address):
            raise errors.InvalidInputError(f"a token for {address} needs TLS, or else insecure=True")
        if token and not (token.isascii() and token.isprintable()):
            raise errors.InvalidInputError("a token is one line of printable ASCII")
        self.address, self.timeout = address, timeout
        # gRPC would send even a loopback call, and its token, to the environment's HTTP proxy.
        proxy = "grpc.enable_http_proxy", int(not is_loopback(address))
        self.transport = connect(address, credentials, (*_OPTIONS, proxy))
        self._metadata = (("authorization", f"Bearer {token}"),) if token else None
        self._idle: list[Lease] = []
        self._closed = False

    async def close(self) -> None:
        self._closed = True
        await self.transport.close()

    def writer(self) -> Lease:
        """One that has no call under way."""
        try:
            return self._idle.pop()
        except IndexError:
            return Lease(self._idle)

    def call(self, method: str, request: bytes) -> Awaitable[bytes]:
        return self.retry(self.unary(method), request)

    def unary(self, method: str) -> Callable[[bytes, float], Awaitable[bytes]]:
        return partial(self.transport.call, method, self._metadata)

    def open(self, method: str, only_request: bytes | None = None) -> Duplex:
        return self.transport.open(method, self._metadata, only_request)

    async def retry(self, attempt: Callable[[R, float], Awaitable[T]], request: R) -> T:
        """Try until the deadline. Every call is a read, idempotent or numbered, so trying again is safe."""
        left, pause, unanswered = self.timeout, 0.02, None
        deadline = time.monotonic() + left
        while not self._closed:
            try:
                return await attempt(request, left)
            except FAILURES as failure:
                error = self.typed(failure)
            left = deadline - time.monotonic() - pause
            if type(error) not in _RETRIED:
                raise error
            if isinstance(error, errors.UnavailableError):
                unanswered = error  # that try may have been applied, whatever later ones are told
            if left < pause:
                raise unanswered or error
            await self.transport.sleep(pause * random.uniform(0.5, 1))
            pause = min(2 * pause, 0.5)
        raise unanswered or errors.InvalidInputError("the client is closed")

    def typed(self, failure: grpc.RpcError | TimeoutError | ConnectionError) -> errors.PhasetrackError:
        if isinstance(failure, TimeoutError):
            return errors.DeadlineError(f"{self.address} did not answer within {self.timeout:g} s")
        if isinstance(failure, ConnectionError):
            return errors.UnavailableError(f"no answer from {self.address}: {failure}")
        trailers: Any = failure.trailing_metadata() or ()
        for key, reason in trailers:
            if key == REASON_KEY:
                return _BY_REASON.get(reason, errors.PhasetrackError)(failure.details())
        kind = _BY_CODE.get(failure.code().name, errors.UnavailableError)
        return kind(f"no answer from {self.address}: {failure.details()}")
