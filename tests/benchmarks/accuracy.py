"""Compare `trace` with its peers on real streams. Each file has the columns `timestamp` and `value`.

python -m tests.benchmarks.accuracy LOAD.csv ... [--fridge FILE] [--calendar LOAD.csv CALENDAR.csv] [--chains]
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from hmmlearn.hmm import GaussianHMM
from river.cluster import KMeans
from scipy.stats import norm
from tabulate import tabulate

from phasetrack_service import Tracker
from tests.models.trace.streams import chain

from .measures import countdown_error, forecast_ratio, lap_errors, pairing_error, start_times

WARM_DAYS, MEMORY_DAYS, STATES = 60, 28, 48


def read(path):
    table = pl.read_csv(path, try_parse_dates=True, schema_overrides={"value": pl.Float64}).drop_nulls()
    return table["timestamp"].to_numpy(), table["value"].to_numpy()


def tracked(model, values, warm):
    out = Tracker(model).observe(values)
    return out.phase, out.forecast


def level_and_slope(values, warm):
    features = np.c_[values, np.diff(values, prepend=values[0])]
    return (features - features[:warm].mean(0)) / features[:warm].std(0)


def with_mean_step(phases, values):
    """A forecast for a model that has none: the running mean of the step that followed each phase."""
    steps, forecasts = np.zeros(phases.max() + 1), values.copy()
    for t in range(1, len(values)):
        steps[phases[t - 1]] += 0.05 * (values[t] - values[t - 1] - steps[phases[t - 1]])
        forecasts[t] += steps[phases[t]]
    return phases, forecasts


def filtered(model, features):
    """The likeliest state so far: hmmlearn's own decoders would see the future."""
    widths = np.sqrt(np.diagonal(model.covars_, axis1=1, axis2=2))
    belief, phases = np.ones(len(widths)) / len(widths), np.empty(len(features), int)
    for t, fits in enumerate(norm.logpdf(features[:, None], model.means_, widths).sum(2)):
        belief = (belief @ model.transmat_ + 1e-6) * np.exp(fits - fits.max())
        belief /= belief.sum()
        phases[t] = belief.argmax()
    return phases


def hidden_markov(values, warm):
    features = level_and_slope(values, warm)
    model = GaussianHMM(STATES, n_iter=20, random_state=0).fit(features[:warm])
    return with_mean_step(filtered(model, features), values)


def k_means(values, warm):
    model = KMeans(STATES, halflife=0.05, seed=0)
    phases = [model.learn_predict_one(dict(enumerate(row))) for row in level_and_slope(values, warm).tolist()]
    return with_mean_step(np.array(phases), values)


def bare_reading(values, warm):
    return with_mean_step(np.digitize(values, np.histogram_bin_edges(values[:warm], 24)), values)


METHODS = {
    "trace": partial(tracked, "trace"),
    "recsom": partial(tracked, "recsom"),
    "hmmlearn": hidden_markov,
    "river k-means": k_means,
    "the bare reading": bare_reading,
}


def without_parts_of_days(count, per_day):
    """The readings that are left when up to a day is cut out of every ten."""
    rng, kept = np.random.default_rng(0), np.ones(count, bool)
    for day in range(5, count // per_day, 10):
        start = day * per_day + rng.integers(per_day)
        kept[start : start + rng.integers(1, per_day)] = False
    return kept


def load_figures(path):
    """For each method: the error of the time of day, the same with cuts, and the forecast's."""
    times, values = read(path)
    day = np.timedelta64(1, "D")
    place, per_day = (times - times.astype("M8[D]")) / day, round(day / np.median(np.diff(times)))
    warm, week, kept = WARM_DAYS * per_day, 7 * per_day, without_parts_of_days(len(values), per_day)

    def hours(phases, place):
        return 24 * lap_errors(phases, place, MEMORY_DAYS * per_day)[warm:].mean()

    figures = {}
    for name, method in METHODS.items():
        phases, forecasts = method(values, warm)
        cut = hours(method(values[kept], warm)[0], place[kept])
        figures[name] = hours(phases, place), cut, forecast_ratio(forecasts, values, warm)
    stepped = values + np.roll(values, week - 1) - np.roll(values, week)
    return figures | {"last week's step": (np.nan, np.nan, forecast_ratio(stepped, values, warm))}


def show(title, rows, headers):
    print(f"\n{title}\n\n{tabulate(rows, headers, 'github', floatfmt='.2f')}")


def compare_loads(paths):
    figures = [load_figures(path) for path in paths]
    titles = (
        "Time of day, hours",
        "The same with parts of days cut out",
        "Forecast error over the last value's",
    )
    for column, title in enumerate(titles):
        rows = [(name, [each[name][column] for each in figures]) for name in figures[0]]
        rows = [(name, *row, np.mean(row)) for name, row in rows if np.isfinite(row).all()]
        show(title, rows, ["", *(path.stem for path in paths), "mean"])


def compare_fridge(path):
    values = read(path)[1]
    starts, steps = start_times(values), np.arange(len(values))
    phases = {name: method(values, 2880)[0] for name, method in METHODS.items()}
    phases["a stopwatch"] = steps - np.r_[0, starts][np.searchsorted(starts, steps, "right")]
    rows = [(name, countdown_error(found, starts)) for name, found in phases.items()]
    show("Readings until the compressor starts", rows, ["", "error"])


def compare_calendar(path, calendar):
    """List the change events among the calendar's spells of five days or more."""
    times, values = read(path)
    out = Tracker().observe(values)
    rows = [(time.astype("M8[D]").item(), "**change event**") for time in times[out.change]]
    days = pl.read_csv(calendar, try_parse_dates=True)
    for mode in days.columns[1:]:
        spells = days.group_by(pl.col(mode).rle_id().alias("spell")).agg(
            pl.col("time").min(), pl.col(mode).sum().alias("days")
        )
        rows += [(first, f"{mode}, {count} days") for _, first, count in spells.iter_rows() if count >= 5]
    show(f"Changes in {path.stem}", sorted(rows), ["date", ""])


CHAINS = {
    "2 states": ([0, 1], False),
    "5 in turn": (range(5), False),
    "8, branching": (range(8), True),
    "0, 1, 2, 1 in turn": ([0, 1, 2, 1], False),
}


def chain_errors(values, states):
    """Of `trace`, and of hmmlearn, which is told the number of states and keeps the best of three fits."""
    taught, asked = np.split(values[:, None], [6000])
    fits = [GaussianHMM(states.max() + 1, n_iter=50, random_state=seed).fit(taught) for seed in range(3)]
    best = max(fits, key=lambda model: model.score(taught))
    found = Tracker().observe(values).phase, filtered(best, asked)
    return [pairing_error(phases, states, len(asked)) for phases in found]


def compare_chains():
    def cell(levels, branching, stay, noise):
        runs = [
            chain_errors(*chain(levels, stay, 24_000, noise, branching, seed)) for seed in (100, 101, 102)
        ]
        return "{:.1%} ({:.1%})".format(*np.mean(runs, 0))

    stays = (0.5, 0.9, 0.99)
    rows = [
        (name, noise, *(cell(*kind, stay, noise) for stay in stays))
        for name, kind in CHAINS.items()
        for noise in (0.1, 0.25)
    ]
    show("Readings in the wrong state: trace (hmmlearn)", rows, ["", "noise", *(f"stay {p}" for p in stays)])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("loads", nargs="*", type=Path)
    parser.add_argument("--fridge", type=Path)
    parser.add_argument("--calendar", nargs=2, type=Path)
    parser.add_argument("--chains", action="store_true", help="generated hidden Markov chains")
    arguments = parser.parse_args()
    if arguments.loads:
        compare_loads(arguments.loads)
    if arguments.fridge:
        compare_fridge(arguments.fridge)
    if arguments.calendar:
        compare_calendar(*arguments.calendar)
    if arguments.chains:
        compare_chains()


if __name__ == "__main__":
    main()
