from itertools import combinations

import numpy as np
import pytest

from phasetrack_service.hmm import Generator, parse
from phasetrack_service.models.multimap import MODEL
from phasetrack_service.models.random import fill_uniform
from tests.models.bare import Bare

FIELDS = {"input": (2.5, 0.3, 4, 26, 2), "associative": (1.5, 0.4, 2.5, 16, 0)}  # s, a, g, M, κ


class Dense:
    """The architecture in full float64 matrices, started from a copy of the kernel's state."""

    def __init__(self, bare):
        state, disc, self.p = bare.state.copy(), bare.state.disc, bare.parameters
        self.cells, self.size, self.random = np.flatnonzero(disc.inside), disc.cells, state.random
        self.at = np.c_[np.divmod(self.cells, disc.stride)] + 1
        self.apart = self.at[:, None] - self.at
        self.prototypes = state.prototypes[self.cells].astype(float)
        self.fatigue = state.input.fatigue[self.cells].astype(float)
        self.queue = list(
            bare.weights[: self.p["relaxation"] * self.size].reshape(-1, self.size)[:, self.cells]
        )
        self.links = {name: self._links(name) for name in "aid"}
        self.strips = {
            name: self._unpack(getattr(state, name), bare.weights, self.links[name]) for name in "aid"
        }
        near = (abs(self.apart) <= 8).all(axis=2)
        self.blurs = {
            s: near
            * np.exp(-(self.apart**2).sum(2) / (2 * s * s))
            / np.exp(-(np.arange(-8, 9) ** 2) / (2 * s * s)).sum() ** 2
            for s, *_ in FIELDS.values()
        }

    def _links(self, name):
        angle = np.radians(self.p[f"angle_{name}"])
        return (
            abs(self.apart @ np.round(1024 * np.r_[np.cos(angle), np.sin(angle)]))
            < 512 * self.p[f"width_{name}"]
        )

    def _unpack(self, strip, weights, links):
        rank = strip.rank[self.cells]
        return (
            links * strip.scale[rank, None].astype(float) * weights[strip.row[rank] + rank[:, None] * links]
        )

    def _match(self, name, u):
        return self.strips[name] @ u / np.maximum((self.strips[name] ** 2).sum(1), self.p["least_norm"])

    def _learn(self, name, senders, receivers):
        self.strips[name] += (
            self.p["cortical_rate"] * receivers[:, None] * (self.links[name] * senders - self.strips[name])
        )

    def _relax(self, field, x, u):
        s, a, g, mass, weariness = FIELDS[field]
        potential = g * (self.blurs[s] @ (x + a * u) - weariness * self.fatigue)
        low, high = -mass, 1000
        for _ in range(40):
            h = (low + high) / 2
            u = np.clip(potential - h, 0, 1)
            low, high = (h, high) if u.sum() - mass > h else (low, h)
        return u

    def step(self, value):
        p, noise = self.p, np.empty(self.size, np.float32)
        u = v = np.zeros(len(self.cells))
        for _ in range(p["relaxation"]):
            thalamic = np.exp(-((value - self.prototypes) ** 2) / (2 * p["sensitivity"] ** 2))
            cortical = p["thalamic_share"] + (1 - p["thalamic_share"]) * self._match("a", v)
            u = self._relax("input", np.sqrt(thalamic * cortical), u)
            self.fatigue += p["fatigue_rate"] * (u - self.fatigue)
            self.prototypes += p["thalamic_rate"] * u * (value - self.prototypes)
            self._learn("a", v, u)
            self.queue.append(u)
            delayed = self.queue.pop(0)
            fill_uniform(self.random, noise)
            x = np.sqrt(self._match("i", u) * self._match("d", delayed)) + p["noise"] * noise[self.cells]
            v = self._relax("associative", x, v)
            self._learn("i", u, v)
            self._learn("d", delayed, v)
        return u @ self.at / u.sum()


@pytest.mark.parametrize(
    ("age", "changes"),
    [
        (0, {}),
        (500, {}),
        (50, {"radius": 9, "relaxation": 8, "angle_a": 45, "angle_i": 120, "width_a": 3, "width_d": 8}),
        (50, {"radius": 8, "angle_d": 180, "width_i": 1, "cortical_rate": 0.5, "thalamic_rate": 0.2}),
    ],
)
def test_the_sparse_path_gives_the_dense_answers(age, changes):
    bare = Bare(MODEL, **changes)
    *past, value = Generator(parse("nonstationary")).take(age + 1)[0]
    for earlier in past:
        bare.step(earlier)
    dense = Dense(bare)
    assert bare.step(value) == pytest.approx(dense.step(value), abs=0.002)
    sparse = Dense(bare)
    assert abs(sparse.prototypes - dense.prototypes).max() < 0.002
    for name in "aid":
        assert abs(sparse.strips[name] - dense.strips[name]).max() < 0.002
        strengths = bare.view()[f"strength_{name}"][*dense.at.T]
        np.testing.assert_allclose(
            strengths, np.linalg.norm(sparse.strips[name], axis=1), rtol=1e-3, atol=1e-4
        )


def organisation(bare, notation):
    """The error of telling a state by the nearest centroid, and the distance between the closest two."""
    values, states = Generator(parse(notation)).take(1000)
    at, states = np.array([bare.step(value) for value in values])[-200:], states[-200:]
    centroids = np.array([at[states == state].mean(0) for state in range(10)])
    guesses = np.linalg.norm(at[:, None] - centroids, axis=2).argmin(1)
    return np.mean(guesses != states), min(np.linalg.norm(a - b) for a, b in combinations(centroids, 2))


def test_it_separates_the_states_of_both_series():
    bare = Bare(MODEL)
    for series in ("(ABCDEFEDCB)+-0.05", "(ABCBAFEDEF)+-0.05"):
        error, closest = organisation(bare, series)
        assert error == 0
        assert closest > 2


def test_without_feedback_the_ambiguous_states_are_inseparable():
    error, closest = organisation(Bare(MODEL, thalamic_share=1), "(ABCDEFEDCB)+-0.05")
    assert error > 0.25  # eight of the ten states come in pairs, so chance is 0.4
    assert closest < 1
