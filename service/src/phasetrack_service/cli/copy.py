"""`phasetrack copy`."""

import click

from .options import SHARDS, needs_extra


@click.command()
@click.argument("source")
@click.argument("target")
@click.option("--shards", type=SHARDS, default=1, help="1 for a single server, or more for a cluster.")
def copy(source: str, target: str, shards: int) -> None:
    """Copy a store, SQLite or PostgreSQL, into a PostgreSQL database that has none.

    Stop the source's server first. Give a password in PGPASSWORD or ~/.pgpass, where other users
    cannot see it.

    \b
    Examples:
      phasetrack copy maps.db postgresql://phasetrack@db/maps
      phasetrack copy maps.db postgresql://phasetrack@db/maps --shards 16
    """
    from ..store import is_postgres

    if not is_postgres(target):
        raise click.UsageError("the target is a postgresql:// address; phasetrack backup copies to a file")
    needs_extra("postgres", "psycopg")
    from ..registry.copying import copy_store

    click.echo(f"Copied {copy_store(source, target, shards):,} map(s) into {shards} shard(s)", err=True)
