import numpy as np
import pytest

from phasetrack_service.models.base import VERDICT
from phasetrack_service.models.jit import kernel
from phasetrack_service.models.places import PLACES, locate, start_places

compiled = kernel(locate)


def follow(positions):
    """Each position's slot, whether it was born, and the forecast, with the position as the reading."""
    places, verdict, rows = PLACES.new(), VERDICT.new(), []
    start_places(places, least_reach=0.016, scatters=30)
    for x in positions:
        compiled(places, x, 0.0, x, True, verdict)
        rows.append((verdict.slot, verdict.born, verdict.forecast[0]))
    return np.transpose(rows)


@pytest.mark.parametrize(("spacing", "noise"), [(0.03, 0), (0.18, 0.02)])
def test_each_cluster_becomes_one_phase(spacing, noise):
    states = np.arange(6000) % 5
    positions = spacing * states + np.random.default_rng(0).normal(0, noise, len(states))
    slots, _, forecasts = follow(positions)
    assert len(set(slots[-500:])) == len(set(zip(slots[-500:], states[-500:], strict=True))) == 5
    assert abs(forecasts[-500:-1] - positions[-499:]).mean() <= noise + 1e-6


def test_a_drifting_place_keeps_its_phase():
    slots, born, _ = follow(np.linspace(0, 1, 2000))
    assert set(slots[3:]) == {0}
    assert born.sum() == 1


def test_a_stray_position_is_no_phase():
    slots, born, _ = follow([0.2] * 50 + [0.8, 0.2])
    assert slots[-2:].tolist() == [-1, 0]
    assert born.sum() == 1


def test_a_state_that_wanders_far_more_than_the_others_stays_one_phase():
    positions = np.tile([0.1, 0.3, 0.5, 0.8], 500)
    positions[203::4] += np.random.default_rng(0).uniform(-0.04, 0.04, 450)
    slots, born, _ = follow(positions)
    assert len(set(slots[203::4])) == 1
    assert born.sum() == 4


def test_the_forecast_of_a_smooth_stream_keeps_the_readings_place_within_its_phase():
    positions = 0.5 + 0.4 * np.sin(np.arange(6000) / 200)
    forecasts = follow(positions)[2]
    assert abs(forecasts[3000:-1] - positions[3001:]).mean() < 2 * abs(np.diff(positions)).mean()
