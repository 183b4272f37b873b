from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from phasetrack import InvalidInputError, LimitError
from phasetrack_service import Tracker
from phasetrack_service.hmm import Generator, Hmm, parse
from phasetrack_service.validation import Report, Trial, pictures, validate
from phasetrack_service.validation.measures import phase_error


@pytest.mark.parametrize(
    ("name", "most"),
    [("ambiguous", 0.01), ("long", 0.1), ("switch", 0.01), ("noisy", 0.02), ("interrupted", 0.06)],
)
def test_recsom_reproduces_the_2019_paper(name, most):
    report = validate(name, runs=20)
    assert report.curves["best_mean"][0] > 0.2
    assert report.final["best_mean"] <= most


@pytest.mark.parametrize(("model", "steps"), [("recsom", 5300), ("trace", 1000), ("multimap", 200)])
def test_a_runs_curve_is_what_a_labelled_tracker_says(model, steps):
    report = validate(Trial.of("interrupted", model, steps), runs=2, seed=7)
    tracker, generator = Tracker(model, seed=8, value_range=(0, 1)), Generator(parse("interrupted"), 8)
    for chi in report.chi[1]:
        values, states = generator.take(100)
        tracker.observe(values, labels=[None if state < 0 else state for state in states.tolist()])
        assert chi == tracker.status().chi


def test_results_do_not_depend_on_the_number_of_jobs():
    one, three = (validate(Trial.of("noisy", steps=500), runs=6, jobs=jobs) for jobs in (1, 3))
    assert one.to_dict() == three.to_dict()


def test_an_hmm_in_other_units_is_scaled_by_the_map():
    hmm = Hmm.from_matrices(np.roll(np.eye(3), 1, axis=1), [100, 2000, 3500])
    assert validate(Trial.of(hmm, "recsom"), runs=3).final["mean"] == 0


def test_the_papers_statistics_drop_the_worst_tenth_and_the_others_do_not():
    chi = np.array([[0.8], [0.09], *[[0.0]] * 8])
    final = Report(Trial.of("AB", steps=100), 0, chi, np.zeros(10)).final
    expected = {
        "best_mean": 0.01,
        "best_low": 0,
        "best_high": 0.09,
        "mean": 0.089,
        "failed": 0.2,
        "phase_error": 0,
    }
    assert final == pytest.approx(expected)


@pytest.mark.parametrize(
    ("phases", "error"),
    [([7, 7, 3, 3, 9], 0), ([7, 7, 7, 7, 9], 0.5), ([7, 8, 3, 3, 9], 0.25), ([-1, -1, 3, 3, 9], 0.5)],
)
def test_phase_error_counts_merged_split_and_unknown_states(phases, error):
    assert phase_error(np.array(phases), np.array([0, 0, 1, 1, -1])) == error


def test_impossible_trials_are_refused():
    with pytest.raises(InvalidInputError, match="multiple"):
        Trial.of("AB", steps=150)
    with pytest.raises(InvalidInputError, match="unknown model"):
        Trial.of("AB", "som")
    with pytest.raises(LimitError):
        validate("AB @999999999900 C", runs=1)


@pytest.mark.parametrize(("model", "panels"), [("recsom", [3, 2]), ("multimap", [3, 1]), ("trace", [1])])
def test_a_figure_shows_what_the_model_has(model, panels):
    figure = pictures.figure(validate(Trial.of("AB @40 CD @50 EF", model, 100), runs=2))
    assert [len(row["hconcat"]) for row in figure.spec["vconcat"]] == panels
    assert "χ of 2 runs" in figure.render("svg").decode()


def test_the_animation_moves():
    gif = Image.open(BytesIO(pictures.animation(validate("ambiguous", runs=1), frames=4)))
    assert gif.n_frames == 4
