"""`phasetrack maps`."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import click
import msgspec

from phasetrack.types import Description, Options

from .options import Connect, client_options, map_options

if TYPE_CHECKING:
    from phasetrack.streams import Update

_json_option = click.option("--json", "as_json", is_flag=True, help="JSON, for scripts.")
_LISTED = ("state", "steps", "phase", "label", "phase_count", "chi", "change_count", "last_time")


@click.group()
def maps() -> None:
    """List, show, create, delete, move and tail served maps.

    \b
    Examples:
      phasetrack maps list --contains school
      phasetrack maps create meter-1 meter-2 --timezone Europe/Paris --cumulative
      phasetrack maps export meter-1 meter-1.map
      phasetrack maps tail meter-1 --json
    """


@maps.command("list")
@click.option("--contains", default="", metavar="TEXT", help="Only names that contain this.")
@_json_option
@client_options()
def list_maps(connect: Connect, contains: str, as_json: bool) -> None:
    """List the maps."""
    with connect() as client:
        found = list(client.list_maps(contains))
    if as_json:
        _echo_json(found)
    else:
        rows = ([s.name, s.settings.model, *(getattr(s, field) for field in _LISTED)] for s in found)
        _echo_table(rows, ("name", "model", *_LISTED))


@maps.command()
@click.argument("name")
@_json_option
@client_options()
def show(connect: Connect, name: str, as_json: bool) -> None:
    """Show a map's status, settings, phases and changes."""
    with connect() as client:
        description = client.get_map(name).describe()
    if as_json:
        _echo_json(description)
    else:
        _echo_description(description)


def _echo_description(description: Description) -> None:
    facts = msgspec.structs.asdict(description.status)
    facts |= msgspec.structs.asdict(facts.pop("settings")) | {"interval": facts["interval"]}
    _echo_table([name, value] for name, value in facts.items() if value not in (None, {}))
    phases = [
        [p.id, p.label, p.values, p.duration, [f"{s.phase} ({s.probability:.0%})" for s in p.successors]]
        for p in description.phases
    ]
    changes = [[change.step, change.time, change.size] for change in description.changes]
    for rows, headers in (
        (phases, ("phase", "label", "typical value", "steps", "next")),
        (changes, ("change at step", "time", "size")),
    ):
        if rows:
            click.echo()
            _echo_table(rows, headers)


@maps.command()
@click.argument("names", nargs=-1, required=True)
@map_options
@client_options()
def create(connect: Connect, names: Sequence[str], options: Options) -> None:
    """Create maps. One that exists must have the settings that are given."""
    with connect() as client:
        created = client.create_maps(names, **options)
    click.echo(f"{created} created, {len(set(names)) - created} existed", err=True)


@maps.command()
@click.argument("name")
@click.option("--yes", "-y", is_flag=True, help="Do not ask on a terminal.")
@client_options()
def delete(connect: Connect, name: str, yes: bool) -> None:
    """Delete a map and all that it has learned."""
    if not yes and sys.stdin.isatty():
        click.confirm(f"Delete {name!r} and all that it has learned?", abort=True)
    with connect() as client:
        client.delete_map(name)


@maps.command()
@click.argument("name")
@click.option("--learning/--frozen", default=None, help="Resume or stop learning.")
@click.option("--stale-after", type=float, metavar="SECONDS", help="Of silence, before the stream is stale.")
@client_options()
def update(connect: Connect, name: str, learning: bool | None, stale_after: float | None) -> None:
    """Freeze a map, resume it, or change when it is stale."""
    with connect() as client:
        client.get_map(name).update(learning=learning, stale_after=stale_after)


@maps.command()
@click.argument("name")
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
@client_options()
def export(connect: Connect, name: str, file: Path) -> None:
    """Save a map to a file, which `Tracker.load` opens too. `-` is standard output."""
    with connect() as client:
        if str(file) == "-":
            click.echo(client.get_map(name).export(), nl=False)
        else:
            client.get_map(name).save(file)


@maps.command("import")
@click.argument("name")
@click.argument("file", type=click.File("rb"))
@client_options()
def import_map(connect: Connect, name: str, file: BinaryIO) -> None:
    """Serve a saved map under a new name."""
    with connect() as client:
        client.import_map(name, file.read())


@maps.command()
@click.argument("name")
@click.argument("new_name")
@client_options()
def clone(connect: Connect, name: str, new_name: str) -> None:
    """Copy a map."""
    with connect() as client:
        client.get_map(name).clone(new_name)


@maps.command()
@click.argument("name")
@click.option("--count", "-n", type=click.IntRange(1), help="Stop after this many readings.")
@click.option("--json", "as_json", is_flag=True, help="JSON Lines, for scripts.")
@client_options()
def tail(connect: Connect, name: str, count: int | None, as_json: bool) -> None:
    """Print a map's readings and phases as they arrive."""
    shown = {
        "step": 9,
        "time": 25,
        "value": 12,
        "phase": 6,
        "confidence": 11,
        "surprise": 9,
        "change": 7,
        "label": 0,
    }
    with connect() as client, client.get_map(name).watch() as watch:
        click.echo(f"Watching {name!r}", err=True)
        if not as_json:
            click.echo(" ".join(column.ljust(width) for column, width in shown.items()))
        for row in islice(_rows(watch), count):
            if as_json:
                _echo_json(row)
            else:
                click.echo(
                    " ".join(_text(row[column]).ljust(width) for column, width in shown.items()).rstrip()
                )


def _rows(updates: Iterable["Update"]) -> Iterator[dict[str, Any]]:
    for update in updates:
        if update.missed:
            click.echo(f"Too slow for {update.missed:,} readings", err=True)
        columns = {"value": update.values, **update.observations.columns()}
        for k, row in enumerate(zip(*(column.tolist() for column in columns.values()), strict=True)):
            time = None if update.timestamps is None else update.timestamps[k].item()
            time = time.replace(tzinfo=UTC) if time and not update.local_time else time
            yield {"step": update.step + k, "time": time, **dict(zip(columns, row, strict=True))}


def _echo_json(value: Any) -> None:
    click.echo(msgspec.json.encode(value))


def _echo_table(rows: Iterable[Sequence[Any]], headers: Sequence[str] = ()) -> None:
    from tabulate import tabulate

    cells = [[_text(cell) for cell in row] for row in rows]
    click.echo(
        tabulate(cells, [header.replace("_", " ") for header in headers], "plain", disable_numparse=True)
    )


def _text(value: Any) -> str:
    """A label may hold control characters, which must not reach the terminal."""
    if isinstance(value, list | tuple):
        return ", ".join(map(_text, value))
    if isinstance(value, dict):
        return _text([f"{name}={number:g}" for name, number in value.items()])
    if isinstance(value, datetime):
        return value.isoformat(timespec="seconds")
    text = "-" if value is None else f"{value:.5g}" if isinstance(value, float) else str(value)
    return text if text.isprintable() else repr(text)
