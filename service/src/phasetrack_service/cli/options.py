"""Options that several commands share."""

import importlib.util
import os
from collections.abc import Callable, Sequence
from functools import partial, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import click
import platformdirs

from phasetrack.addresses import DEFAULT_ADDRESS
from phasetrack.types import Options

if TYPE_CHECKING:
    from phasetrack import Client

Command: TypeAlias = Callable[..., Any]
Connect: TypeAlias = Callable[[], "Client"]

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_FORMATS = {".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "jsonl", ".parquet": "parquet"}
SHARDS = click.IntRange(1, 1024)


def needs_extra(extra: str, module: str) -> None:
    if not importlib.util.find_spec(module):
        raise click.ClickException(f"this needs the {extra} extra: install phasetrack[{extra}]")


def setting(flag: str, *names: str, **attributes: Any) -> Callable[[Command], Command]:
    """An option that an environment variable can set too: `--max-maps` is PHASETRACK_MAX_MAPS."""
    variable = "PHASETRACK_" + flag.removeprefix("--").replace("-", "_").upper()
    return click.option(flag, *names, envvar=variable, show_envvar=True, **attributes)


def with_options(command: Command, options: Sequence[Callable[[Command], Command]]) -> Command:
    for option in reversed(options):
        command = option(command)
    return command


def format_of(output: Path | str) -> str:
    """The format of results that a file's name asks for."""
    return _FORMATS.get(Path(output).suffix.lower(), "csv")


def read_tokens(file: Path | None, variable: str) -> tuple[str, ...]:
    """One a line, but for comments. They never come from a flag, which other users could see."""
    text = file.read_text("utf-8-sig", "replace") if file else os.environ.get(variable, "")
    lines = map(str.strip, text.splitlines())
    tokens = tuple(line for line in lines if line and not (file and line.startswith("#")))
    if file and not tokens:
        raise click.UsageError(f"{file} holds no token")
    return tokens


store_option = setting(
    "--store",
    metavar="PATH_OR_URL",
    default=lambda: str(platformdirs.user_data_path("phasetrack") / "maps.db"),
    show_default="maps.db in the user's data folder",
    help="A SQLite file, or a postgresql:// address.",
)


def client_options(default: str | None = DEFAULT_ADDRESS) -> Callable[[Command], Command]:
    """Give the command `connect`, which makes a client; it is None if there is no server to use.

    Where a server is optional, only the flag chooses one: the environment must not turn a local run
    into a write to a server.
    """
    server = setting if default else click.option
    options = (
        server("--server", metavar="HOST:PORT", default=default, help="A running server."),
        setting("--token-file", type=FILE, help="A bearer token. Or set PHASETRACK_TOKEN."),
        setting("--tls", is_flag=True, help="Use TLS, trusting the system's authorities."),
        setting("--ca", type=FILE, help="Use TLS, trusting this authority."),
        setting("--cert", type=FILE, help="A client certificate, for mutual TLS."),
        setting("--key", type=FILE, help="Its private key."),
        setting("--insecure", is_flag=True, help="Send the token beyond loopback without TLS."),
        setting("--timeout", type=click.FloatRange(0.01), default=30.0, help="Seconds to retry a call for."),
    )

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(server: str | None, token_file: Path | None, **rest: Any) -> Any:
            how = {name: rest.pop(name) for name in ("tls", "ca", "cert", "key", "insecure", "timeout")}
            token = next(iter(read_tokens(token_file, "PHASETRACK_TOKEN")), None)
            return command(connect=partial(_connect, server, token=token, **how) if server else None, **rest)

        return with_options(run, options)

    return decorate


def _connect(server: str, **how: Any) -> "Client":
    from phasetrack import Client

    return Client(server, **how)


def _parameters(
    _context: click.Context, _option: click.Parameter, pairs: Sequence[str]
) -> dict[str, float] | None:
    try:
        return {name: float(value) for name, value in (pair.split("=") for pair in pairs)} or None
    except ValueError:
        raise click.BadParameter("write NAME=NUMBER") from None


parameters_option = click.option(
    "--set",
    "parameters",
    metavar="NAME=NUMBER",
    multiple=True,
    callback=_parameters,
    help="A model parameter.",
)

_MAP_OPTIONS = (
    click.option("--model", metavar="NAME", help="trace (the default), recsom or multimap."),
    click.option("--seed", type=int, help="Fixes the map's random choices."),
    click.option(
        "--range", "value_range", type=(float, float), metavar="LOW HIGH", help="Of the readings, if known."
    ),
    parameters_option,
    click.option("--timezone", metavar="ZONE", help="Of times that have no offset, such as Europe/Paris."),
    click.option("--label-hours", is_flag=True, default=None, help="Label readings by their hour, for a χ."),
    click.option(
        "--interval", type=float, metavar="SECONDS", help="Between readings, if it should not be learned."
    ),
    click.option(
        "--on-change", is_flag=True, default=None, help="The sensor publishes only when it changes."
    ),
    click.option("--cumulative", is_flag=True, default=None, help="Values are a register, such as kWh."),
    click.option(
        "--stale-after", type=float, metavar="SECONDS", help="Of silence, before the stream is stale."
    ),
)


def map_options(command: Command) -> Command:
    """Give the command `options`: the map's settings that the user gave."""

    @wraps(command)
    def run(**rest: Any) -> Any:
        given = {name: rest.pop(name) for name in Options.__annotations__}
        return command(options={name: value for name, value in given.items() if value is not None}, **rest)

    return with_options(run, _MAP_OPTIONS)
