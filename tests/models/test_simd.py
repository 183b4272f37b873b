import numba
import numpy as np

from phasetrack_service.models import simd
from phasetrack_service.models.gaussian import bell


def every_operation(numbers, out):
    a, b = simd.load(numbers, 0), simd.load(numbers, 11)
    mask = simd.at_most(a, b)
    results = (
        (a + b) * a / b - a,
        simd.root(simd.absolute(a)),
        simd.smaller(a, b),
        simd.larger(a, b),
        simd.count_from(simd.least(a)),
        simd.splat(simd.total(b)),
        simd.splat(256 * simd.first_bit(mask) + mask),
        bell(a),
    )
    for i in range(8):
        simd.store(out, 8 * i, results[i])
    simd.store(out, 64, simd.least_of_each(results))


def test_kernels_give_the_bits_that_numpy_gives():
    compiled = numba.njit(every_operation)
    for numbers in np.random.default_rng(0).normal(0, 3, (500, 19)).astype(np.float32):
        ours, theirs = np.zeros((2, 72), np.float32)
        compiled(numbers, ours)
        every_operation(numbers, theirs)
        np.testing.assert_array_equal(ours, theirs)


def test_the_bell_is_a_gaussian():
    deviations = np.linspace(-100, 100, 80_000, dtype=np.float32).reshape(-1, 8)
    assert abs(bell(deviations) - np.exp(-(deviations.astype(float) ** 2) / 2)).max() < 1e-5
    assert bell(deviations).min() > 1e-15
