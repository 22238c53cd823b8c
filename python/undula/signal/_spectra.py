"""Spectrograms and Welch's spectrum, with SciPy's arguments."""

import operator
import warnings
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _cache, _core, fft
from .._arrays import Array, NumPy
from .._execute import device_for, named
from .._request import thread_count
from ._plans import Described, Planned, accepted, window_key, window_of

_RESULTS = {"psd": "power", "complex": "values", "magnitude": "magnitude"}


class Request(NamedTuple):
    fs: float
    window: str | bytes
    segment: int | None
    overlap: int | None
    size: int | None
    detrend: Any
    one_sided: bool
    scaling: str
    mode: str
    workers: int | None
    device: str | None
    averages: bool

    def completed(self, samples: int, is_complex: bool) -> "Request":
        given = len(self.window) // 8 if isinstance(self.window, bytes) else None
        segment = operator.index((given or 256) if self.segment is None else self.segment)
        if segment > samples and not given:
            warnings.warn(
                f"nperseg is {segment}, and is cut to the {samples} samples", stacklevel=4
            )
            segment = samples
        overlap = segment // (2 if self.averages else 8) if self.overlap is None else self.overlap
        return self._replace(
            segment=segment,
            overlap=overlap,
            size=self.size or segment,
            one_sided=self.one_sided and not is_complex,
        )


def _plan(request: Request, family: NumPy, rows: Array) -> Planned:
    if request.mode not in _RESULTS:
        raise ValueError(f"mode must be one of {', '.join(_RESULTS)}, not {request.mode!r}")
    given = Described.of(family, rows)
    spectra = _core.Spectra(
        given.samples,
        given.precision,
        request.segment,
        request.overlap,
        request.size,
        window_of(request.window),
        named(_core.Trend, request.detrend or "none", "detrend"),
        bool(request.one_sided),
        named(_core.Scaling, request.scaling, "scaling"),
        float(request.fs),
        _core.Result[_RESULTS[request.mode]],
        request.averages,
    )
    plan = _core.SpectraPlan(
        spectra, device_for(family, rows, request.device), thread_count(request.workers)
    )
    return Planned(plan, given.precision, request.mode == "complex")


def _spectra(request: Any, x: Any, axis: int) -> tuple[NDArray[Any], NDArray[Any], Array]:
    family, x = accepted(x, converts=True)
    move = family.module.moveaxis
    x = move(x, axis, -1)
    if 0 in x.shape:
        raise ValueError(f"the samples are empty: their shape is {tuple(x.shape)}")
    request = request.completed(x.shape[-1], "complex" in family.dtype(x))
    rows = x.reshape(-1, x.shape[-1])
    key = (family, request, family.signature(rows), _core.preferred_device())
    planned = _cache.find(key) or _cache.add(key, lambda: _plan(request, family, rows))
    result = planned.run(family, None, rows)
    result = result.reshape(*result.shape[:-2], *x.shape[:-1], result.shape[-1])
    frequencies = (fft.rfftfreq if request.one_sided else fft.fftfreq)(request.size, 1 / request.fs)
    if request.averages:
        return frequencies, np.empty(0), move(result, -1, axis)
    starts = np.arange(len(result)) * (request.segment - request.overlap)
    times = (starts + request.segment / 2) / request.fs
    return frequencies, times, move(result, (0, -1), (-1, axis % x.ndim))


def spectrogram(
    x: Any,
    fs: float = 1.0,
    window: Any = ("tukey", 0.25),
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: str | bool = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
    mode: str = "psd",
    *,
    workers: int | None = None,
    device: str | None = None,
) -> tuple[NDArray[Any], NDArray[Any], Array]:
    """Frequencies, times and spectra, as in SciPy. The mode is "psd", "complex" or "magnitude"."""
    request = Request(
        fs,
        window_key(window),
        nperseg,
        noverlap,
        nfft,
        detrend,
        return_onesided,
        scaling,
        mode,
        workers,
        device,
        False,
    )
    return _spectra(request, x, axis)


def welch(
    x: Any,
    fs: float = 1.0,
    window: Any = "hann",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: str | bool = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
    *,
    workers: int | None = None,
    device: str | None = None,
) -> tuple[NDArray[Any], Array]:
    """Frequencies, and the mean power of the segments' spectra, as in SciPy."""
    request = Request(
        fs,
        window_key(window),
        nperseg,
        noverlap,
        nfft,
        detrend,
        return_onesided,
        scaling,
        "psd",
        workers,
        device,
        True,
    )
    frequencies, _, powers = _spectra(request, x, axis)
    return frequencies, powers
