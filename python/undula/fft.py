"""Fourier, cosine and sine transforms with SciPy's signatures, for NumPy, CuPy, PyTorch and JAX."""

import operator
from typing import Any

import numpy as np

from . import _cache
from ._arrays import Array, family_of
from ._cache import clear as clear_plan_cache
from ._execute import device_for
from ._plans import Plan, RaggedPlan, host_offsets
from ._request import as_tuple, checked_norm
from ._signatures import AnyAxes, OneAxis, TwoAxes, TypedAnyAxes, TypedOneAxis

__all__ = [
    "fft", "fft2", "fftn", "ifft", "ifft2", "ifftn", "rfft", "rfft2", "rfftn", "irfft",
    "irfft2", "irfftn", "hfft", "hfft2", "hfftn", "ihfft", "ihfft2", "ihfftn", "dct", "dctn",
    "idct", "idctn", "dst", "dstn", "idst", "idstn", "fftfreq", "rfftfreq", "fftshift",
    "ifftshift", "next_fast_len", "prev_fast_len", "ragged", "Plan", "RaggedPlan",
    "clear_plan_cache",
]  # fmt: skip

fft = OneAxis("fft", "complex", False, "The discrete Fourier transform.")
fft2 = TwoAxes("fft2", "complex", False, "The discrete Fourier transform, in 2D.")
fftn = AnyAxes("fftn", "complex", False, "The discrete Fourier transform, in ND.")
ifft = OneAxis("ifft", "complex", True, "The inverse discrete Fourier transform.")
ifft2 = TwoAxes("ifft2", "complex", True, "The inverse discrete Fourier transform, in 2D.")
ifftn = AnyAxes("ifftn", "complex", True, "The inverse discrete Fourier transform, in ND.")
rfft = OneAxis("rfft", "real_to_complex", False, "Half the spectrum of a real signal.")
rfft2 = TwoAxes("rfft2", "real_to_complex", False, "Half the spectrum of a real signal, in 2D.")
rfftn = AnyAxes("rfftn", "real_to_complex", False, "Half the spectrum of a real signal, in ND.")
irfft = OneAxis("irfft", "complex_to_real", True, "The real signal of half a spectrum.")
irfft2 = TwoAxes("irfft2", "complex_to_real", True, "The real signal of half a spectrum, in 2D.")
irfftn = AnyAxes("irfftn", "complex_to_real", True, "The real signal of half a spectrum, in ND.")
hfft = OneAxis("hfft", "complex_to_real", False, "The real spectrum of a Hermitian signal.")
hfft2 = TwoAxes(
    "hfft2", "complex_to_real", False, "The real spectrum of a Hermitian signal, in 2D."
)
hfftn = AnyAxes(
    "hfftn", "complex_to_real", False, "The real spectrum of a Hermitian signal, in ND."
)
ihfft = OneAxis("ihfft", "real_to_complex", True, "Half the signal of a real spectrum.")
ihfft2 = TwoAxes("ihfft2", "real_to_complex", True, "Half the signal of a real spectrum, in 2D.")
ihfftn = AnyAxes("ihfftn", "real_to_complex", True, "Half the signal of a real spectrum, in ND.")
dct = TypedOneAxis("dct", "dct", False, "The discrete cosine transform.")
dctn = TypedAnyAxes("dctn", "dct", False, "The discrete cosine transform, in ND.")
idct = TypedOneAxis("idct", "dct", True, "The inverse cosine transform.")
idctn = TypedAnyAxes("idctn", "dct", True, "The inverse cosine transform, in ND.")
dst = TypedOneAxis("dst", "dst", False, "The discrete sine transform.")
dstn = TypedAnyAxes("dstn", "dst", False, "The discrete sine transform, in ND.")
idst = TypedOneAxis("idst", "dst", True, "The inverse sine transform.")
idstn = TypedAnyAxes("idstn", "dst", True, "The inverse sine transform, in ND.")


def ragged(
    x: Array,
    offsets: Any,
    inverse: bool = False,
    norm: str | None = None,
    *,
    out: Array = None,
    workers: int | None = None,
    device: str | None = None,
) -> Array:
    """Complex transforms of many lengths at once: transform i is `x[offsets[i]:offsets[i + 1]]`.

    The offsets run from 0 to `len(x)`, and are read on the host. `RaggedPlan` reads them only once.
    """
    family = family_of(x)
    x = family.accept(x)
    offsets = host_offsets(offsets)
    if family.needs_gradient(x):
        from . import _gradients  # It imports PyTorch.

        options: dict[str, Any] = {"workers": workers, "device": device}
        adjoint_norm = _gradients.ADJOINT_NORMS[checked_norm(norm)]
        return _gradients.linear(
            x,
            lambda plain: ragged(plain, offsets, inverse, norm, **options),
            lambda gradient: ragged(gradient, offsets, not inverse, adjoint_norm, **options),
            out,
        )
    key = (
        offsets.tobytes(),
        bool(inverse),
        norm,
        workers,
        family.signature(x),
        device_for(family, x, device),
    )
    plan = _cache.find(key) or _cache.add(
        key, lambda: RaggedPlan(x, offsets, inverse, norm, workers=workers, device=device)
    )
    return plan(x, out)


def fftfreq(n: int, d: float = 1.0, *, xp: Any = None, device: Any = None) -> Array:
    """The frequency of each point of `fft`, for samples `d` apart, as an array of `xp`."""
    return (xp or np).fft.fftfreq(n, d=d, **({} if device is None else {"device": device}))


def rfftfreq(n: int, d: float = 1.0, *, xp: Any = None, device: Any = None) -> Array:
    """The frequency of each point of `rfft`, for samples `d` apart, as an array of `xp`."""
    return (xp or np).fft.rfftfreq(n, d=d, **({} if device is None else {"device": device}))


def fftshift(x: Array, axes: Any = None) -> Array:
    """Moves frequency zero to the middle."""
    return family_of(x).module.fft.fftshift(x, as_tuple(axes))


def ifftshift(x: Array, axes: Any = None) -> Array:
    """Undoes `fftshift`."""
    return family_of(x).module.fft.ifftshift(x, as_tuple(axes))


def _fast_lengths(target: int, real: bool) -> list[int]:
    if operator.index(target) < 0:
        raise ValueError("Target length must be positive")
    if target > 1 << 40:
        raise ValueError(f"Target length {target} is too large to perform an FFT")
    lengths = [1]
    for prime in (2, 3, 5) if real else (2, 3, 5, 7, 11):
        for length in lengths:  # The list grows as we go.
            if length < target:
                lengths.append(length * prime)
    return lengths


def next_fast_len(target: int, real: bool = False) -> int:
    """The least length from `target` up whose prime factors are at most 11, or 5 if `real`."""
    return min(n for n in [0, *_fast_lengths(target, real)] if n >= target)


def prev_fast_len(target: int, real: bool = False) -> int:
    """The greatest such length up to `target`."""
    return max(n for n in [0, *_fast_lengths(target, real)] if n <= target)
