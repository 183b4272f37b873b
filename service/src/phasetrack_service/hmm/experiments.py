"""The papers' experiments, by name."""

from dataclasses import dataclass

from .model import Hmm


@dataclass(frozen=True)
class Experiment:
    notation: str
    steps: int
    model: str | None
    """The model that its paper runs on it."""
    snapshots: tuple[int, ...]
    """The steps after which the map is drawn."""


EXPERIMENTS = {
    # Fix and Frezza-Buet (2019), sections 3.1 to 3.5.
    "ambiguous": Experiment("ABCDEFEDCB", 5000, "recsom", (200, 500, 5000)),
    "long": Experiment("AAAAAAAF", 5000, "recsom", (40, 1000, 5000)),
    "switch": Experiment("ABCDEFEDCB @10000 ABCBAFEDEF", 20_000, "recsom", (10_000, 10_100, 20_000)),
    "noisy": Experiment("(BCDEDC)~0.05", 20_000, "recsom", (500, 5000, 20_000)),
    "interrupted": Experiment("ABCDEFEDCB |0.03,0.1| *", 20_000, "recsom", (500, 5000, 20_000)),
    # Khouzam and Frezza-Buet (2011), section III.
    "nonstationary": Experiment(
        "(ABCDEFEDCB)+-0.05 @25000 (ABCBAFEDEF)+-0.05", 50_000, "multimap", (100, 25_000, 25_050, 50_000)
    ),
}


def experiment_on(name: str, hmm: Hmm) -> Experiment:
    """The experiment of that name, or else one that lasts about 5,000 steps past the HMM's last switch."""
    switches = tuple(regime.first_step for regime in hmm.regimes)
    return EXPERIMENTS.get(name.strip()) or Experiment(
        name, round(switches[-1], -2) + 5000, None, switches[1:]
    )
