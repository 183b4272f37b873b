"""The models, as numba kernels over plain arrays."""

from . import multimap, recsom, trace
from .base import Model

MODELS: dict[str, Model] = {model.name: model for model in (trace.MODEL, recsom.MODEL, multimap.MODEL)}
DEFAULT_MODEL = "trace"
