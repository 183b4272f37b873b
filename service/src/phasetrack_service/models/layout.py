"""Fixed-size state, declared once for the kernels, the stored format and the checks on imported files."""

from dataclasses import dataclass
from typing import Any, TypeAlias, cast

import numpy as np
from numpy.typing import DTypeLike, NDArray

Record: TypeAlias = Any
"""One instance of a `Layout`, with its fields as attributes, in a kernel and in Python alike."""

Shape: TypeAlias = int | tuple[int, ...]


@dataclass(frozen=True)
class Field:
    """A number or an array of them, and what an imported file may hold there."""

    dtype: np.dtype[Any]
    bounds: tuple[float, float] | None
    """Inclusive. None for a field that the map's settings fix."""


def integer(low: int, high: int, shape: Shape = (), dtype: DTypeLike = np.int64) -> Field:
    """Integers within bounds. Whatever a kernel indexes or loops by needs tight ones."""
    return Field(np.dtype((dtype, shape)), (low, high))


def counter(shape: Shape = ()) -> Field:
    return integer(0, 2**62, shape)


def flag(shape: Shape = ()) -> Field:
    return integer(0, 1, shape, np.uint8)


def real(shape: Shape = (), dtype: DTypeLike = np.float64) -> Field:
    """Finite floats. A kernel that derives an index from one must clamp it."""
    largest = float(np.finfo(np.dtype(dtype).name).max)
    return Field(np.dtype((dtype, shape)), (-largest, largest))


def fixed(dtype: DTypeLike, shape: Shape = ()) -> Field:
    """A value that follows from the map's settings and never changes."""
    return Field(np.dtype((dtype, shape)), None)


class Layout:
    """A record of fields and nested layouts."""

    def __init__(self, **fields: "Field | Layout") -> None:
        self.fields = fields
        # NumPy forgets the alignment of a `record` type, so layouts nest as plain structures.
        members = [(name, f.plain if isinstance(f, Layout) else f.dtype) for name, f in fields.items()]
        self.plain: np.dtype[Any] = np.dtype(members, align=True)
        self.dtype: np.dtype[Any] = np.dtype((np.record, self.plain))

    def new(self) -> Record:
        """A record of zeros."""
        return np.zeros(1, self.dtype)[0]

    def offset(self, name: str) -> int:
        return int(cast(Any, self.dtype.fields)[name][1])

    def fault(self, record: Record, fresh: Record) -> str | None:
        """The first field of `record` that is out of bounds, or is fixed and differs from `fresh`."""
        for name, field in self.fields.items():
            if isinstance(field, Layout):
                if inside := field.fault(record[name], fresh[name]):
                    return f"{name}.{inside}"
            elif not _allowed(field, np.asarray(record[name]), np.asarray(fresh[name])):
                return name
        return None


def _allowed(field: Field, value: NDArray[Any], fresh: NDArray[Any]) -> bool:
    if field.bounds is None:
        return bool(np.array_equal(value, fresh))
    return bool(np.all((value >= field.bounds[0]) & (value <= field.bounds[1])))
