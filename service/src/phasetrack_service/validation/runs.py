"""Many runs of a trial, on all cores. Threads suffice, because the kernels release the GIL."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from phasetrack.errors import InvalidInputError, LimitError

from ..hmm import Generator
from ..models import MODELS
from ..tracker.chi import PAIRS, WINDOW
from .measures import follow_chi, phase_error
from .report import Report
from .trial import Trial

if TYPE_CHECKING:
    from phasetrack import Client

MAX_RUNS = 100_000
MAX_TOTAL_STEPS = 2_000_000_000

_CHUNK = 50 * WINDOW
_JUDGED = 500  # the last steps, on which phases are judged


def validate(
    trial: Trial | str,
    runs: int = 100,
    *,
    seed: int = 0,
    client: "Client | None" = None,
    jobs: int | None = None,
    progress: Callable[[], object] = lambda: None,
) -> Report:
    """Run a trial with the seeds from `seed` on, embedded or on a client's server: the results are the same.

    Text stands for `Trial.of(text)`. `progress` is called after each run.
    """
    trial = Trial.of(trial) if isinstance(trial, str) else trial
    if runs < 1:
        raise InvalidInputError(f"runs must be at least 1, not {runs}")
    if runs > MAX_RUNS or runs * trial.steps > MAX_TOTAL_STEPS:
        raise LimitError(f"a validation may have {MAX_RUNS:,} runs and {MAX_TOTAL_STEPS:,} steps in all")
    chi, errors, stop = np.empty((runs, trial.steps // WINDOW)), [], threading.Event()
    with ThreadPoolExecutor(jobs or os.cpu_count()) as pool:
        try:
            for error in pool.map(lambda run: _run(trial, seed + run, client, chi[run], stop), range(runs)):
                errors.append(error)
                progress()
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)
    return Report(trial, seed, chi, np.array(errors))


def _run(
    trial: Trial, seed: int, client: "Client | None", chi: NDArray[np.float64], stop: threading.Event
) -> float:
    """Fill in one run's χ curve, and return its final phase error."""
    generator, pairs, done = Generator(trial.hmm, seed), PAIRS.new(), 0
    pairs.stride = WINDOW
    with trial.new_map(seed, client) as tracker:
        while done < trial.steps:
            if stop.is_set():
                raise CancelledError
            values, states = generator.take((trial.steps - done - 1) % _CHUNK + 1)  # the short chunk first
            out = tracker.observe(values)
            positions = np.zeros((len(values), 2))
            positions[:, : out.dimensions] = out.position.reshape(len(values), -1)
            follow_chi(pairs, positions, MODELS[trial.model].cut_axes, states, chi[done // WINDOW :])
            done += len(values)
    return phase_error(out.phase[-_JUDGED:], states[-_JUDGED:])
