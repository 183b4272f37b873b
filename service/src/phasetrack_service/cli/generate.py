"""`phasetrack generate`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import msgspec

from phasetrack import InvalidInputError

from .options import FILE, format_of

if TYPE_CHECKING:
    import polars as pl

    from ..hmm import Generator, Hmm

_CHUNK = 1 << 16


class _Matrices(msgspec.Struct, forbid_unknown_fields=True):
    transitions: list[list[float]]
    means: list[float]
    deviations: list[float] | None = None
    start: list[float] | None = None
    emissions: list[list[float]] | None = None


@click.command()
@click.argument("hmm", required=False)
@click.option(
    "--matrices",
    type=FILE,
    help="An HMM as JSON: transitions, means, and optionally deviations, start and emissions.",
)
@click.option("-n", "--steps", type=click.IntRange(1), show_default="the experiment's length, or 5,000")
@click.option("--seed", type=click.IntRange(0), default=0)
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, allow_dash=True),
    default="-",
    help="A .csv, .jsonl or .parquet file.",
)
def generate(hmm: str | None, matrices: Path | None, steps: int | None, seed: int, output: str) -> None:
    """Write an HMM's values, and the hidden states behind them.

    HMM is notation, or one of the papers' experiments: ambiguous, long, switch, noisy, interrupted and
    nonstationary.

    \b
    Notation:
      AABF         a cycle of states; A to F are the values 0, 0.2, ... 1
      [2.5]  *     a state with any value; one that is uniform in [0, 1]
      (CD)~0.05    Gaussian noise on these states; +-0.05 is uniform noise
      AB |p,q| CD  two cycles, left for each other with probabilities p and q
      AB @500 CD   other dynamics from step 500 on

    \b
    Examples:
      phasetrack generate noisy -o noisy.csv
      phasetrack generate 'AB(CD)~0.05 |0.03,0.1| *' -n 1000 --seed 7
    """
    from ..files.output import write_results
    from ..hmm import Generator, experiment_on, parse

    if hmm is not None and matrices is None:
        model = parse(hmm)
    elif hmm is None and matrices is not None:
        model = _read_matrices(matrices)
    else:
        raise click.UsageError("give either an HMM or --matrices")
    frames = _frames(Generator(model, seed), steps or experiment_on(hmm or "", model).steps)
    stream: Any
    with click.open_file(output, "wb") as stream:
        write_results(frames, stream, format_of(output))


def _read_matrices(file: Path) -> "Hmm":
    from ..hmm import Hmm

    try:
        given = msgspec.json.decode(file.read_text("utf-8-sig", "replace"), type=_Matrices)
    except msgspec.DecodeError as error:
        raise InvalidInputError(f"{file}: {error}") from None
    return Hmm.from_matrices(**msgspec.structs.asdict(given))


def _frames(generator: "Generator", steps: int) -> Iterator["pl.DataFrame"]:
    """The noise state's cell is empty, so that as a label it is left out of χ."""
    import polars as pl

    for done in range(0, steps, _CHUNK):
        values, states = generator.take(min(_CHUNK, steps - done))
        yield pl.DataFrame({"value": values, "state": pl.Series(states).replace(-1, None)})
