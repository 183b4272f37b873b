"""`phasetrack node`."""

import click

from .options import needs_extra, setting


@click.command()
@setting("--join", metavar="HOST:PORT", help="The head node. Without it, this node is the head.")
@setting("--host", metavar="IP", required=True, help="This machine's address on the private network.")
@setting("--port", type=click.IntRange(1, 65535), default=6379, help="Where a head listens.")
@setting("--slots", type=click.IntRange(0), default=0, help="The most shards that may run here.")
@click.argument("ray_flags", nargs=-1)
def node(join: str | None, host: str, port: int, slots: int, ray_flags: tuple[str, ...]) -> None:
    """Run one of a cluster's Ray nodes, with no telemetry and no dashboard.

    Give every node and gateway the same secret in RAY_AUTH_TOKEN. Ray's traffic is not encrypted and
    can run code on every node, so keep its ports on a private network. Flags after -- go to `ray start`.

    \b
    Examples:
      phasetrack node --host 10.0.0.1
      phasetrack node --host 10.0.0.2 --join 10.0.0.1:6379 --slots 8
    """
    needs_extra("cluster", "ray")
    from ..cluster.node import become_node

    become_node(join, host, port, slots, ray_flags)
