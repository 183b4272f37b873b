"""Vectors of eight float32 lanes, for loops that the compiler does not vectorise without `fastmath`.

Each operation is written twice: in NumPy, which defines it, and in LLVM's portable vector instructions,
which kernels use. Both give the same bits on any processor. Vectors also have `+`, `-`, `*` and `/`.
"""

import operator
from collections.abc import Callable, Iterable
from typing import Any, SupportsFloat, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import ConcreteTemplate, infer_global
from numba.extending import lower_builtin, models, register_model
from numpy.typing import NDArray

from .jit import F

LANES = 8

Vector: TypeAlias = NDArray[Any]


class _VectorType(types.Type):  # type: ignore[misc]
    pass


_INT, _FLOATS = ir.IntType(32), ir.VectorType(ir.FloatType(), LANES)
_VECTOR, _ARRAY = _VectorType("Vector"), types.float32[::1]
_UNARY, _BINARY = _VECTOR(_VECTOR), _VECTOR(_VECTOR, _VECTOR)
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _lowered(signature: Any, generate: Callable[..., Any]) -> Callable[[F], F]:
    """Have kernels replace calls of the decorated function with `generate(builder, *arguments)`."""

    def lower(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        if signature.args[0] == _ARRAY:  # an array and an index become a pointer
            arguments = [_pointer(context, builder, *arguments[:2]), *arguments[2:]]
        result = generate(builder, *arguments)
        return context.get_dummy_value() if signature.return_type == types.none else result

    def register(function: F) -> F:
        template = type("Template", (ConcreteTemplate,), {"key": function, "cases": [signature]})
        infer_global(function, types.Function(template))
        lower_builtin(function, *signature.args)(lower)
        return function

    return register


def _pointer(context: Any, builder: Any, array: Any, at: Any) -> Any:
    array = context.make_array(_ARRAY)(context, builder, array)
    if context.enable_boundscheck:
        for index in (at, builder.add(at, at.type(LANES - 1))):
            cgutils.do_boundscheck(context, builder, index, array.nitems)
    return builder.bitcast(builder.gep(array.data, [at]), _FLOATS.as_pointer())


def _call(builder: Any, name: str, *arguments: Any) -> Any:
    """An LLVM intrinsic that returns the type of its first argument."""
    kind = ir.FunctionType(arguments[0].type, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _shuffle(builder: Any, a: Any, b: Any, lanes: Iterable[int]) -> Any:
    return builder.shuffle_vector(a, b, ir.VectorType(_INT, LANES)(list(lanes)))


def _splat(builder: Any, number: Any) -> Any:
    first = builder.insert_element(_FLOATS(None), number, _INT(0))
    return _shuffle(builder, first, first, [0] * LANES)


def _smaller(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _fold(builder: Any, combine: Callable[..., Any], vector: Any) -> Any:
    for half in (4, 2, 1):
        vector = combine(builder, vector, _shuffle(builder, vector, vector, (i ^ half for i in range(LANES))))
    return builder.extract_element(vector, _INT(0))


def _least_of_each(builder: Any, packed: Any) -> Any:
    """A transposition and a reduction at once, by the shuffles that AVX has as single instructions."""
    vectors = cgutils.unpack_tuple(builder, packed)
    within_halves = ([0, 2, 8, 10, 4, 6, 12, 14], 1)
    for lanes, offset in (within_halves, within_halves, ([0, 1, 2, 3, 8, 9, 10, 11], 4)):
        vectors = [
            _smaller(
                builder, _shuffle(builder, a, b, lanes), _shuffle(builder, a, b, (i + offset for i in lanes))
            )
            for a, b in zip(vectors[::2], vectors[1::2], strict=True)
        ]
    return vectors[0]


def _at_most(builder: Any, a: Any, b: Any) -> Any:
    return builder.zext(builder.bitcast(builder.fcmp_ordered("<=", a, b), ir.IntType(LANES)), ir.IntType(64))


_lowered(_BINARY, ir.IRBuilder.fadd)(operator.add)
_lowered(_BINARY, ir.IRBuilder.fsub)(operator.sub)
_lowered(_BINARY, ir.IRBuilder.fmul)(operator.mul)
_lowered(_BINARY, ir.IRBuilder.fdiv)(operator.truediv)


@_lowered(_VECTOR(_ARRAY, types.intp), lambda builder, pointer: builder.load(pointer, align=4))
def load(array: Vector, at: int) -> Vector:
    return array[np.arange(at, at + LANES)]


@_lowered(types.none(_ARRAY, types.intp, _VECTOR), lambda builder, to, vector: builder.store(vector, to, 4))
def store(array: Vector, at: int, vector: Vector) -> None:
    array[np.arange(at, at + LANES)] = vector


@_lowered(_VECTOR(types.float32), _splat)
def splat(number: SupportsFloat) -> Vector:
    return np.full(LANES, number, np.float32)


@_lowered(
    _VECTOR(types.float32), lambda builder, x: builder.fadd(_splat(builder, x), _FLOATS([*range(LANES)]))
)
def count_from(first: SupportsFloat) -> Vector:
    return splat(first) + np.arange(LANES, dtype=np.float32)


@_lowered(_UNARY, lambda builder, vector: _call(builder, "llvm.fabs.v8f32", vector))
def absolute(vector: Vector) -> Vector:
    return np.abs(vector)


@_lowered(_UNARY, lambda builder, vector: _call(builder, "llvm.sqrt.v8f32", vector))
def root(vector: Vector) -> Vector:
    return np.sqrt(vector)


@_lowered(_BINARY, _smaller)
def smaller(a: Vector, b: Vector) -> Vector:
    """Lane by lane; `b` where either is NaN."""
    return np.where(a < b, a, b)


@_lowered(_BINARY, _larger)
def larger(a: Vector, b: Vector) -> Vector:
    """Lane by lane; `b` where either is NaN."""
    return np.where(a > b, a, b)


@_lowered(types.float32(_VECTOR), lambda builder, vector: _fold(builder, _smaller, vector))
def least(vector: Vector) -> float:
    return float(vector.min())


@_lowered(types.float32(_VECTOR), lambda builder, vector: _fold(builder, ir.IRBuilder.fadd, vector))
def total(vector: Vector) -> float:
    quarters = vector[:4] + vector[4:]
    return float((quarters[0] + quarters[2]) + (quarters[1] + quarters[3]))


@_lowered(_VECTOR(types.UniTuple(_VECTOR, LANES)), _least_of_each)
def least_of_each(vectors: tuple[Vector, ...]) -> Vector:
    """Lane i holds the least of the i-th of eight vectors."""
    return np.array([vector.min() for vector in vectors])


@_lowered(types.int64(_VECTOR, _VECTOR), _at_most)
def at_most(a: Vector, b: Vector) -> int:
    """A mask with bit i set where a[i] <= b[i]."""
    return int(np.packbits(a <= b, bitorder="little")[0])


@_lowered(types.int64(types.int64), lambda builder, mask: builder.cttz(mask, ir.IntType(1)(0)))
def first_bit(mask: int) -> int:
    """The index of the lowest bit that is set; 64 if none is."""
    return (int(mask) & -int(mask)).bit_length() - 1 if mask else 64
