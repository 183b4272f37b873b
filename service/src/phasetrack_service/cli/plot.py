"""`phasetrack plot`."""

from contextlib import ExitStack
from pathlib import Path

import click

from .options import FILE, Connect, client_options

_PRESENT = ("all", "stream", "graph", "protograph", "weights", "chi")
_OVER_TIME = ("weights-over-time", "animation")


@click.command()
@click.argument("file", type=FILE, required=False)
@click.option("--map", "name", metavar="NAME", help="A served map, in place of a saved one.")
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, path_type=Path),
    required=True,
    help="A .png, .svg or .pdf file; for the animation, a .gif.",
)
@click.option("--figure", type=click.Choice(_PRESENT + _OVER_TIME), default="all")
@click.option(
    "--seconds",
    type=click.FloatRange(0, 86_400, min_open=True),
    default=20.0,
    help="How long the last two figures follow a served map as it learns.",
)
@client_options()
def plot(
    connect: Connect, file: Path | None, name: str | None, output: Path, figure: str, seconds: float
) -> None:
    """Draw a saved map, or a served one.

    \b
    Examples:
      phasetrack plot meter-1.map -o meter-1.png
      phasetrack plot --map meter-1 --figure graph -o phases.svg
      phasetrack plot --map meter-1 --figure animation --seconds 60 -o learning.gif
    """
    if (file is None) == (name is None):
        raise click.UsageError("give either a saved map's file or --map NAME")
    if file and figure in _OVER_TIME:
        raise click.UsageError(f"a saved map holds one moment; {figure} follows a served one, with --map")

    from ..figures import maps
    from ..figures.figure import FORMATS

    endings = ("gif",) if figure == "animation" else FORMATS
    if output.suffix[1:].lower() not in endings:
        raise click.UsageError(f"the name of the output must end with .{', .'.join(endings)}")
    with ExitStack() as stack:
        source: maps.Drawable
        if file:
            from ..tracker import Tracker

            source = Tracker.load(file)
        else:
            source = stack.enter_context(connect()).get_map(name or "")
        if figure == "animation":
            output.write_bytes(maps.animation(source, seconds))
        elif figure == "weights-over-time":
            maps.weights_over_time(source, seconds).save(output)
        else:
            maps.plot(source, figure).save(output)
