"""`phasetrack validate`."""

import sys
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import msgspec

from .options import Connect, client_options, parameters_option

if TYPE_CHECKING:
    from phasetrack import Client

    from ..validation import Report, Trial

_PAPER_2019 = ("ambiguous", "long", "switch", "noisy", "interrupted")
_GROUPS = {"2019": _PAPER_2019, "2011": ("nonstationary",), "all": (*_PAPER_2019, "nonstationary")}
_HEADERS = (
    "experiment",
    "model",
    "runs",
    "step",
    "χ, best 90%",
    "low",
    "high",
    "χ, all",
    "failed",
    "phase error",
)
_FORMATS = ("", "", "", "", ".3f", ".2f", ".2f", ".3f", ".1%", ".3f")


@click.command()
@click.argument("hmms", nargs=-1, metavar="[HMM]...")
@click.option("--model", metavar="NAME", show_default="the experiment's own, or trace")
@parameters_option
@click.option("--runs", type=click.IntRange(1), show_default="100, or 2 for multimap")
@click.option("--steps", type=int, show_default="the experiment's length, or 5,000")
@click.option("--seed", type=click.IntRange(0), default=0, help="Of the first run.")
@click.option("--jobs", type=click.IntRange(1, 1024), show_default="one a core", help="Runs at a time.")
@click.option("--curve", is_flag=True, help="Print a row for every 100 steps, not only the last.")
@click.option(
    "--json", "json_file", type=click.File("wb", lazy=True), help="Write every curve here; - for no table."
)
@click.option(
    "--figures", type=click.Path(file_okay=False, path_type=Path), help="Draw each experiment in this folder."
)
@click.option(
    "--format", "kind", type=click.Choice(["png", "svg", "pdf"]), default="png", help="Of the figures."
)
@click.option("--animate", is_flag=True, help="Add to the figures a GIF of recsom's protograph.")
@click.option(
    "--threshold", type=click.FloatRange(0, 1), help="Exit with 1 if the final χ of all runs is higher."
)
@client_options(default=None)
def validate(
    hmms: Sequence[str],
    model: str | None,
    parameters: dict[str, float] | None,
    runs: int | None,
    steps: int | None,
    seed: int,
    jobs: int | None,
    curve: bool,
    json_file: Any,
    figures: Path | None,
    kind: str,
    animate: bool,
    threshold: float | None,
    connect: Connect | None,
) -> None:
    """Run a model many times on HMMs, and report how well it finds their states.

    An HMM is notation or an experiment's name, as for `generate`, or a paper's experiments: 2019 (the
    default), 2011 or all. χ is the share of states that the map's positions confuse; a run has failed
    if it is above 0.05.

    \b
    Examples:
      phasetrack validate --runs 1000 --figures figures
      phasetrack validate 'ABCB @3000 ABCDCB' --model recsom --set units=200
      phasetrack validate noisy --model trace --runs 10 --server 127.0.0.1:50051 --threshold 0.02
    """
    from ..validation import Trial

    names = [name for hmm in hmms or ["2019"] for name in _GROUPS.get(hmm, [hmm])]
    trials = [Trial.of(name, model, steps, parameters) for name in names]
    if animate and (figures is None or any(trial.model != "recsom" for trial in trials)):
        raise click.UsageError("--animate needs --figures, and the model recsom")
    if figures:
        figures.mkdir(parents=True, exist_ok=True)
    with connect() if connect else nullcontext() as client:
        reports = [_run(trial, runs, seed=seed, jobs=jobs, client=client) for trial in trials]
        if json_file is None or json_file.name != "-":
            _echo_table(reports, curve)
        if json_file is not None:
            json_file.write(msgspec.json.encode([report.to_dict() for report in reports]) + b"\n")
        if figures:
            _draw(reports, client, figures, kind, animate)
    if threshold is not None:
        _check(reports, threshold)


def _run(trial: "Trial", runs: int | None, **how: Any) -> "Report":
    from ..validation import validate

    runs = runs or (2 if trial.model == "multimap" else 100)
    with click.progressbar(
        length=runs, label=_title(trial), file=sys.stderr, hidden=not sys.stderr.isatty()
    ) as bar:
        return validate(trial, runs, progress=lambda: bar.update(1), **how)


def _title(trial: "Trial") -> str:
    return " ".join(trial.name.split())[:60]


def _echo_table(reports: Sequence["Report"], every_point: bool) -> None:
    from tabulate import tabulate

    rows: list[list[Any]] = []
    for report in reports:
        run = [_title(report.trial), report.trial.model, len(report.chi)]
        points = list(zip(report.steps, *report.curves.values(), strict=True))
        rows += [[*run, *point, None] for point in points[:-1] if every_point]
        rows.append([*run, report.trial.steps, *report.final.values()])
    click.echo(tabulate(rows, _HEADERS, "plain", floatfmt=_FORMATS))


def _draw(
    reports: Sequence["Report"], client: "Client | None", folder: Path, kind: str, animate: bool
) -> None:
    from ..hmm import EXPERIMENTS
    from ..validation import pictures

    for number, report in enumerate(reports, 1):
        name = report.trial.name if report.trial.name in EXPERIMENTS else f"hmm-{number}"
        pictures.figure(report, client).save(folder / f"{name}.{kind}")
        if animate:
            (folder / f"{name}.gif").write_bytes(pictures.animation(report, client))


def _check(reports: Sequence["Report"], threshold: float) -> None:
    missed = [
        f"{_title(r.trial)} ({r.final['mean']:.3g})" for r in reports if not r.final["mean"] <= threshold
    ]
    if missed:
        raise click.ClickException(f"χ is above {threshold:g} for {', '.join(missed)}")
