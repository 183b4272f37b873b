"""Experiments: many seeded runs of a model on an HMM, measured as the 2019 paper does."""

from .report import Report
from .runs import validate
from .trial import Trial

__all__ = ["Report", "Trial", "validate"]
