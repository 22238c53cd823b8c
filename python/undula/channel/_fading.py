"""The tapped and clustered delay lines of 3GPP, made on the device."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._arrays import Array, family_of, is_row_major, on_host
from .._execute import check_out, device_for, named
from .._request import thread_count


@dataclass(frozen=True)
class AntennaArray:
    """A planar array that faces along x before it is turned, by angles in degrees.

    Its antennas are in the order [polarisation, column, row], and their spacings in wavelengths.
    """

    rows: int = 1
    columns: int = 1
    polarization: str = "vertical"  # Or horizontal, dual (both), or cross (45 degrees each way).
    pattern: str = "omni"  # Or sector.
    row_spacing: float = 0.5
    column_spacing: float = 0.5
    bearing: float = 0
    downtilt: float = 0
    slant: float = 0

    def _native(self) -> _core.AntennaArray:
        if self.pattern not in ("omni", "sector"):
            raise ValueError(f"pattern must be omni or sector, not {self.pattern!r}")
        return _core.AntennaArray(
            self.rows,
            self.columns,
            named(_core.Polarization, self.polarization, "polarization"),
            self.pattern == "sector",
            self.row_spacing,
            self.column_spacing,
            *map(math.radians, (self.bearing, self.downtilt, self.slant)),
        )


class Fading:
    """Links whose gains are a function of time. `tdl` and `cdl` make them."""

    def __init__(self, native: _core.Fading, dtype: str, like: Array) -> None:
        self._native, self._dtype, self._like = native, dtype, like
        #: Links, receive antennas, transmit antennas and paths.
        self.shape = tuple(native.shape())
        self.delays: NDArray[np.float64] = np.array(native.delays())

    def gains(self, times: Any = 0.0, *, out: Array = None) -> Array:
        """The shape of `times`, which are in seconds, followed by `shape`."""
        times = on_host(times).astype(np.float64)
        family = family_of(self._like)
        shape = times.shape + self.shape
        if out is None:
            out = family.empty(shape, self._dtype, self._like)
        else:
            check_out(family, out, self._like, shape, self._dtype)
            if not is_row_major(family, out):
                raise ValueError("out must be contiguous and row-major")
        self._native.generate(times.ravel(), family.export(out), family.stream(self._like))
        return family.finish(out)

    def cir(self, times: Any) -> tuple[Array, Array]:
        """`a` and `tau` for `cir_to_ofdm_channel`, with the links as its batch."""
        family = family_of(self._like)
        gains = family.module.moveaxis(self.gains(np.ravel(on_host(times))), 0, -1)
        real = "float32" if self._dtype == "complex64" else "float64"
        tau = family.convert(np.tile(self.delays, (self.shape[0], 1, 1, 1)), real, self._like)
        return gains[:, None, :, None], tau


def _setting(
    links: int, seed: int, first_link: int, dtype: Any, like: Array, device: str | None
) -> tuple[_core.Draw, str, str, Array]:
    name = str(dtype).removeprefix("torch.") if "torch" in str(dtype) else np.dtype(dtype).name
    if name not in ("complex64", "complex128"):
        raise ValueError(f"dtype must be complex64 or complex128, not {name}")
    if not 0 <= seed < 2**64:
        raise ValueError(f"seed must be from 0 to 2**64 - 1, not {seed}")
    family = family_of(like)
    like = np.empty(0) if like is None else family.zeros((1,), "float32", like)
    precision = _core.Precision["float32" if name == "complex64" else "float64"]
    return (
        _core.Draw(links, seed, first_link, precision),
        device_for(family, like, device),
        name,
        like,
    )


def tdl(
    profile: str,
    *,
    delay_spread: float = 100e-9,
    doppler: float = 0,
    links: int = 1,
    receivers: int = 1,
    transmitters: int = 1,
    correlation: str | tuple[Any, Any] = "low",
    seed: int = 0,
    first_link: int = 0,
    dtype: Any = "complex64",
    like: Array = None,
    workers: int | None = None,
    device: str | None = None,
) -> Fading:
    """TDL-A to TDL-E, EPA, EVA or ETU. The gains are arrays of the same kind and place as `like`.

    `correlation` is low, medium or high, or the matrices of the receiver and the transmitter.
    """
    draw, device, name, like = _setting(links, seed, first_link, dtype, like, device)
    level, given = (
        (correlation, (None, None)) if isinstance(correlation, str) else ("", correlation)
    )
    receive, transmit = (
        np.ascontiguousarray([] if matrix is None else on_host(matrix), np.complex128)
        for matrix in given
    )
    native = _core.Fading.tapped(
        profile,
        delay_spread,
        doppler,
        (receivers, transmitters),
        level,
        receive,
        transmit,
        draw,
        device,
        thread_count(workers),
    )
    return Fading(native, name, like)


def cdl(
    profile: str,
    *,
    delay_spread: float = 100e-9,
    carrier: float = 3.5e9,
    station: AntennaArray | None = None,
    terminal: AntennaArray | None = None,
    velocity: float | Sequence[float] = 0,
    uplink: bool = False,
    links: int = 1,
    seed: int = 0,
    first_link: int = 0,
    dtype: Any = "complex64",
    like: Array = None,
    workers: int | None = None,
    device: str | None = None,
) -> Fading:
    """CDL-A to CDL-E. The gains are arrays of the same kind and place as `like`.

    The terminal's `velocity` is in m/s: a vector, or a speed for which each link draws a direction.
    """
    draw, device, name, like = _setting(links, seed, first_link, dtype, like, device)
    moves = on_host(velocity).astype(float)
    if moves.shape not in ((), (3,)):
        raise ValueError(f"velocity must be a speed or three numbers, not of shape {moves.shape}")
    native = _core.Fading.clustered(
        profile,
        delay_spread,
        carrier,
        (station or AntennaArray())._native(),
        (terminal or AntennaArray())._native(),
        moves.ravel().tolist(),
        uplink,
        draw,
        device,
        thread_count(workers),
    )
    return Fading(native, name, like)
