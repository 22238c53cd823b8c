"""Signal processing."""

from typing import Any

from . import fft
from ._arrays import Array, family_of
from ._execute import transform
from ._request import Request, as_tuple, axes_and_shape

__all__ = ["apply_spectrum"]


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
