"""Wave computation on GPUs and CPUs."""

from . import channel, fdtd, fft, scipy_backend, signal
from ._core import DeviceInfo, __version__, devices

__all__ = [
    "DeviceInfo",
    "__version__",
    "channel",
    "devices",
    "fdtd",
    "fft",
    "scipy_backend",
    "signal",
]
