"""Gains, delays and frequencies, made ready for a plan."""

import weakref
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._arrays import JAX, NUMPY, Array, NumPy, family_of, on_host

_SINGLE = ("float16", "bfloat16", "float32", "complex32", "complex64")
_copies: dict[int, tuple[Any, int, bytes]] = {}


def integers(x: Any, name: str) -> NDArray[np.int64]:
    array = on_host(x)
    if array.dtype.kind not in "iu" and array.size:
        raise TypeError(f"{name} must be integers, not {array.dtype}")
    return np.ascontiguousarray(array, np.int64)


def frequency_bytes(frequencies: Any) -> bytes:
    """As float64. A tensor that PyTorch has not seen change is not fetched from its GPU again."""
    is_tracked = getattr(frequencies, "is_cuda", False) and not frequencies.is_inference()
    known = _copies.get(id(frequencies)) if is_tracked else None
    if known and known[0]() is frequencies and known[1] == frequencies._version:
        return known[2]
    array = on_host(frequencies)
    if array.ndim != 1 or array.dtype.kind not in "iuf":
        raise ValueError(
            f"frequencies must be a list of real numbers, not {array.dtype} of shape {array.shape}"
        )
    listed = array.astype(np.float64, copy=False).tobytes()
    if is_tracked:
        number = id(frequencies)
        reference = weakref.ref(frequencies, lambda _: _copies.pop(number, None))
        _copies[number] = reference, frequencies._version, listed
    return listed


def taps(gains: Any, delays: Any) -> tuple[NumPy, Array, Array]:
    """Complex gains, and real delays of the same kind on the same device. Each keeps its digits."""
    family = family_of(gains)
    if family is NUMPY and (theirs := family_of(delays)) is not NUMPY:
        gains = NUMPY.accept(gains)
        family, gains = theirs, theirs.convert(gains, _complex_type(NUMPY, gains), delays)
    gains = family.accept(gains)
    if family.dtype(gains) != (dtype := _complex_type(family, gains)):
        gains = family.convert(gains, dtype, gains)
    if delays is None:
        return family, gains, None
    theirs = family_of(delays)
    delays = theirs.accept(delays)
    given = theirs.dtype(delays)
    if "complex" in given:
        raise TypeError("delays must be real")
    dtype = "float32" if given in _SINGLE else "float64"
    if given != dtype or theirs is not family or family.place(delays) != family.place(gains):
        if family is JAX and dtype == "float64" and not JAX.has_float64():
            raise TypeError("float64 delays need jax_enable_x64; or give them as float32")
        delays = family.convert(delays if theirs is family else on_host(delays), dtype, gains)
    return family, gains, delays


def _complex_type(family: NumPy, gains: Array) -> str:
    is_single = family.dtype(gains) in _SINGLE or (family is JAX and not JAX.has_float64())
    return "complex64" if is_single else "complex128"


def precisions(family: NumPy, gains: Array, delays: Array) -> list[_core.Precision]:
    return [
        _core.Precision["float32" if x is None or family.dtype(x) in _SINGLE else "float64"]
        for x in (gains, delays)
    ]
