import numpy as np
import pytest

from phasetrack_service.models.jit import kernel
from phasetrack_service.models.random import RANDOM, fill_uniform, seed_random, uniform


def test_draws_are_splitmix64():
    random = RANDOM.new()
    seed_random(random, 0)
    assert kernel(uniform)(random) == (0xE220A8397B1DCDAF >> 40) / 2**24


def test_filled_draws_are_uniform_and_uncorrelated():
    random, draws = RANDOM.new(), np.empty((1000, 500), np.float32)
    for row in draws:
        fill_uniform(random, row)
    assert np.histogram(draws, 10, (0, 1))[0] == pytest.approx([50_000] * 10, rel=0.02)
    for a, b in ((draws[1:], draws[:-1]), (draws[:, 1:], draws[:, :-1])):
        assert abs(np.corrcoef(a.ravel(), b.ravel())[0, 1]) < 0.01
