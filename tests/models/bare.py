"""A model without a tracker, for tests that look inside its state."""

from functools import cache

import numpy as np

from phasetrack_service.models.base import VERDICT
from phasetrack_service.models.jit import kernel

_compiled = cache(kernel)


class Bare:
    def __init__(self, model, seed=0, **changes):
        self.parameters = {name: parameter.default for name, parameter in model.parameters.items()} | changes
        self.state, self.verdict = model.state.new(), VERDICT.new()
        self.weights = np.zeros(model.size(self.parameters, 1), np.float32)
        self._model = model
        model.start(self.state, self.weights, self.parameters, 1, seed)

    def step(self, value, learn=True):
        _compiled(self._model.step)(self.state, self.weights, np.array([value], float), learn, self.verdict)
        return self.verdict.position.copy()

    def view(self):
        return self._model.view(self.state, self.weights)
