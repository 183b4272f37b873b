"""Every feature through every interface, with the peers beside it. Arguments choose sections by name."""

import asyncio
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np

from phasetrack import AsyncClient
from phasetrack_service import Tracker
from phasetrack_service.hmm import EXPERIMENTS, Generator, parse
from phasetrack_service.models import MODELS
from phasetrack_service.testing import LocalServer
from tests.benchmarks import peers
from tests.benchmarks.timing import as_text, feeder, seconds_each, show, side_by_side
from tests.streams import cycle, minutes

SIZES = (1, 100, 4096, 1_000_000)


class Bench:
    def __init__(self, stack):
        self.stack, self.folder = stack, Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.server = stack.enter_context(LocalServer(self.folder / "maps.db"))
        self.client = stack.enter_context(self.server.client())
        self.baseline = feeder(peers.NumpyMap().observe, 1000)

    def times_baseline(self, run, readings, **how):
        """The ratio, and our microseconds a reading."""
        theirs, ours = side_by_side(self.baseline, run, **how)
        return (theirs / 1000) / (ours / readings), 1e6 * ours / readings

    def fleet(self, size, observe_many=None, labelled=False):
        """A call that gives each of that many maps its next reading."""
        names, send = (
            [f"fleet-{size}-{k}" for k in range(size)],
            observe_many or self.client.observe_many,
        )
        self.client.create_maps(names)
        return feeder(
            lambda *one: send(names, *(c if c is None else c.repeat(size) for c in one)), 1, labelled
        )

    def targets(self):
        rows = [*self._embedded(), *self._served(), *self._single()]
        show("Targets", ["Measure", "Ratio", "Ours, µs a reading"], rows)

    def single(self):
        show("One reading a call", ["Measure", "Ratio", "Ours, µs"], self._single())

    def _embedded(self):
        for model, size in (("recsom", 100_000), ("trace", 100_000), ("multimap", 1000)):
            run = feeder(Tracker(model, value_range=(0, 1)).observe, size)
            yield f"`{model}` through `Tracker`, times the baseline", *self.times_baseline(run, size)
        run = feeder(Tracker().observe, 1)
        yield "One reading a call through `Tracker`, times the baseline", *self.times_baseline(run, 1)

        def with_chi(*batch, tracker=Tracker()):  # noqa: B008
            tracker.observe(*batch), tracker.status()

        plain, labelled = side_by_side(
            feeder(Tracker().observe, 4096), feeder(with_chi, 4096, True), rounds=9
        )
        yield "Labels on every reading, with χ: cost over none", labelled / plain, 1e6 * labelled / 4096
        for size in SIZES[:2]:
            plain, labelled = side_by_side(*(feeder(Tracker().observe, size, k) for k in (False, True)))
            yield (
                f"The same in calls of {size}, without asking for χ",
                labelled / plain,
                1e6 * labelled / size,
            )
        runs = [feeder(Tracker().observe, 400_000) for _ in range(2)]
        with ThreadPoolExecutor(2) as pool:
            one, two = side_by_side(
                lambda: [run() for run in runs], lambda: list(pool.map(lambda r: r(), runs))
            )
        yield "Two cores over one, embedded", one / two, 1e6 * two / 800_000

    def _served(self):
        meter, post = self.client.map("meter"), self.stack.enter_context(peers.river_behind_fastapi())
        batches, long = feeder(meter.observe, 4096), {"budget": 2.0}  # long enough to take in snapshots
        yield (
            "Durable server, batches of 4,096, times the baseline",
            *self.times_baseline(batches, 4096, **long),
        )
        for path, peer in (("/kmeans", "k-means"), ("/score", "z-score")):
            theirs, ours = side_by_side(feeder(partial(post, path), 4096), batches)
            yield f"The same, times river's {peer} behind FastAPI", theirs / ours, 1e6 * ours / 4096
        fleet = self.fleet(10_000)
        for _ in range(200):
            fleet()
        yield (
            "Durable server, 10,000 maps × 1 value, times the baseline",
            *self.times_baseline(fleet, 10_000, budget=5.0),
        )

        with self.client.producer() as producer:

            def produce(values):
                for k, value in enumerate(values.tolist()):
                    producer.send(names[k % 100], value)
                producer.flush()

            names = [f"fleet-10000-{k}" for k in range(100)]
            theirs, ours = side_by_side(feeder(partial(post, "/score"), 1), feeder(produce, 100_000))
        yield "Single readings through a producer, times river at one a call", theirs / ours * 1e5, 10 * ours

    def _single(self):
        meter, timed, seconds = self.client.map("meter"), self.client.map("timed"), count(1_700_000_000, 60)
        runs = feeder(meter.observe, 1), feeder(lambda value: timed.observe(value, [next(seconds)]), 1)
        with (
            peers.empty_handlers(self.folder) as handlers,
            peers.one_commit(self.folder / "peer.db") as commit,
        ):
            call, both, write, ours, stamped = side_by_side(*handlers, commit, *runs, rounds=25)
        yield "One reading a call, over an empty handler plus one commit", ours / (call + write), 1e6 * ours
        yield "The same, over a handler that makes that commit itself", ours / both, 1e6 * ours
        yield (
            "With a timestamp, over an empty handler plus one commit",
            stamped / (call + write),
            1e6 * stamped,
        )

    def interfaces(self):
        runner = self.stack.enter_context(asyncio.Runner())
        client = AsyncClient(self.server.address)
        loop, names = runner.get_loop(), map("way-{}".format, count())

        def awaited(method):
            return lambda *arguments: loop.run_until_complete(method(*arguments))

        def async_map():
            return runner.run(client.map(next(names)))

        # Each gives the `observe` of a new map, since one that has had labels puts them in every answer.
        ways = {
            "`Tracker`, `trace`": lambda: Tracker("trace").observe,
            "`Tracker`, `recsom`": lambda: Tracker("recsom").observe,
            "`Client`, unary": lambda: self.client.map(next(names)).observe,
            "`Client`, streaming": lambda: (
                self.stack.enter_context(self.client.map(next(names)).stream()).observe
            ),
            "`AsyncClient`, unary": lambda: awaited(async_map().observe),
            "`AsyncClient`, streaming": lambda: awaited(async_map().stream().observe),
        }
        rows = [[way, *(self._plain_and_labelled(new, size) for size in SIZES)] for way, new in ways.items()]
        show(
            "Microseconds a reading, unlabelled / labelled",
            ["Readings a call", *map("{:,}".format, SIZES)],
            rows,
        )

        rows = []
        for size in (1, 100, 10_000, 100_000):
            calls = (
                self.fleet(size),
                self.fleet(size, awaited(client.observe_many)),
                self.fleet(size, labelled=True),
            )
            for _ in range(6 if size <= 10_000 else 0):  # a label that is new to a map costs more
                calls[-1]()
            each = 1e6 * np.array(side_by_side(*calls, rounds=1 if size > 10_000 else 5)) / size
            rows.append([size, *each, 1e3 * side_by_side(self.server.metrics)[0]])
        headers = ["Maps", "`Client`, µs a map", "`AsyncClient`", "`Client`, labelled", "Scrape, ms"]
        show("One value for each of many maps", headers, rows)
        runner.run(client.close())

    @staticmethod
    def _plain_and_labelled(new, size):
        both = side_by_side(*(feeder(new(), size, labelled) for labelled in (False, True)), budget=0.2)
        return " / ".join(as_text(1e6 * seconds / size) for seconds in both)

    def age(self):
        rows = []
        for model in MODELS:
            size = 1000 if model == "multimap" else 200_000
            tracker = Tracker(model)
            run, idle = feeder(tracker.observe, size), partial(tracker.observe, np.zeros(size))
            run()
            rows.append([f"`{model}`", size * 20])
            for stage in (run, idle):
                samples = [1e6 * seconds_each(stage) / size for _ in range(20)]
                rows[-1] += [min(samples[:3]), min(samples[-3:])]
        show(
            "Microseconds a reading, by age",
            ["Model", "Readings a stage", "Young", "Old", "Newly idle", "Long idle"],
            rows,
        )

    def commands(self):
        def command(*arguments):
            line = [sys.executable, "-m", "phasetrack_service.cli", *map(str, arguments)]
            return lambda: subprocess.run(
                line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True
            )

        def first_answer(server):
            server.start()
            with server.client() as client:
                client.map("meter").observe([1.0])

        def timed_start(server):
            seconds = seconds_each(partial(first_answer, server))
            server.stop()
            return seconds

        runs = {
            "`phasetrack --help`": command("--help"),
            "`Tracker`: start to first answer": lambda: subprocess.run(
                [sys.executable, "-c", "from phasetrack_service import Tracker; Tracker().observe([1])"],
                check=True,
            ),
            "`phasetrack generate`, a million readings": command("generate", "ABCDEFEDCB", "--steps", 10**6),
            "`phasetrack validate`, 100 runs of `recsom`": command(
                "validate", next(iter(EXPERIMENTS)), "--model", "recsom", "--runs", 100
            ),
        }
        for size in SIZES[1:]:
            file = self.folder / f"{size}.csv"
            rows = zip(
                minutes(range(size)).astype("M8[s]").astype(str),
                cycle(size, noise=0.05)[0].round(4),
                strict=True,
            )
            file.write_text("time,value\n" + "".join(f"{time},{value}\n" for time, value in rows))
            runs[f"`phasetrack track`, {size:,} rows"] = command("track", file)
        rows = [[name, side_by_side(run, rounds=3)[0]] for name, run in runs.items()]
        server = LocalServer(self.folder / "restarted.db")
        first, *restarts = (timed_start(server) for _ in range(6))
        rows += [
            ["Server: start to first answer", first],
            ["Server: restart to first answer", np.median(restarts)],
        ]
        show("Seconds", ["What", "Seconds"], rows)

        labelled, generator = Tracker("recsom"), Generator(parse("interrupted"), 0)
        values, states = generator.take(5000)
        labelled.observe(values, labels=states)
        parts = {
            "The generator, a million readings": partial(generator.take, 10**6),
            "`status()` with χ over ten labels": labelled.status,
            "`forecast(48)`": partial(labelled.forecast, 48),
            "Export and load": lambda: Tracker.from_bytes(labelled.export()),
        }
        show(
            "Milliseconds",
            ["What", "ms"],
            zip(parts, 1e3 * np.array(side_by_side(*parts.values())), strict=True),
        )


if __name__ == "__main__":
    for section in sys.argv[1:] or ("targets", "interfaces", "age", "commands"):
        with ExitStack() as stack:
            getattr(Bench(stack), section)()
