"""`phasetrack serve`."""

import logging
import re
import sys
from pathlib import Path
from typing import Any

import click

from .options import DEFAULT_SERVER, FILE, read_tokens, setting, store_option


class _Size(click.ParamType[int]):
    name = "size"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([KMGT])(I?)B?", str(value).upper())
        if not match:
            self.fail(f"{value!r} is not a size such as 512MB or 2GiB", param, ctx)
        number, prefix, binary = match.groups()
        return int(float(number) * (1024 if binary else 1000) ** ("KMGT".index(prefix) + 1))


@click.command()
@setting("--listen", metavar="HOST:PORT", default=DEFAULT_SERVER, help="For gRPC. Port 0 takes a free one.")
@setting("--http", metavar="HOST:PORT", default="127.0.0.1:9464", help="For metrics and the live page.")
@store_option
@setting("--memory", type=_Size(), default="1GB", help="The budget. Idle maps leave memory to keep to it.")
@setting("--queue", type=_Size(), default="128MB", help="For calls that wait. Past it they are refused.")
@setting("--max-maps", type=click.IntRange(1), default=1_000_000, help="Past it no map is created.")
@setting("--max-streams", type=click.IntRange(2), default=1024, help="Open streaming calls.")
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
      phasetrack serve --listen 0.0.0.0:50051 --tls-cert cert.pem --tls-key key.pem --token-file tokens
    """
    from ..access import Access
    from ..server.config import Config

    tokens = (
        read_tokens(token_file, "PHASETRACK_TOKEN"),
        read_tokens(read_token_file, "PHASETRACK_READ_TOKEN"),
    )
    config = Config(access=Access(tls_cert, tls_key, tls_client_ca, *tokens), **rest)
    _start_logging(log_level, log_format)

    from ..registry.registry import Registry
    from ..server.run import run
    from ..store import open_store

    run(config, lambda: Registry(open_store(store), memory, max_maps))


def _start_logging(level: str, form: str | None) -> None:
    """One event a line on standard error, libraries' warnings included."""
    import structlog
    from structlog import processors

    stamps: list[Any] = [processors.add_log_level, processors.TimeStamper("iso"), processors.format_exc_info]
    as_text = form == "text" if form else sys.stderr.isatty()
    render = structlog.dev.ConsoleRenderer() if as_text else processors.JSONRenderer()
    structlog.configure(
        [*stamps, render],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
    )
    handler = logging.StreamHandler()
    handler.setFormatter(structlog.stdlib.ProcessorFormatter(render, foreign_pre_chain=stamps))
    logging.basicConfig(handlers=[handler])
    logging.getLogger("aiohttp.server").disabled = True  # it quotes a malformed header, which may be a token
