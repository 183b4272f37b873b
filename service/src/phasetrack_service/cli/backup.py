"""`phasetrack backup`."""

from pathlib import Path

import click

from .options import store_option


@click.command()
@click.argument("target", type=click.Path(path_type=Path))
@store_option
def backup(target: Path, store: str) -> None:
    """Copy a SQLite store, live or not, to a new file.

    The copy is itself a store: to restore it, serve it.

    \b
    Example:
      phasetrack backup maps-monday.db
    """
    from ..store import store_file
    from ..store.sqlite import back_up

    if "://" in store:
        raise click.UsageError("back up a PostgreSQL store with pg_dump")
    back_up(store_file(store), target)
    click.echo(f"Backed up to {target}", err=True)
