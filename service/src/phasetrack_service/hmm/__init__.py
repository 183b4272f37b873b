"""Hidden Markov models: the papers' notation, their experiments, and a seeded generator."""

from .experiments import EXPERIMENTS, Experiment, experiment_on
from .generator import Generator
from .model import Hmm
from .notation import parse

__all__ = ["EXPERIMENTS", "Experiment", "Generator", "Hmm", "experiment_on", "parse"]
