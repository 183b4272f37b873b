"""Callers' labels, as a list of the distinct ones and a code for each reading."""

from collections.abc import Iterable, Sequence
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

FIRST = np.zeros(1, np.int32)
"""The codes of one reading that has a label. Sharing them lets a tracker skip a conversion."""


def encode_labels(column: Any) -> Coded:
    try:
        if isinstance(column, np.ndarray):
            if column.shape == (1,):
                return _of_one(column.tolist()[0])  # `item` would ignore a mask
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
        return _of_one(column[0]) if len(column) == 1 else _by_hashing(column)
    except TypeError:
        raise InvalidInputError("labels must be one column of integers or strings") from None


@lru_cache(MAX_LABELS, typed=True)
def _of_one(item: Any) -> Coded:
    codes, labels = _by_hashing([item])
    return FIRST if labels else codes, labels


def _by_hashing(items: list[Any]) -> Coded:
    distinct = frozenset(items)
    code_of, labels = _recent_coding(distinct) if len(distinct) <= 256 else _coding(distinct)
    return np.fromiter(map(code_of.__getitem__, items), np.int32, len(items)), labels


def _by_counting(column: NDArray[Any]) -> Coded | None:
    """For integers that lie close together, which is five times quicker than hashing."""
    if column.ndim != 1 or column.dtype.kind != "i":
        return None
    low = int(column.min())
    if int(column.max()) - low >= len(column):
        return None
    places = np.subtract(column, low, dtype=np.intp)
    codes, labels = _by_hashing([low + k if n else None for k, n in enumerate(np.bincount(places).tolist())])
    return codes.take(places), labels


def _coding(items: frozenset[Any]) -> tuple[dict[Any, int], tuple[Label, ...]]:
    """The code of each item, and the labels in order."""
    named = {item: _label(item) for item in items}
    labels = {label for label in named.values() if label is not None}
    check_label_count(len(labels))
    codes: dict[Any, int] = {label: code for code, label in enumerate(in_order(labels))}
    return {item: codes.get(label, -1) for item, label in named.items()}, tuple(codes)


_recent_coding = lru_cache(256)(_coding)


def in_order(labels: Iterable[Label]) -> tuple[Label, ...]:
    """Integers, then strings."""
    return tuple(sorted(labels, key=lambda label: (isinstance(label, str), label)))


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
