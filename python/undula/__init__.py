"""Wave computation on GPUs and CPUs."""

from pathlib import Path

from . import channel, distributed, fdtd, fft, scipy_backend, signal
from ._core import DeviceInfo, __version__, devices

__all__ = [
    "DeviceInfo",
    "__version__",
    "channel",
    "devices",
    "distributed",
    "fdtd",
    "fft",
    "library",
    "scipy_backend",
    "signal",
]


def library(name: str = "undula") -> str:
    """The path of the shared library "undula", "fftw3" or "cufft", as for LD_PRELOAD."""
    stem = name if name == "undula" else f"undula_{name}"
    for path in Path(__file__).parent.glob(f"lib/lib{stem}.so*"):
        return str(path)
    raise ValueError(f"this package has no library {name!r}")
