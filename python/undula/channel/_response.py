"""From taps to frequency responses."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _cache, _core
from .._arrays import Array, NumPy, family_of, packed
from .._cache import Held
from .._execute import device_for, row_major_out
from .._request import thread_count
from ._inputs import frequency_bytes, integers, precisions, taps


class Request(NamedTuple):
    frequencies: bytes
    sample_rate: float | None = None
    first_tap: int = 0
    normalized_axes: tuple[int, ...] = ()
    check_finite: bool = True
    workers: int | None = None
    device: str | None = None
    adjoint_paths: int | None = None  # If given, it goes back from frequencies to so many paths.


def subcarrier_frequencies(num_subcarriers: int, subcarrier_spacing: float) -> NDArray[np.float64]:
    """Baseband frequencies, with 0 at index `num_subcarriers // 2`."""
    first = -(num_subcarriers // 2)
    return np.arange(first, first + num_subcarriers, dtype=np.float64) * float(subcarrier_spacing)


def _broadcast_strides(family: NumPy, x: Array, rank: int) -> list[int]:
    own = [0 if size == 1 else step for size, step in zip(x.shape, family.strides(x), strict=True)]
    return [0] * (rank - x.ndim) + own


def _plan(request: Request, family: NumPy, gains: Array, delays: Array) -> Held:
    frequencies = np.frombuffer(request.frequencies)
    shape = tuple(gains.shape)
    if not shape:
        raise ValueError("gains need an axis of paths")
    if request.adjoint_paths is not None:
        shape = (*shape[:-1], request.adjoint_paths)
    if delays is not None:
        try:
            shape = np.broadcast_shapes(shape, tuple(delays.shape))
        except ValueError:
            raise ValueError(
                f"delays of shape {tuple(delays.shape)} do not broadcast "
                f"against gains of shape {shape}"
            ) from None
    plan = _core.ResponsePlan.dense(
        frequencies,
        shape,
        _broadcast_strides(family, gains, len(shape)),
        [] if delays is None else _broadcast_strides(family, delays, len(shape)),
        precisions(family, gains, delays),
        request.sample_rate or 0.0,
        request.first_tap,
        request.normalized_axes,
        request.adjoint_paths is not None,
        device_for(family, gains, request.device),
        thread_count(request.workers),
        request.check_finite,
    )
    if request.adjoint_paths is None:
        shape = (*shape[:-1], len(frequencies))
    return Held((plan, shape), 32 * math.prod(shape[:-1]) + 24 * len(frequencies))


def _run(held: Held, family: NumPy, gains: Array, delays: Array, out: Array) -> Array:
    plan, shape = held.plan
    out = row_major_out(family, out, gains, shape, family.dtype(gains))
    export = family.export
    late = None if delays is None else export(delays)
    if plan.execute(export(gains), late, export(out), family.stream(gains)):
        _cache.keep_for_graph(held)
    return family.finish(out)


def respond(request: Request, gains: Array, delays: Array, out: Array = None) -> Array:
    """Without gradients."""
    family, gains, delays = taps(gains, delays)
    late = None if delays is None else family.signature(delays)
    key = (family, request, family.signature(gains), late, _core.preferred_device())
    held = _cache.find(key) or _cache.add(key, lambda: _plan(request, family, gains, delays))
    return _run(held, family, gains, delays, out)


def _response(request: Request, frequencies: Any, gains: Any, delays: Any, out: Array) -> Array:
    if not any(family_of(x).needs_gradient(x) for x in (frequencies, gains, delays)):
        return respond(request, gains, delays, out)
    from . import _gradients  # It imports PyTorch.

    if out is not None:
        raise ValueError("out= cannot be used with a tensor that requires gradients")
    return _gradients.response(request, frequencies, gains, delays)


def frequency_response(
    frequencies: Any,
    gains: Array,
    delays: Array = None,
    *,
    sample_rate: float | None = None,
    first_tap: int = 0,
    out: Array = None,
    check_finite: bool = True,
    workers: int | None = None,
    device: str | None = None,
) -> Array:
    """H[..., k] = sum over p of gains[..., p] exp(-2 pi i frequencies[k] delays[..., p]).

    The delays broadcast against the gains, and the result has the gains' precision. With
    `sample_rate` in place of the delays, tap p lies at (first_tap + p) / sample_rate.
    """
    if (delays is None) == (sample_rate is None):
        raise TypeError("give either delays or a sample_rate")
    if sample_rate is not None and not 0 < sample_rate < math.inf:
        raise ValueError(f"sample_rate must be positive, not {sample_rate}")
    listed = frequency_bytes(frequencies)
    request = Request(listed, sample_rate, first_tap, (), check_finite, workers, device)
    return _response(request, frequencies, gains, delays, out)


def cir_to_ofdm_channel(
    frequencies: Any,
    a: Array,
    tau: Array,
    normalize: bool = False,
    *,
    out: Array = None,
    check_finite: bool = True,
    workers: int | None = None,
    device: str | None = None,
) -> Array:
    """Sionna's function, giving [batch, rx, rx_ant, tx, tx_ant, time, frequency].

    `a` is [batch, rx, rx_ant, tx, tx_ant, path, time]. `tau` is [batch, rx, tx, path], or has the
    shape of `a` without time. `normalize` makes each link's mean power 1.
    """
    a, tau = family_of(a).accept(a), family_of(tau).accept(tau)
    if a.ndim != 7 or tau.ndim not in (4, 6):
        raise ValueError(
            f"a must have 7 axes and tau 4 or 6, not the shapes {tuple(a.shape)} "
            f"and {tuple(tau.shape)}"
        )
    wanted = a.shape[:6] if tau.ndim == 6 else (*a.shape[:2], a.shape[3], a.shape[5])
    if any(size not in (1, full) for size, full in zip(tau.shape, wanted, strict=True)):
        raise ValueError(
            f"tau must have the shape {tuple(wanted)} for a of shape {tuple(a.shape)}, "
            f"not {tuple(tau.shape)}"
        )
    tau = tau[:, :, None, :, None, None] if tau.ndim == 4 else tau[..., None, :]
    axes = (2, 4, 5, 6) if normalize else ()
    request = Request(frequency_bytes(frequencies), None, 0, axes, check_finite, workers, device)
    return _response(request, frequencies, a.swapaxes(5, 6), tau, out)


class RaggedResponse:
    """The responses of links that each have their own paths, antennas and frequencies.

    Link i has `delays[path_offsets[i]:path_offsets[i + 1]]`, `antenna_pairs[i]` rows of gains, and
    `allocations[i] = (first, count)` of the frequencies. The gains lie link after link as
    [pair, path]. So do the results as [pair, frequency], from `offsets[i]` to `offsets[i + 1]`.
    """

    def __init__(
        self,
        frequencies: Any,
        path_offsets: Any,
        antenna_pairs: Any = 1,
        allocations: Any = None,
        *,
        check_finite: bool = True,
        workers: int | None = None,
        device: str | None = None,
    ) -> None:
        self._request = Request(
            frequency_bytes(frequencies), None, 0, (), check_finite, workers, device
        )
        self._paths = integers(path_offsets, "path_offsets").copy()
        self._pairs = integers(antenna_pairs, "antenna_pairs").copy()
        if self._paths.ndim != 1 or self._pairs.ndim != 1:
            raise ValueError("path_offsets and antenna_pairs must have one axis")
        given = np.empty((0, 2), np.int64) if allocations is None else allocations
        self._allocations = integers(given, "allocations").copy()
        if self._allocations.shape[1:] != (2,):
            raise ValueError(f"allocations must be [link, 2], not {self._allocations.shape}")
        self._plans: dict[Any, Held] = {}
        self._gains, self.offsets = _core.ragged_layout(*self._lists())

    def _lists(self) -> tuple[Any, Any, Any, Any]:
        frequencies = np.frombuffer(self._request.frequencies)
        return frequencies, self._paths, self._pairs, self._allocations

    def __call__(self, gains: Array, delays: Array, *, out: Array = None) -> Array:
        if any(family_of(x).needs_gradient(x) for x in (gains, delays)):
            raise TypeError("ragged responses have no gradients; pad the links, or detach them")
        family, gains, delays = taps(gains, delays)
        for name, x, size in ("gains", gains, self._gains), ("delays", delays, self._paths[-1]):
            if math.prod(x.shape) != size:
                raise ValueError(
                    f"there are {math.prod(x.shape)} {name}, and the links have {size}"
                )
        request = self._request
        kinds = precisions(family, gains, delays)
        device = device_for(family, gains, request.device)
        key = (*kinds, device)
        if key not in self._plans:
            plan = _core.ResponsePlan.ragged(
                *self._lists(), kinds, device, thread_count(request.workers), request.check_finite
            )
            self._plans[key] = Held((plan, (int(self.offsets[-1]),)), 0)
        return _run(self._plans[key], family, packed(family, gains), packed(family, delays), out)
