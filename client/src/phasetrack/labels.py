"""Callers' labels, as a list of the distinct ones and a code for each reading."""

from collections.abc import Sequence
from functools import lru_cache
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .errors import InvalidInputError, LimitError
from .limits import MAX_LABEL_LENGTH, MAX_LABELS
from .types import Label

Coded: TypeAlias = tuple[NDArray[np.int32], Sequence[Label]]
"""Indexes, with -1 for no label, and the labels that they index. Neither may be changed."""


def encode_labels(column: Any) -> Coded:
    try:
        if isinstance(column, np.ndarray):
            if column.size > 256 and (counted := _by_counting(column)):
                return counted
            column = column.tolist()
        elif hasattr(column, "isna"):
            missing = np.asarray(column.isna())
            return encode_labels(
                np.where(missing, np.array(None), column.to_numpy(object))
                if missing.any()
                else column.to_numpy()
            )
        if not isinstance(column, list):
            column = [column] if isinstance(column, str | Real) else list(column)
        return _of_one(column[0]) if len(column) == 1 else _Codes().of(column)
    except TypeError:
        raise InvalidInputError("labels must be one column of integers or strings") from None


@lru_cache(MAX_LABELS, typed=True)
def _of_one(item: Any) -> Coded:
    return _Codes().of([item])


class _Codes(dict[Any, int]):
    """The code of each item, which is worked out when it is first asked for."""

    __slots__ = ("labels",)

    def __init__(self) -> None:
        self.labels: dict[Label, int] = {}

    def __missing__(self, item: Any) -> int:
        label, labels = _label(item), self.labels
        code = self[item] = -1 if label is None else labels.setdefault(label, len(labels))
        return code

    def of(self, items: list[Any]) -> Coded:
        codes = np.fromiter(map(self.__getitem__, items), np.int32, len(items))
        check_label_count(len(self.labels))
        return codes, list(self.labels)


def _by_counting(column: NDArray[Any]) -> Coded | None:
    """For integers that lie close together, which is five times quicker than hashing."""
    if column.ndim != 1 or column.dtype.kind != "i":
        return None
    low = int(column.min())
    if int(column.max()) - low >= len(column):
        return None
    places = np.subtract(column, low, dtype=np.intp)
    codes, labels = _Codes().of([low + k if n else None for k, n in enumerate(np.bincount(places).tolist())])
    return codes.take(places), labels


@lru_cache(MAX_LABELS, typed=True)
def _label(item: Any) -> Label | None:
    """None, NaN, -1 and the empty string mean no label."""
    item = item.item() if isinstance(item, np.generic) else item
    if item is None or (isinstance(item, str | int | float) and (item != item or item in (-1, ""))):
        return None
    if isinstance(item, str):
        return check_label(str(item))
    if isinstance(item, int) or (isinstance(item, float) and item.is_integer()):
        return check_label(int(item))
    raise InvalidInputError(f"a label is an integer or a string, not {item!r:.40}")


def check_label(label: Label) -> Label:
    if isinstance(label, int):
        if not -(2**63) <= label < 2**63:
            raise LimitError("an integer label must fit in 64 bits")
    elif len(label) > MAX_LABEL_LENGTH:
        raise LimitError(f"a label has at most {MAX_LABEL_LENGTH} characters, not {len(label)}")
    elif label.encode(errors="replace").decode() != label:
        raise InvalidInputError(f"the label {label!r} is not valid Unicode")
    return label


def check_label_count(count: int) -> None:
    if count > MAX_LABELS:
        raise LimitError(f"a map has at most {MAX_LABELS} distinct labels, and this would make {count}")
