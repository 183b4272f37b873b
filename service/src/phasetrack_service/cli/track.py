"""`phasetrack track`."""

import os
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import click

from phasetrack.types import Options

from ..files.options import ReadOptions
from .options import Connect, client_options, format_of, map_options

_NEW_FILE = click.Path(dir_okay=False, writable=True, readable=False, path_type=Path)
_SIGPIPE_STATUS = 141


def _encoding(_context: click.Context, _option: click.Parameter, name: str | None) -> str | None:
    try:
        "a".encode(name or "utf-8")
    except LookupError:
        raise click.BadParameter(f"{name!r} is not a known encoding") from None
    return name


def _separator(_context: click.Context, _option: click.Parameter, text: str | None) -> str | None:
    text = "\t" if text in ("tab", r"\t") else text
    if text is not None and (len(text) != 1 or text in '"\r\n'):
        raise click.BadParameter("give one character, or tab")
    return text


@click.command()
@click.argument(
    "file", type=click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path), default="-"
)
@click.option(
    "--value", metavar="COLUMN", multiple=True, help="A name, or a number from 1. Repeat for channels."
)
@click.option("--time", metavar="COLUMN", multiple=True, help="Repeat if date and time stand apart.")
@click.option("--no-time", is_flag=True, help="Ignore times, and take the rows in order.")
@click.option("--label", metavar="COLUMN", help="Labels for some or all readings, to name the phases.")
@click.option("--by", metavar="COLUMN", help="One map for each meter named in this column.")
@click.option(
    "--where", metavar="COLUMN=TEXT", multiple=True, help="Keep rows that match. != and * work too."
)
@click.option("--sheet", metavar="NAME", help="Of a workbook.")
@click.option("--separator", metavar="CHARACTER", callback=_separator, help="Between cells.")
@click.option("--encoding", metavar="NAME", callback=_encoding, help="If not UTF-8, UTF-16 or Windows-1252.")
@click.option("--decimal", type=click.Choice(["point", "comma"]), help="Where 1,234 could be either.")
@click.option(
    "--date-order", type=click.Choice(["dmy", "mdy", "ymd"]), help="Where 01/02/2024 could be either."
)
@click.option("--time-format", metavar="FORMAT", help="As for strptime, for unusual times.")
@click.option("--skip-bad", is_flag=True, help="Count unreadable numbers and times, and go on.")
@click.option("--no-cumulative", is_flag=True, help="Values that keep rising are not a register.")
@click.option("--output", "-o", type=_NEW_FILE, help="A file for the results, in place of standard output.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["csv", "jsonl", "parquet"]),
    help="Else by the file's name, or csv.",
)
@click.option("--report", type=_NEW_FILE, help="Write a page about the phases, in HTML.")
@click.option(
    "--map", "name", metavar="NAME", help="The served map. With --by, the start of the maps' names."
)
@map_options
@client_options(default=None)
def track(file: Path, **given: Any) -> None:
    """Find the phase of every reading in a file or a pipe.

    FILE is CSV, TSV, Excel, Parquet or JSON Lines; without it, standard input is read. With --server,
    the readings go to a served map, and those that it has already are passed over.

    \b
    Examples:
      phasetrack track meter.csv --report meter.html -o phases.csv
      phasetrack track export.xlsx --value "Import kWh" --cumulative
      phasetrack track fleet.parquet --by meter -o phases.parquet
      phasetrack track meter.csv --server 127.0.0.1:50051 --map meter-1
      tail -n +1 -f sensor.csv | phasetrack track --format jsonl
    """
    _check(file, **given)
    try:
        account = _track(file, **given)
    except BrokenPipeError:
        os.dup2(
            os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno()
        )  # or the exit would flush, and complain
        sys.exit(_SIGPIPE_STATUS if given["connect"] or given["report"] else 0)  # those are left unfinished
    click.echo("\n".join(account), err=True)


def _check(file: Path, output: Path | None, report: Path | None, **given: Any) -> None:
    served, written = given["connect"] is not None, [path for path in (output, report) if path]
    form, name, by = given["form"], given["name"], given["by"]
    cumulative, distinct = "cumulative" in given["options"], {path.resolve() for path in (file, *written)}
    workbook = output and output.suffix.lower() in (".xls", ".xlsx")
    mistakes = {
        "name a FILE, or pipe readings in": str(file) == "-" and sys.stdin.isatty(),
        "--map needs --server": name is not None and not served,
        "--server needs --map NAME or --by COLUMN": served and not (name or by),
        "a report is of one map; choose a meter with --where in place of --by": report and by,
        "give --time or --no-time, not both": given["time"] and given["no_time"],
        "give --cumulative or --no-cumulative, not both": cumulative and given["no_cumulative"],
        "Parquet needs --output or a pipe": form == "parquet" and not output and sys.stdout.isatty(),
        "the input, --output and --report must be different files": len(distinct) <= len(written),
        "results are written as csv, jsonl or parquet, not as a workbook": workbook,
        **{f"there is no folder {str(path.parent)!r}": not path.parent.is_dir() for path in written},
    }
    for message, made in mistakes.items():
        if made:
            raise click.UsageError(message)


def _track(
    file: Path,
    connect: Connect | None,
    name: str | None,
    options: Options,
    output: Path | None,
    form: str | None,
    report: Path | None,
    **reading: Any,
) -> list[str]:
    from ..files.run import Outputs, run
    from ..files.source import Source
    from ..files.targets import Embedded, Served, Target
    from ..models.jit import cache_is_empty

    if not connect and sys.stderr.isatty() and cache_is_empty():
        click.echo("The first run compiles the kernels, which takes about half a minute.", err=True)

    with ExitStack() as stack:

        def opened(path: Path | None, mode: str) -> BinaryIO:
            return stack.enter_context(click.open_file(path or "-", mode))  # type: ignore[return-value]

        size = file.stat().st_size if file.is_file() else 0
        shown = size > 0 and sys.stderr.isatty() and not (output is None and sys.stdout.isatty())
        bar = stack.enter_context(click.progressbar(length=2 * size, file=sys.stderr, hidden=not shown))
        source = Source(opened(file, "rb"), bar.update)
        target: Target = (
            Served(stack.enter_context(connect()), name, options)
            if connect
            else Embedded(options, live=source.live)
        )
        outputs = Outputs(
            open=partial(opened, output, "wb"),
            form=form or format_of(output or ""),
            report=report,
            title=name or (file.name if str(file) != "-" else "Standard input"),
            say=partial(click.echo, err=True),
            progress=lambda share: bar.update(round(share * size)),
        )
        return run(source, _read_options(options, **reading), target, outputs)


def _read_options(options: Options, decimal: str | None, no_cumulative: bool, **reading: Any) -> ReadOptions:
    return ReadOptions(
        decimal={"point": ".", "comma": ","}.get(decimal or ""),
        cumulative=False if no_cumulative else options.get("cumulative"),
        timezone=options.get("timezone"),
        **reading,
    )
