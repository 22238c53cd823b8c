"""Arrays and windows as the plans take them."""

from typing import Any, NamedTuple

import numpy as np

from .. import _cache, _core
from .._arrays import JAX, Array, NumPy, family_of, on_host
from .._execute import in_elements, row_major_out
from .._request import NUMBER_TYPES, native_dtype, working_dtype


def work_type(
    family: NumPy, x: Array, is_complex: bool | None = None, is_double: bool = False
) -> str:
    own = NUMBER_TYPES[working_dtype(family.dtype(x), False)]
    precision = "float64" if is_double else own.precision
    if family is JAX and not JAX.has_float64():
        precision = "float32"
    return native_dtype(own.is_complex if is_complex is None else is_complex, precision)


def accepted(x: Any, converts: bool = False, iq: bool = False) -> tuple[NumPy, Array]:
    """With `converts`, in a type that the plans read. Narrow integers stay so only as I and Q."""
    family = family_of(x)
    if family.needs_gradient(x):
        raise TypeError("this has no gradients; detach the tensor, or use apply_spectrum")
    x = family.accept(x)
    if converts:
        dtype = family.dtype(x)
        if working_dtype(dtype, iq) != dtype or (not iq and work_type(family, x) != dtype):
            x = family.convert(x, work_type(family, x), x)
    return family, x


class Described(NamedTuple):
    samples: _core.Samples
    precision: _core.Precision
    is_complex: bool

    @staticmethod
    def of(family: NumPy, x: Array, iq: bool = False) -> "Described":
        kind = NUMBER_TYPES[family.dtype(x)]
        if iq and (kind.is_complex or x.shape[-1:] != (2,)):
            raise ValueError("I/Q samples must be real numbers whose last axis has length 2")
        strides = in_elements(family.strides(x), iq)
        is_complex = kind.is_complex or iq
        samples = _core.Samples(
            x.shape[: len(strides)], is_complex, strides, _core.Element[kind.element]
        )
        return Described(samples, _core.Precision[kind.precision], is_complex)


class Planned:
    """A plan in the cache."""

    def __init__(self, plan: Any, precision: _core.Precision, gives_complex: bool) -> None:
        self.plan = plan
        self.shape = tuple(plan.result_shape())
        self.dtype = native_dtype(gives_complex, precision.name)
        self.held_bytes = plan.workspace_bytes()
        self.noise: Any = None

    def run(self, family: NumPy, out: Array, *inputs: Array) -> Array:
        export = family.export
        if out is not None:
            written = export(row_major_out(family, out, inputs[0], self.shape, self.dtype))
            inputs = tuple(
                x
                if _core.relation(export(x), export(out)) == "apart"
                else _same_but_apart(family, x)
                for x in inputs
            )
        else:
            out = family.empty(self.shape, self.dtype, inputs[0])
            written = export(out)
        if self.plan.execute(*map(export, inputs), written, family.stream(inputs[0])):
            _cache.keep_for_graph(self)
        return family.finish(out)


def _same_but_apart(family: NumPy, x: Array) -> Array:
    copy = family.copy(x)
    if family.strides(copy) != family.strides(x):
        raise ValueError("out overlaps an input that is not contiguous")
    return copy


def window_key(window: Any) -> str | bytes:
    """From None, a name, SciPy's (name, parameter), or values."""
    if window is None or isinstance(window, str):
        return window or "none"
    if isinstance(window, tuple) and isinstance(window[0], str):
        return ":".join(map(str, window))
    values = on_host(window)
    if values.ndim != 1 or values.dtype.kind not in "biuf" or not values.size:
        raise ValueError("a window must be a name or a list of real numbers")
    return values.astype(float).tobytes()


def window_of(key: str | bytes) -> _core.Window:
    return (
        _core.Window(key, [])
        if isinstance(key, str)
        else _core.Window("", np.frombuffer(key).tolist())
    )


def waveform_bytes(waveform: Any) -> bytes:
    samples = on_host(waveform)
    if samples.ndim != 1 or not samples.size:
        raise ValueError(f"the waveform must be a list of samples, not of shape {samples.shape}")
    return samples.astype(complex, copy=False).tobytes()
