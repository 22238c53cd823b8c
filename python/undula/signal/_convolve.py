"""Convolutions and matched filters."""

from typing import Any

import numpy as np

from .. import _cache, _core, fft
from .._arrays import NUMPY, Array, NumPy, family_of
from .._execute import device_for, named, transform
from .._request import Request, as_tuple, axes_and_shape, thread_count
from ._plans import Described, Planned, accepted, waveform_bytes, window_key, window_of, work_type


def apply_spectrum(
    x: Array,
    spectrum: Array,
    axes: Any = None,
    out: Array = None,
    *,
    real: bool | None = None,
    workers: int | None = None,
    device: str | None = None,
) -> Array:
    """`ifftn(fftn(x, axes=axes) * spectrum, axes=axes)`, fused: a circular convolution.

    The spectrum broadcasts against `x`, and the result has the precision of `x`. With `real`, it is
    `irfftn(rfftn(x) * spectrum)` in the shape of `x`. That is the default where `x` is real and the
    spectrum has the n // 2 + 1 points of `rfftn` along the last of the axes, for an n above 2.
    """
    family = family_of(x)
    x = family.accept(x)
    spectrum = family_of(spectrum).accept(spectrum)
    if axes is None:  # Along the others the spectrum is constant, and the transforms would cancel.
        axes = range(-min(x.ndim, max(1, spectrum.ndim)), 0)
    axes, shape = axes_and_shape(Request("complex", False, None, as_tuple(axes)), tuple(x.shape))
    if real is None:
        sizes = (1,) * (x.ndim - spectrum.ndim) + tuple(spectrum.shape)
        n = shape[axes[-1]] if axes else 0
        real = "complex" not in family.dtype(x) and n > 2 and sizes[axes[-1]] == n // 2 + 1
    if family.needs_gradient(x) or family.needs_gradient(spectrum):
        forward, inverse = (fft.rfftn, fft.irfftn) if real else (fft.fftn, fft.ifftn)
        product = forward(x, axes=axes, workers=workers, device=device) * family.module.as_tensor(
            spectrum, device=x.device
        )
        return inverse(
            product, [shape[axis] for axis in axes], axes, workers=workers, device=device, out=out
        )
    kind = "real_to_complex" if real else "complex"
    return transform(
        (kind, False, None, tuple(axes), None, None, workers, device), x, out, spectrum
    )


def _plan_convolution(arguments: tuple[Any, ...], family: NumPy, x: Array, h: Array) -> Planned:
    mode, axes, correlates, workers, device = arguments
    signal, kernel = Described.of(family, x), Described.of(family, h)
    listed = [axes] if isinstance(axes, int) else axes
    convolution = _core.Convolution(
        signal.samples,
        kernel.samples,
        signal.precision,
        named(_core.Mode, mode, "mode"),
        listed,
        correlates,
    )
    plan = _core.ConvolutionPlan(convolution, device_for(family, x, device), thread_count(workers))
    return Planned(plan, signal.precision, signal.is_complex or kernel.is_complex)


def _convolve(arguments: tuple[Any, ...], x: Any, h: Any, out: Array) -> Array:
    family = family_of(x)
    if family is family_of(h) and family.is_plain(x) and family.is_plain(h):
        key = (
            family,
            arguments,
            family.signature(x),
            family.signature(h),
            _core.preferred_device(),
        )
        if planned := _cache.find(key):
            return planned.run(family, out, x, h)
    (ours, x), (theirs, h) = accepted(x), accepted(h)
    family, like = (theirs, h) if ours is NUMPY else (ours, x)
    kinds = [work_type(own, array) for own, array in ((ours, x), (theirs, h))]
    if any(kind in ("float64", "complex128") for kind in kinds):
        kinds = [
            work_type(family, like, is_complex="complex" in kind, is_double=True) for kind in kinds
        ]
    x, h = (family.convert(array, kind, like) for array, kind in zip((x, h), kinds, strict=True))
    if 0 in x.shape or 0 in h.shape:
        return family.zeros((0,), family.dtype(x), x)
    key = (family, arguments, family.signature(x), family.signature(h), _core.preferred_device())
    planned = _cache.find(key) or _cache.add(
        key, lambda: _plan_convolution(arguments, family, x, h)
    )
    return planned.run(family, out, x, h)


def convolve(
    in1: Any,
    in2: Any,
    mode: str = "full",
    axes: Any = None,
    *,
    out: Array = None,
    workers: int | None = None,
    device: str | None = None,
) -> Array:
    """SciPy's `fftconvolve`, by one padded transform or by overlap-save.

    Besides "full", "same" and "valid", the mode "lags" gives as many points as `in1` has, from
    where `in2` lies on its start.
    """
    return _convolve((mode, as_tuple(axes), False, workers, device), in1, in2, out)


def correlate(
    in1: Any,
    in2: Any,
    mode: str = "full",
    axes: Any = None,
    *,
    out: Array = None,
    workers: int | None = None,
    device: str | None = None,
) -> Array:
    """SciPy's `correlate`: `convolve`, with `in2` conjugated and reversed along the axes."""
    return _convolve((mode, as_tuple(axes), True, workers, device), in1, in2, out)


def pulse_compress(
    x: Any,
    waveform: Any,
    taper: Any = None,
    mode: str = "lags",
    *,
    iq: bool = False,
    out: Array = None,
    workers: int | None = None,
    device: str | None = None,
) -> Array:
    """The matched filter along the last axis: an echo that starts at sample k peaks at point k.

    The result is complex, in the precision of `x`. `taper` is a window over the waveform. With
    `iq`, the last axis of `x` holds I and Q as real numbers or integers.
    """
    family, x = accepted(x, converts=True, iq=iq)
    if (
        family.place(x)
        and family_of(waveform) is family
        and taper is None
        and not iq
        and waveform.ndim == 1
        and len(waveform) <= x.shape[-1]
    ):
        # Fetching it would wait for the GPU.
        taps = family.convert(waveform, work_type(family, x, is_complex=True), x)
        return _convolve((mode, -1, True, workers, device), x, taps[(None,) * (x.ndim - 1)], out)
    taps, window = waveform_bytes(waveform), window_key(taper)

    def plan() -> Planned:
        given = Described.of(family, x, iq)
        compression = _core.PulseCompression(
            given.samples,
            np.frombuffer(taps, complex).tolist(),
            given.precision,
            window_of(window),
            named(_core.Mode, mode, "mode"),
        )
        made = _core.PulseCompressor(
            compression, device_for(family, x, device), thread_count(workers)
        )
        return Planned(made, given.precision, True)

    key = (
        family,
        taps,
        window,
        mode,
        iq,
        workers,
        device,
        family.signature(x),
        _core.preferred_device(),
    )
    return (_cache.find(key) or _cache.add(key, plan)).run(family, out, x)
