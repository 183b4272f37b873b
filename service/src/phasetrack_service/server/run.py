"""A server's life: bind, load, serve, drain."""

import asyncio
import gc
import os
import signal
import ssl
from collections.abc import Callable
from contextlib import AsyncExitStack
from types import SimpleNamespace
from typing import Any

import grpc
import structlog
import uvloop
from aiohttp import web
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from phasetrack.addresses import split_address
from phasetrack.connection import KEEPALIVE_MS
from phasetrack.errors import InvalidInputError
from phasetrack.limits import MAX_MESSAGE_BYTES
from phasetrack.messages import SERVICE

from ..monitoring.http import make_app
from ..monitoring.metrics import Metrics
from ..registry.backend import Backend
from .api import Api
from .config import Config
from .gate import Gate

_OPTIONS = (
    ("grpc.so_reuseport", 0),  # or a second server would silently share the port
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    ("grpc.enable_channelz", 0),
    ("grpc.keepalive_time_ms", 3 * KEEPALIVE_MS),
    ("grpc.http2.min_ping_interval_without_data_ms", KEEPALIVE_MS // 2),
    ("grpc.keepalive_permit_without_calls", 1),
)

_log = structlog.get_logger()


def run(config: Config, make_backend: Callable[[], Backend]) -> None:
    """Serve until SIGTERM or SIGINT."""
    uvloop.run(_serve(config, make_backend))


async def _serve(config: Config, make_backend: Callable[[], Backend]) -> None:
    stop, loop = asyncio.Event(), asyncio.get_running_loop()

    def stop_in_time() -> None:
        stop.set()
        loop.call_later(config.grace, _give_up)

    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, stop_in_time)

    async with AsyncExitStack() as stack:
        tls, backend = config.access.ssl_context(), make_backend()
        stack.push_async_callback(backend.close)
        metrics = Metrics(backend, config.metric_maps, config.metric_pattern)
        gate, healthy = (
            Gate(config.access, metrics, config.queue, config.max_streams),
            health.aio.HealthServicer(),
        )

        async def report(serving: bool) -> None:
            status = health_pb2.HealthCheckResponse
            for service in ("", SERVICE):
                await healthy.set(service, status.SERVING if serving else status.NOT_SERVING)

        await report(False)
        server = grpc.aio.server(handlers=[Api(backend, gate).handlers()], options=_OPTIONS)
        _add_standard_services(server, healthy)
        listen = _bind(server, config)
        await server.start()
        stack.push_async_callback(server.stop, 0.5)
        if config.probe:
            stack.push_async_callback((await _start_probe(config.probe, healthy)).stop, 0)

        app = make_app(
            backend,
            metrics,
            config.access,
            config.insecure,
            lambda: gate.open and not stop.is_set(),
        )
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=2)
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        http = await _bind_http(runner, config.http, tls)

        await backend.open()
        gc.freeze()  # what is loaded by now is never garbage, and scanning it would pause every call
        gc.enable()
        gate.start()
        await report(True)
        _log.info("serving", listen=listen, http=http, tls=bool(tls), tokens=config.access.uses_tokens)
        await stop.wait()
        _log.info("draining")
        await report(False)
        await gate.drain()
    _log.info("stopped")


def _add_standard_services(server: grpc.aio.Server, healthy: health_pb2_grpc.HealthServicer) -> None:
    """As generic handlers alone. gRPC waits anew for each registered method on every call, of any method."""
    generic: Any = SimpleNamespace(
        add_generic_rpc_handlers=server.add_generic_rpc_handlers,
        add_registered_method_handlers=lambda *_: None,
    )
    health_pb2_grpc.add_HealthServicer_to_server(healthy, generic)
    reflection.enable_server_reflection((SERVICE, health.SERVICE_NAME, reflection.SERVICE_NAME), generic)


def _give_up() -> None:
    """A store that does not answer must not keep the process alive. Whatever was acknowledged is stored."""
    _log.error("stopped before draining, as --grace has passed")
    os._exit(1)


def _bind(server: grpc.aio.Server, config: Config) -> str:
    access = config.access
    try:
        if access.cert and access.key:
            authority = access.client_ca.read_bytes() if access.client_ca else None
            pair = access.key.read_bytes(), access.cert.read_bytes()
            port = server.add_secure_port(
                config.listen, grpc.ssl_server_credentials([pair], authority, bool(authority))
            )
        else:
            port = server.add_insecure_port(config.listen)
    except RuntimeError:
        raise _cannot_listen(config.listen) from None
    return f"{split_address(config.listen)[0]}:{port}"


async def _start_probe(address: str, healthy: health_pb2_grpc.HealthServicer) -> grpc.aio.Server:
    """Anyone may call it, so it takes only a few small messages."""
    options = (("grpc.so_reuseport", 0), ("grpc.max_receive_message_length", 1024))
    server = grpc.aio.server(options=options, maximum_concurrent_rpcs=64)
    health_pb2_grpc.add_HealthServicer_to_server(healthy, server)
    try:
        server.add_insecure_port(address)
    except RuntimeError:
        raise _cannot_listen(address) from None
    await server.start()
    return server


async def _bind_http(runner: web.AppRunner, address: str, tls: ssl.SSLContext | None) -> str:
    host, port = split_address(address)
    try:
        await web.TCPSite(runner, host.strip("[]"), port, ssl_context=tls).start()
    except OSError:
        raise _cannot_listen(address) from None
    return f"{host}:{runner.addresses[0][1]}"


def _cannot_listen(address: str) -> InvalidInputError:
    return InvalidInputError(
        f"cannot listen on {address}: the port is in use, or the host is not this machine"
    )
