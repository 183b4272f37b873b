"""What is to be run, and the map and the stream of one run."""

import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from phasetrack.errors import InvalidInputError

from ..hmm import Hmm, experiment_on, parse
from ..tracker import Tracker
from ..tracker.chi import WINDOW
from ..tracker.settings import resolve

if TYPE_CHECKING:
    from phasetrack import Client


@dataclass(frozen=True)
class Trial:
    """A model on an HMM, for some steps. A seed makes a run of it."""

    name: str
    hmm: Hmm
    model: str
    parameters: Mapping[str, float]
    steps: int
    snapshots: tuple[int, ...]

    @classmethod
    def of(
        cls,
        hmm: str | Hmm,
        model: str | None = None,
        steps: int | None = None,
        parameters: Mapping[str, float] | None = None,
    ) -> "Trial":
        """An experiment's name brings its paper's model and length. Others run on the default model."""
        name, hmm = ("matrices", hmm) if isinstance(hmm, Hmm) else (hmm, parse(hmm))
        usual = experiment_on(name, hmm)
        steps = usual.steps if steps is None else steps
        if steps < WINDOW or steps % WINDOW:
            raise InvalidInputError(
                f"χ is measured every {WINDOW} steps, so steps must be a multiple, not {steps}"
            )
        settings = resolve({"model": model or usual.model, "parameters": parameters})
        snapshots = (*(step for step in usual.snapshots if step < steps), steps)
        return cls(name, hmm, settings.model, settings.parameters, steps, snapshots)

    @contextmanager
    def new_map(self, seed: int, client: "Client | None") -> Iterator[Any]:
        """A tracker, or a served map that is deleted afterwards."""
        means = [float(mean) for regime in self.hmm.regimes for mean in regime.means]
        options: dict[str, Any] = {
            "model": self.model,
            "parameters": dict(self.parameters),
            "seed": seed,
            "value_range": (0, 1) if 0 <= min(means) <= max(means) <= 1 else None,
        }
        if client is None:
            yield Tracker(**options)
            return
        served = client.map(f"validate-{uuid.uuid4().hex}", **options)
        try:
            yield served
        finally:
            client.delete_map(served.name)
