"""The SINR of a downlink, from given taps or from a scenario."""

import os
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _cache, _core
from .._arrays import Array, on_host, packed
from .._cache import Held
from .._execute import device_for
from .._request import thread_count
from .._results import Results, array_of
from .._toml import to_toml
from ._inputs import frequency_bytes, integers, precisions, taps

PathLike = str | os.PathLike[str]


def _schedule(
    shape: tuple[int, ...],
    points: int,
    precoders: Any,
    allocation: Any,
    own_precoders: Any,
    subband_size: int | None,
    beta: Any,
) -> tuple[_core.Schedule, int]:
    users, sectors, _, transmitters, _ = shape

    def matrices(given: Any, name: str, count: int, owners: str) -> NDArray[Any]:
        array = np.ascontiguousarray(on_host(given), np.complex128)
        if array.ndim not in (3, 4) or (array.shape[0], array.shape[-2]) != (count, transmitters):
            raise ValueError(
                f"{name} must be [{count} {owners}, {transmitters} antennas, layers], "
                f"with or without subbands after the {owners}, not {array.shape}"
            )
        return array[:, None] if array.ndim == 3 else array

    sent = matrices(precoders, "precoders", sectors, "sectors")
    own = (
        sent[:0]
        if own_precoders is None
        else matrices(own_precoders, "own_precoders", users, "users")
    )
    meant = np.empty((0, 1, 1)) if allocation is None else on_host(allocation)
    if not 1 <= meant.ndim <= 3:
        raise ValueError(f"allocation must be [user, subband, layer], not {meant.shape}")
    meant = meant.reshape(meant.shape + (1,) * (3 - meant.ndim)) != 0
    subbands, layers = max(sent.shape[1], own.shape[1], meant.shape[1]), sent.shape[3]

    def spread(array: NDArray[Any], name: str, wanted: tuple[int, ...]) -> NDArray[Any]:
        if not len(array) or array.shape == wanted:
            return array
        try:
            return np.ascontiguousarray(np.broadcast_to(array, wanted))
        except ValueError:
            raise ValueError(f"{name} of shape {array.shape} does not fit {wanted}") from None

    if subband_size is None:
        if not subbands or points % subbands:
            raise ValueError(
                f"{points} frequencies make no {subbands} equal subbands; give subband_size"
            )
        subband_size = points // subbands
    if own.shape[3] != layers:
        raise ValueError(f"own_precoders have {own.shape[3]} layers, and precoders {layers}")
    schedule = _core.Schedule(
        layers,
        spread(sent, "precoders", (sectors, subbands, transmitters, layers)),
        subband_size,
        np.ascontiguousarray(spread(meant, "allocation", (users, subbands, layers)), np.uint8),
        spread(own, "own_precoders", (users, subbands, transmitters, layers)),
        np.ascontiguousarray(on_host(beta), np.float64),
    )
    return schedule, layers


def sinr(
    frequencies: Any,
    gains: Array,
    delays: Array,
    serving: Any,
    precoders: Any,
    noise: Any,
    *,
    allocation: Any = None,
    own_precoders: Any = None,
    subband_size: int | None = None,
    beta: Any = 1.0,
    workers: int | None = None,
    device: str | None = None,
) -> tuple[Array, Array]:
    """Each [user, layer, frequency]'s SINR behind an LMMSE receiver, and each user's by EESM.

    `gains` are [user, sector, receive antenna, transmit antenna, path], and `delays` are [path] or
    [user, sector, path]. `serving` names each user's sector. The others are as in `Network.step`.
    """
    family, gains, delays = taps(gains, delays)
    if family.needs_gradient(gains) or family.needs_gradient(delays):
        raise TypeError("sinr has no gradients; detach the taps, or use frequency_response")
    shape = tuple(gains.shape)
    if len(shape) != 5:
        raise ValueError(f"gains must be [user, sector, receive, transmit, path], not {shape}")
    if tuple(delays.shape) not in (shape[4:], shape[:2] + shape[4:]):
        raise ValueError(
            f"delays must have the shape {shape[4:]} or {shape[:2] + shape[4:]}, "
            f"not {tuple(delays.shape)}"
        )
    listed = np.frombuffer(frequency_bytes(frequencies))
    sectors = integers(serving, "serving")
    powers = np.ascontiguousarray(on_host(noise), np.float64)
    kinds = precisions(family, gains, delays)
    place = device_for(family, gains, device)
    threads = thread_count(workers)
    shared = delays.ndim == 1
    key = ("sinr", shape, shared, *kinds, place, threads)
    key += tuple(array.tobytes() for array in (listed, sectors, powers))
    held = _cache.find(key) or _cache.add(
        key,
        lambda: Held(
            _core.SinrPlan(listed, shape, sectors, powers, shared, kinds, place, threads),
            64 * shape[0] * len(listed) // 12,
        ),
    )
    schedule, layers = _schedule(
        shape, len(listed), precoders, allocation, own_precoders, subband_size, beta
    )
    each = family.empty((shape[0], layers, len(listed)), kinds[0].name, gains)
    effective = family.empty(shape[:1], kinds[0].name, gains)
    gains, delays = packed(family, gains), packed(family, delays)
    arrays = [family.export(x) for x in (gains, delays, each, effective)]
    held.plan.execute(*arrays[:2], schedule, *arrays[2:], family.stream(gains))
    return family.finish(each), family.finish(effective)


def _checked(scenario: Mapping[str, Any] | PathLike | None) -> _core.Scenario:
    if scenario is not None and not isinstance(scenario, Mapping):
        return _core.read_scenario(scenario)
    text, arrays = to_toml(scenario or {}, ("gains", "delays", "serving"))
    return _core.parse_scenario(text, Path(), arrays)


class Network:
    """A downlink that a scheduler drives slot by slot.

    The scenario is a file, or a mapping with its tables, which docs/networks.md lists.
    """

    def __init__(
        self,
        scenario: Mapping[str, Any] | PathLike | None = None,
        *,
        device: str = "auto",
        workers: int | None = None,
    ) -> None:
        self._native = _core.Network(_checked(scenario), device, thread_count(workers))
        self._lock = threading.Lock()
        #: Users, sectors, receive antennas, transmit antennas and paths.
        self.shape = tuple(self._native.shape())
        #: Places, path losses and the other things that do not change.
        self.drop = Results(*self._native.drop())
        self.frequencies = self.drop["frequency"]
        self.serving = self.drop["users/serving"].astype(np.int64)
        #: On a subcarrier, over a sector's power there.
        self.noise = self._native.noise()

    @property
    def slot(self) -> int:
        """The number of the slot that the next step is for. It can be set."""
        return self._native.slot

    @slot.setter
    def slot(self, number: int) -> None:
        with self._lock:
            self._native.slot = number

    def step(
        self,
        precoders: Any,
        allocation: Any = None,
        *,
        own_precoders: Any = None,
        subband_size: int | None = None,
        beta: Any = 1.0,
    ) -> NDArray[np.float64]:
        """Each user's effective SINR in this slot, as a plain ratio. Then the next slot begins.

        `precoders` are [sector, antenna, layer] or [sector, subband, antenna, layer]; squares that
        add up to 1 send the sector's whole power. `allocation` says what is meant for whom, as
        [user], [user, subband] or [user, subband, layer]. By default all of a user's sector is.
        `own_precoders`, for each user, replace its sector's for that user alone.
        """
        schedule, _ = _schedule(
            self.shape,
            len(self.frequencies),
            precoders,
            allocation,
            own_precoders,
            subband_size,
            beta,
        )
        with self._lock:
            return array_of(self._native.step(schedule))

    def sinr(self) -> NDArray[Any]:
        """[user, layer, frequency] of the last step, with 0 for what was not allocated."""
        with self._lock:
            return array_of(self._native.sinr())

    def serving_response(self, frequencies: Any = None) -> NDArray[Any]:
        """This slot's H from each user's own sector, as [user, receive, transmit, frequency]."""
        listed = frequency_bytes(self.frequencies if frequencies is None else frequencies)
        with self._lock:
            return array_of(self._native.serving_response(np.frombuffer(listed)))

    def taps(self) -> tuple[NDArray[Any], NDArray[np.float64]]:
        """This slot's gains, of shape `shape`, and their delays."""
        with self._lock:
            return array_of(self._native.gains()), array_of(self._native.delays())


def simulate(
    scenario: Mapping[str, Any] | PathLike | None = None,
    *,
    output: PathLike | None = None,
    device: str = "auto",
    workers: int | None = None,
) -> Results:
    """What `undula channel` does. `output` gets its files."""
    name = "" if output is None else os.fspath(output)
    return Results(*_core.simulate(_checked(scenario), device, thread_count(workers), name))
