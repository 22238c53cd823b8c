"""Convolutions, spectra and radar processing."""

from ._convolve import apply_spectrum, convolve, correlate, pulse_compress
from ._radar import Noise, RadarChain, RadarFrame, cfar, noise_of, range_doppler
from ._spectra import spectrogram, welch

__all__ = [
    "Noise",
    "RadarChain",
    "RadarFrame",
    "apply_spectrum",
    "cfar",
    "convolve",
    "correlate",
    "noise_of",
    "pulse_compress",
    "range_doppler",
    "spectrogram",
    "welch",
]
