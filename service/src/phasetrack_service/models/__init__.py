"""The models, as numba kernels over plain arrays."""

from . import multimap, recsom
from .base import Model

MODELS: dict[str, Model] = {model.name: model for model in (recsom.MODEL, multimap.MODEL)}
DEFAULT_MODEL = "recsom"
