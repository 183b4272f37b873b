"""`phasetrack serve`."""

import gc
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import click

from phasetrack.addresses import DEFAULT_ADDRESS

from .options import FILE, SHARDS, needs_extra, read_tokens, setting, store_option

if TYPE_CHECKING:
    from ..registry.backend import Backend


class _Size(click.ParamType[int]):
    name = "size"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([KMGT])(I?)B?", str(value).upper())
        if not match:
            self.fail(f"{value!r} is not a size such as 512MB or 2GiB", param, ctx)
        number, prefix, binary = match.groups()
        return int(float(number) * (1024 if binary else 1000) ** ("KMGT".index(prefix) + 1))


@click.command()
@setting("--listen", metavar="HOST:PORT", default=DEFAULT_ADDRESS, help="For gRPC. Port 0 takes a free one.")
@setting("--http", metavar="HOST:PORT", default="127.0.0.1:9464", help="For metrics and the live page.")
@setting(
    "--probe", metavar="HOST:PORT", help="For gRPC health checks alone, without TLS, as a kubelet needs."
)
@store_option
@setting("--cluster", metavar="HOST:PORT", help="Be a gateway to shards on the Ray cluster with this head.")
@setting("--shards", type=SHARDS, help="Of a cluster's store, fixed when it is made: 8 unless given.")
@setting("--memory", type=_Size(), default="1GB", help="The budget. Idle maps leave memory to keep to it.")
@setting("--queue", type=_Size(), default="128MB", help="For calls that wait. Past it they are refused.")
@setting("--max-maps", type=click.IntRange(1), default=1_000_000, help="Past it no map is created.")
@setting("--max-streams", type=click.IntRange(2), default=1024, help="Open streaming calls.")
@setting("--grace", type=click.FloatRange(0), default=100.0, help="Seconds to drain for after SIGTERM.")
@setting("--metric-maps", type=click.IntRange(0), default=250, help="Maps that get series of their own.")
@setting("--metric-pattern", metavar="GLOB", default="*", help="Which maps those may be.")
@setting("--tls-cert", type=FILE, help="The server's certificate chain, in PEM.")
@setting("--tls-key", type=FILE, help="Its private key.")
@setting("--tls-client-ca", type=FILE, help="Ask clients for a certificate from this authority.")
@setting("--token-file", type=FILE, help="Read-write tokens, one a line. Or set PHASETRACK_TOKEN.")
@setting("--read-token-file", type=FILE, help="Read-only tokens. Or set PHASETRACK_READ_TOKEN.")
@setting("--insecure", is_flag=True, help="Listen beyond loopback without TLS and credentials.")
@setting("--log-level", type=click.Choice(["debug", "info", "warning", "error"]), default="info")
@setting("--log-format", type=click.Choice(["json", "text"]), help="By default, text only on a terminal.")
def serve(
    store: str,
    cluster: str | None,
    shards: int | None,
    memory: int,
    max_maps: int,
    tls_cert: Path | None,
    tls_key: Path | None,
    tls_client_ca: Path | None,
    token_file: Path | None,
    read_token_file: Path | None,
    log_level: str,
    log_format: str | None,
    **rest: Any,
) -> None:
    """Run the server.

    \b
    Examples:
      phasetrack serve
      phasetrack serve --store /var/lib/phasetrack/maps.db --memory 4GB
      phasetrack serve --store postgresql://phasetrack@db/maps --cluster 10.0.0.1:6379
      phasetrack serve --listen 0.0.0.0:50051 --tls-cert cert.pem --tls-key key.pem --token-file tokens
    """
    gc.disable()  # until the server is up: importing and loading make many objects and no garbage

    from ..access import Access
    from ..server.config import Config
    from ..server.logs import start_logging

    tokens = (
        read_tokens(token_file, "PHASETRACK_TOKEN"),
        read_tokens(read_token_file, "PHASETRACK_READ_TOKEN"),
    )
    config = Config(access=Access(tls_cert, tls_key, tls_client_ca, *tokens), **rest)
    start_logging(log_level, log_format)

    from ..server.run import run

    if cluster:
        run(config, _gateway(cluster, store, shards, memory, max_maps))
    elif shards in (None, 1):
        run(config, _single(store, memory, max_maps))
    else:
        raise click.UsageError("--shards needs --cluster")


def _single(store: str, memory: int, max_maps: int) -> Callable[[], "Backend"]:
    from ..registry.fenced import Fenced
    from ..registry.registry import Registry
    from ..store import is_postgres, open_store

    if not is_postgres(store):
        return lambda: Registry(open_store(store), memory, max_maps)
    needs_extra("postgres", "psycopg")
    return lambda: cast("Backend", Fenced(Registry(open_store(store), memory, max_maps)))


def _gateway(
    head: str, store: str, shards: int | None, memory: int, max_maps: int
) -> Callable[[], "Backend"]:
    from ..store import is_postgres

    if not is_postgres(store):
        raise click.UsageError("a cluster needs --store postgresql://...")
    needs_extra("cluster", "ray")
    needs_extra("cluster", "psycopg")
    from ..cluster.gateway import Gateway
    from ..cluster.remote import find_shards

    # Before the server takes the signals, as Ray takes them too.
    found = find_shards(head, store, shards, memory)
    return lambda: Gateway(found, max_maps)
