"""How every kernel is compiled and cached.

A stored log must replay to the same bits on any processor, so kernels use no `fastmath` and call no
libm function but `sqrt`, whose result IEEE 754 fixes. They allocate nothing, which lets numba leave
reference counting out.
"""

import hashlib
import os
import threading
from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core import cgutils
from numba.extending import intrinsic, register_jitable

import phasetrack

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = {"error_model": "numpy", "_nrt": False}


def _cache_folder() -> str:
    """A folder for this exact source, because numba's cache misses edits to helpers in other files."""
    package, digest = Path(__file__).parents[1], hashlib.sha256()
    constants = (Path(phasetrack.__file__).with_stem(name) for name in ("limits", "observations", "times"))
    for path in [*sorted([*package.glob("models/**/*.py"), *package.glob("tracker/*.py")]), *constants]:
        digest.update(path.read_bytes())
    base = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("phasetrack")
    return str(Path(base, digest.hexdigest()[:16]))


_CACHE = _cache_folder()
_SWAPPING = threading.Lock()
"""numba takes its cache folder from a global, and a server makes models' kernels in several threads."""


def cache_is_empty() -> bool:
    return not any(Path(_CACHE).rglob("*.nbc"))


def kernel(function: F) -> F:
    """Compile a function that Python calls. It releases the GIL, and is cached on disk."""
    with _SWAPPING:
        theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, _CACHE
        try:
            return cast(F, numba.njit(function, nogil=True, cache=True, **_OPTIONS))
        finally:
            numba.config.CACHE_DIR = theirs


def inner(function: F) -> F:
    """Compile a function that kernels call. Called from Python, it runs as plain Python."""
    return cast(F, register_jitable(no_cfunc_wrapper=True, **_OPTIONS)(function))


def inlined(function: F) -> F:
    """`inner`, copied into each caller: for a step so short that passing arrays to it is much of its cost."""
    return cast(F, register_jitable(no_cfunc_wrapper=True, forceinline=True, **_OPTIONS)(function))


def _array(context: Any, builder: Any, kind: Any, data: Any, extents: list[Any]) -> Any:
    made = context.make_array(kind)(context, builder)
    strides = [context.get_constant(numba.intp, context.get_abi_sizeof(context.get_data_type(kind.dtype)))]
    for extent in reversed(extents[1:]):
        strides.insert(0, builder.mul(strides[0], extent))
    context.populate_array(
        made, data=data, shape=extents, strides=strides, itemsize=strides[-1], meminfo=None
    )
    return made._getvalue()


@intrinsic  # type: ignore[untyped-decorator]
def array_at(_typing: Any, address: Any, shape: Any, dtype: Any) -> Any:
    """In a kernel, the C-ordered array at an address, given a tuple as its shape.

    This is `numba.carray` without reference counting. The caller keeps the memory alive.
    """
    kind = numba.types.Array(dtype.dtype, len(shape), "C")

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        data = builder.inttoptr(arguments[0], context.get_data_type(kind.dtype).as_pointer())
        return _array(context, builder, kind, data, cgutils.unpack_tuple(builder, arguments[1]))

    return kind(numba.intp, numba.types.UniTuple(numba.intp, len(shape)), dtype), generate


@intrinsic  # type: ignore[untyped-decorator]
def on_stack(_typing: Any, shape: Any, dtype: Any) -> Any:
    """In a kernel, a small uninitialised array that lasts until the function returns. Not for loops."""
    kind = numba.types.Array(dtype.dtype, len(shape), "C")

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        extents = cgutils.unpack_tuple(builder, arguments[0])
        data = builder.alloca(context.get_data_type(kind.dtype), reduce(builder.mul, extents))
        data.align = 32
        return _array(context, builder, kind, data, extents)

    return kind(numba.types.UniTuple(numba.intp, len(shape)), dtype), generate
