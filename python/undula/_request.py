"""From SciPy's arguments to the shapes and types of a transform."""

import operator
import os
from typing import Any, NamedTuple

from numpy.exceptions import AxisError


class LongDoubleError(TypeError):
    """Raised in place of losing digits."""


class Request(NamedTuple):
    """A call's arguments, apart from its arrays, and not yet checked."""

    kind: str  # A name from _core.Kind.
    inverse: bool
    sizes: Any = None
    axes: Any = None
    norm: str | None = None
    orthogonal: bool | None = None
    workers: int | None = None
    device: str | None = None
    result: str = "values"
    out_dtype: str | None = None
    iq: bool = False
    effort: str = "estimate"

    @property
    def is_orthogonal(self) -> bool:
        return self.norm == "ortho" if self.orthogonal is None else bool(self.orthogonal)

    @property
    def is_real_to_real(self) -> bool:
        return self.kind not in ("complex", "real_to_complex", "complex_to_real")


def as_tuple(values: Any) -> Any:
    """Sizes or axes in a form that can be hashed."""
    if values is None or isinstance(values, tuple | int):
        return values
    if hasattr(values, "tolist"):
        values = values.tolist()
    try:
        return tuple(map(as_tuple, values))
    except TypeError:
        return values


def _integers(values: Any, name: str) -> list[int]:
    try:
        return [
            operator.index(value) for value in (values if isinstance(values, tuple) else [values])
        ]
    except TypeError:
        raise ValueError(f"{name} must be a scalar or iterable of integers") from None


def axes_and_shape(request: Request, stored: tuple[int, ...]) -> tuple[list[int], list[int]]:
    """The axes, counted from 0, and the transform's shape, on its real side if it has one."""
    rank = len(stored)
    sizes = None if request.sizes is None else _integers(request.sizes, "shape")
    if request.axes is not None:
        axes = _integers(request.axes, "axes")
    elif sizes is not None and len(sizes) > rank:
        raise ValueError("shape requires more axes than are present")
    else:
        axes = list(range(0 if sizes is None else rank - len(sizes), rank))
    for axis in axes:
        if not -rank <= axis < rank:
            raise AxisError(
                f"axes exceeds dimensionality of input: axis {axis} of {rank} dimensions"
            )
    axes = [axis % rank for axis in axes]
    if len(set(axes)) < len(axes):
        raise ValueError("all axes must be unique")
    if sizes is not None and len(sizes) != len(axes):
        raise ValueError("when given, axes and shape arguments have to be of the same length")
    if not axes and request.kind in ("real_to_complex", "complex_to_real"):
        raise ValueError("at least 1 axis must be transformed")

    shape = list(stored)
    if sizes is None and request.kind == "complex_to_real":
        shape[axes[-1]] = 2 * (shape[axes[-1]] - 1)
    for axis, size in zip(axes, sizes or [], strict=False):
        shape[axis] = stored[axis] if size == -1 else size
    if any(shape[axis] < 1 for axis in axes):
        raise ValueError(
            f"invalid number of data points ({[shape[axis] for axis in axes]}) specified"
        )
    return axes, shape


def checked_norm(norm: str | None) -> str:
    if norm not in (None, "backward", "ortho", "forward"):
        raise ValueError(f'Invalid norm value {norm!r}; should be "backward", "ortho" or "forward"')
    return norm or "backward"


def thread_count(workers: int | None) -> int:
    """As in SciPy, -1 is every core and -2 all but one. None leaves the choice to the library."""
    if workers is None:
        return 0
    cores = os.cpu_count() or 1
    workers = operator.index(workers)
    if workers == 0:
        raise ValueError("workers must not be zero")
    if workers < -cores:
        raise ValueError(
            f"workers value out of range; got {workers}, must not be less than {-cores}"
        )
    return min(cores, workers if workers > 0 else cores + 1 + workers)


class NumberType(NamedTuple):
    is_complex: bool
    precision: str
    element: str


NUMBER_TYPES = {
    "float32": NumberType(False, "float32", "native"),
    "float64": NumberType(False, "float64", "native"),
    "complex64": NumberType(True, "float32", "native"),
    "complex128": NumberType(True, "float64", "native"),
    "complex32": NumberType(True, "float32", "float16"),
    **{
        name: NumberType(False, "float32", name)
        for name in ("float16", "bfloat16", "int16", "int8", "uint8")
    },
}


def native_dtype(is_complex: bool, precision: str) -> str:
    return precision if not is_complex else "complex64" if precision == "float32" else "complex128"


def working_dtype(dtype: str, reads_integers: bool) -> str:
    """What an input is converted to, which is its own type wherever a kernel can read that."""
    if dtype in ("float96", "float128", "complex192", "complex256"):
        raise LongDoubleError("long double is not supported; convert to float64 or complex128")
    is_readable = dtype in NUMBER_TYPES and (reads_integers or "int" not in dtype)
    return dtype if is_readable else "float64"
