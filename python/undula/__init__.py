"""Wave computation on GPUs and CPUs."""

from . import fft, scipy_backend, signal
from ._core import DeviceInfo, __version__, devices

__all__ = ["DeviceInfo", "__version__", "devices", "fft", "scipy_backend", "signal"]
