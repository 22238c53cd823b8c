"""Range-Doppler maps, CFAR, and the chain of both."""

import math
import weakref
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _cache, _core
from .._arrays import Array, NumPy, packed
from .._cache import Held
from .._execute import device_for, named, row_major_out
from .._request import thread_count
from ._plans import Described, Planned, accepted, waveform_bytes, window_key, window_of


def _record(integers: str, reals: str) -> np.dtype[Any]:
    return np.dtype(
        [(name, "i8") for name in integers.split()] + [(name, "f8") for name in reals.split()]
    )


_DETECTION = _record("frame row column", "fine_row fine_column power noise")
_TARGET = _record(
    "frame range_bin doppler_bin", "fine_range_bin fine_doppler_bin range velocity angle power snr"
)


class Noise(NamedTuple):
    """What noise is like in a map. Correlations are of the amplitudes of cells 1, 2, ... apart."""

    channels: int = 1
    across_rows: tuple[complex, ...] = ()
    along_rows: tuple[complex, ...] = ()
    row_power: tuple[float, ...] = ()


class _Made(NamedTuple):
    array: weakref.ref[Any]
    noise: Noise
    result: str


_maps: dict[int, _Made] = {}


def _remember(array: Array, noise: Noise, result: str) -> None:
    number = id(array)
    _maps[number] = _Made(weakref.ref(array, lambda _: _maps.pop(number, None)), noise, result)


def noise_of(cells: Array) -> Noise:
    """That of a map that `range_doppler` returned. Any other array counts as independent cells."""
    return _maps[id(cells)].noise if id(cells) in _maps else Noise()


class _Map(NamedTuple):
    waveform: bytes
    range_window: str | bytes
    doppler_window: str | bytes
    range_size: int | None
    doppler_size: int | None
    remove_clutter: bool
    shift: bool
    sum_channels: bool
    result: str

    @staticmethod
    def of(waveform: Any, window: Any, taper: Any, *others: Any) -> "_Map":
        is_pair = isinstance(window, dict)
        if is_pair and (unknown := window.keys() - {"range", "doppler"}):
            raise ValueError(f"the windows are 'range' and 'doppler', not {unknown.pop()!r}")
        along, across = (
            window.get(axis, "hann") if is_pair else window for axis in ("range", "doppler")
        )
        if waveform is None and taper is not None:
            raise ValueError("a taper goes with a waveform")
        if waveform is None:
            return _Map(b"", window_key(along), window_key(across), *others)
        if is_pair and "range" in window:
            raise ValueError("with a waveform, give the range window as taper=")
        return _Map(waveform_bytes(waveform), window_key(taper), window_key(across), *others)

    def described(self, given: Described) -> _core.RangeDoppler:
        return _core.RangeDoppler(
            given.samples,
            given.precision,
            np.frombuffer(self.waveform, complex).tolist(),
            window_of(self.range_window),
            window_of(self.doppler_window),
            self.range_size or 0,
            self.doppler_size or 0,
            bool(self.remove_clutter),
            bool(self.shift),
            bool(self.sum_channels),
            named(_core.Result, self.result, "result"),
        )


def range_doppler(
    x: Any,
    waveform: Any = None,
    *,
    window: Any = "hann",
    taper: Any = None,
    range_size: int | None = None,
    doppler_size: int | None = None,
    remove_clutter: bool = False,
    shift: bool = True,
    sum_channels: bool = False,
    result: str = "power",
    iq: bool = False,
    out: Array = None,
    workers: int | None = None,
    device: str | None = None,
) -> Array:
    """From [frame, channel, pulse, sample], or its last axes, to [..., Doppler, range].

    With a `waveform` the pulses are compressed, and otherwise they are an FMCW radar's beats.
    `window` serves both axes, or is `{"range": ..., "doppler": ...}`. The result is "power",
    "magnitude" or complex "values".
    """
    family, x = accepted(x, converts=True, iq=iq)
    request = _Map.of(
        waveform,
        window,
        taper,
        range_size,
        doppler_size,
        remove_clutter,
        shift,
        sum_channels,
        result,
    )

    def plan() -> Planned:
        given = Described.of(family, x, iq)
        made = _core.RangeDopplerPlan(
            request.described(given), device_for(family, x, device), thread_count(workers)
        )
        planned = Planned(made, given.precision, result == "values")
        noise = made.noise()
        across, along = (
            tuple(np.trim_zeros([c if abs(c) > 1e-9 else 0 for c in own], "b"))
            for own in noise.correlation
        )
        planned.noise = Noise(noise.channels, across, along, tuple(noise.row_power))
        return planned

    key = (family, request, iq, workers, device, family.signature(x), _core.preferred_device())
    planned = _cache.find(key) or _cache.add(key, plan)
    cells = planned.run(family, out, x)
    _remember(cells, planned.noise, result)
    return cells


def _sides(cells: Any, is_line: bool = False) -> tuple[int, ...]:
    if cells is None:
        return -1, -1
    sides = (0 if is_line else cells, cells) if np.ndim(cells) == 0 else tuple(cells)
    if len(sides) != 2 or min(sides) < 0:
        raise ValueError(f"guard and training cells are one count or (rows, columns), not {cells}")
    return sides


def _detector(pfa: float, method: str, guard: Any, training: Any, *others: Any) -> _core.Cfar:
    return _core.Cfar(pfa, named(_core.Method, method, "method"), guard, training, *others)


def cfar(
    cells: Any,
    pfa: float = 1e-6,
    method: str = "ca",
    *,
    guard: Any = None,
    training: Any = None,
    quantile: float = 0.75,
    group: bool = True,
    wrap: bool = True,
    ndim: int | None = None,
    noise: Noise | None = None,
    workers: int | None = None,
    device: str | None = None,
) -> NDArray[np.void]:
    """Detections in powers or complex values, by cell averaging ("ca") or ordered statistic ("os").

    It works on the last `ndim` axes, 1 or 2; the others count as frames. `guard` and `training` are
    cells on each side. The threshold allows for the windows and channels of a map that
    `range_doppler` returned; for a part or a copy of one, pass `noise=noise_of(map)`.
    """
    made = _maps.get(id(cells))
    model = noise or noise_of(cells)
    family, x = accepted(cells, converts=True)
    if "complex" in family.dtype(x) or (made and made.result == "magnitude"):
        x = abs(x) ** 2
    x = packed(family, x)
    ndim = min(x.ndim, 2) if ndim is None else ndim
    if ndim not in (1, 2) or ndim > x.ndim:
        raise ValueError(f"CFAR works on 1 or 2 axes, not on {ndim} of shape {tuple(x.shape)}")
    if ndim == 1:
        model = model._replace(across_rows=(), row_power=())
    shape = (math.prod(x.shape[:-ndim]), x.shape[-2] if ndim == 2 else 1, x.shape[-1])
    settings = (
        pfa,
        method,
        _sides(guard, ndim == 1),
        _sides(training, ndim == 1),
        quantile,
        bool(group),
        bool(wrap),
    )
    where = (family.dtype(x), device_for(family, x, device), thread_count(workers))

    def plan() -> Held:
        known = _core.Noise(model.channels, (model.across_rows, model.along_rows), model.row_power)
        found = _core.CfarPlan(
            shape, _detector(*settings), known, _core.Precision[where[0]], *where[1:]
        )
        return Held(found, found.workspace_bytes())

    key = (shape, settings, model, where)
    held = _cache.find(key) or _cache.add(key, plan)
    return np.frombuffer(held.plan.detect(family.export(x), family.stream(x)), _DETECTION).copy()


class RadarFrame(NamedTuple):
    targets: NDArray[np.void]
    map: Array  # Powers, summed over the channels.
    ranges: NDArray[np.float64]  # Of the map's columns, in metres.
    velocities: NDArray[np.float64]  # Of its rows, in m/s away from the radar.


class RadarChain:
    """`range_doppler`, the sum over channels, `cfar` and angles. The first frame plans it.

    The radar's parameters are in SI units, but `element_spacing` in wavelengths. What they leave
    unknown of a target is NaN.
    """

    def __init__(
        self,
        waveform: Any = None,
        *,
        sample_rate: float = 0,
        slope: float = 0,
        carrier: float = 0,
        pulse_interval: float = 0,
        first_range: float = 0,
        element_spacing: float = 0.5,
        transmitters: int = 1,
        window: Any = "hann",
        taper: Any = None,
        range_size: int | None = None,
        doppler_size: int | None = None,
        remove_clutter: bool = False,
        pfa: float = 1e-6,
        method: str = "ca",
        guard: Any = None,
        training: Any = None,
        quantile: float = 0.75,
        group: bool = True,
        iq: bool = False,
        workers: int | None = None,
        device: str | None = None,
    ) -> None:
        self._map = _Map.of(
            waveform, window, taper, range_size, doppler_size, remove_clutter, True, True, "power"
        )
        self._cfar = _detector(
            pfa, method, _sides(guard), _sides(training), quantile, bool(group), True
        )
        self._radar = _core.Radar(
            sample_rate, slope, carrier, pulse_interval, first_range, element_spacing, transmitters
        )
        self._iq, self._threads, self._device = iq, thread_count(workers), device
        self._plans: dict[Any, tuple[Any, ...]] = {}

    def _plan(self, family: NumPy, x: Array) -> tuple[Any, ...]:
        given = Described.of(family, x, self._iq)
        device = device_for(family, x, self._device)
        chain = _core.RadarChain(
            self._map.described(given), self._cfar, self._radar, device, self._threads
        )
        axes = np.array(chain.ranges()), np.array(chain.velocities())
        for axis in axes:
            axis.flags.writeable = False
        return chain, tuple(chain.map_shape()), given.precision.name, axes

    def __call__(self, x: Any, out: Array = None) -> RadarFrame:
        family, x = accepted(x, converts=True, iq=self._iq)
        key = (family, family.signature(x))
        planned = self._plans.get(key) or self._plan(family, x)
        self._plans = {key: planned}
        chain, shape, dtype, axes = planned
        out = row_major_out(family, out, x, shape, dtype)
        found = chain.detect(family.export(x), family.export(out), family.stream(x))
        return RadarFrame(np.frombuffer(found, _TARGET).copy(), family.finish(out), *axes)
