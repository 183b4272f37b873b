"""Compile the kernels once, before the test processes would each do it."""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from phasetrack_service.models import MODELS
from phasetrack_service.tracker.work import warm_up

if __name__ == "__main__":
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        list(pool.map(warm_up, MODELS))
