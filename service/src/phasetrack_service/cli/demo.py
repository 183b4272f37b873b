"""`phasetrack demo`."""

import signal
import tempfile
import time
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

import click

from phasetrack.types import Options

if TYPE_CHECKING:
    from ..testing import LocalServer

_WORD = "ABCDEFEDCB"
_CHECKPOINTS = (20, 50, 100, 200, 400, 800, 1600, 3200)

_COMPILING = 600
"""Seconds to wait for a call. A slow machine compiles for longer than a client usually waits."""
_BATCH, _PAUSE = 13, 0.25
_STREAMS: dict[str, tuple[str, Options]] = {
    "ambiguous": (_WORD, {}),
    "interrupted": (f"{_WORD} |0.03,0.1| *", {}),
    "noisy": ("(BCDEDC)~0.05", {}),
    "switching": (f"({_WORD})~0.02 @1500 (ABCBAFEDEF)~0.02", {}),
    "recsom": (_WORD, {"model": "recsom", "value_range": (0, 1)}),
}


@click.command()
@click.option("--stay", is_flag=True, help="Then keep several streams running, to watch on the live page.")
def demo(stay: bool) -> None:
    """Watch a real server tell ambiguous readings apart.

    It starts a server on free ports with a temporary store, and removes both afterwards.

    \b
    Examples:
      phasetrack demo
      phasetrack demo --stay
    """
    from ..testing import LocalServer

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the server is stopped too
    click.echo("Starting a server. The first start compiles the kernels, which takes about half a minute.")
    with tempfile.TemporaryDirectory() as folder, LocalServer(Path(folder, "maps.db")) as server:
        _separate(server)
        if stay:
            with suppress(KeyboardInterrupt):
                _stay(server)


def _separate(server: "LocalServer") -> None:
    from ..hmm import Generator, parse

    click.echo(
        f"\nThe stream repeats {_WORD}: ten states but six values, so a reading alone is ambiguous.\n"
        "The true states go along as labels. They score the map, and never steer it.\n"
        "χ, scraped from /metrics, is the share of states that the map confuses.\n"
    )
    click.echo(f"readings      χ   {''.join(f'{letter:>4}' for letter in _WORD)}   <- the phase of each")
    generator, steps = Generator(parse(_WORD), 0), 0
    with server.client(timeout=_COMPILING) as client:
        meter = client.map("demo")
        for checkpoint in _CHECKPOINTS:
            values, states = generator.take(checkpoint - steps)
            phases = meter.observe(3000 + 1700 * values, labels=states).phase[-len(_WORD) :].tolist()
            shown = "".join(f"{'?' if phase < 0 else phase:>4}" for phase in phases)
            click.echo(f"{checkpoint:8} {_scraped_chi(server):6.2f}   {shown}")
            steps = checkpoint
    click.echo(f"\n{len(set(phases) - {-1})} phases for {len(_WORD)} states.")


def _stay(server: "LocalServer") -> None:
    from ..hmm import Generator, parse

    with server.client(timeout=_COMPILING) as client:
        client.delete_map("demo")
        streams = [
            (client.map(name, **options), Generator(parse(notation), seed))
            for seed, (name, (notation, options)) in enumerate(_STREAMS.items())
        ]
        for turn in count():
            for meter, generator in streams:
                values, states = generator.take(_BATCH)
                meter.observe(values, labels=states)
            if turn == 0:  # by now every model is compiled
                click.echo(
                    f"\nThe live page is at http://{server.http}/ and the gRPC port at {server.address}.\n"
                    f"{len(streams)} streams are running. `switching` changes in half a minute.\n"
                    "Press Ctrl-C to stop."
                )
            time.sleep(_PAUSE)


def _scraped_chi(server: "LocalServer") -> float:
    from prometheus_client.parser import text_string_to_metric_families

    samples = (
        sample for family in text_string_to_metric_families(server.metrics()) for sample in family.samples
    )
    return next(s.value for s in samples if s.name == "phasetrack_chi" and s.labels == {"map": "demo"})
