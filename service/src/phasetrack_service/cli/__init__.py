"""The `phasetrack` command. Commands import what is heavy only when they run, so that help is quick."""

import os
import sys

import click

from phasetrack import PhasetrackError, __version__

from .backup import backup
from .copy import copy
from .demo import demo
from .generate import generate
from .maps import maps
from .node import node
from .plot import plot
from .serve import serve
from .track import track
from .validate import validate


@click.group(
    commands=[backup, copy, demo, generate, maps, node, plot, serve, track, validate],
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True, "max_content_width": 100},
)
@click.version_option(__version__)
def phasetrack() -> None:
    """Find the hidden phase behind streams of readings.

    \b
    Examples:
      phasetrack demo
      phasetrack track meter.csv --report meter.html
      phasetrack serve
      phasetrack track meter.csv --server 127.0.0.1:50051 --map meter-1
    """


def main() -> None:
    """An error is one line that names the cause."""
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    try:
        sys.exit(phasetrack(standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
    except click.Abort:
        sys.exit(130)
    except click.ClickException as error:
        _fail(error.format_message(), error.exit_code)
    except PhasetrackError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))


def _fail(message: str, status: int = 1) -> None:
    click.echo(f"phasetrack: {' '.join(message.splitlines())}", err=True)
    sys.exit(status)
