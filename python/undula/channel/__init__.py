"""Radio links: frequency responses, fading, and the SINR of whole networks."""

from ._fading import AntennaArray, Fading, cdl, tdl
from ._network import Network, simulate, sinr
from ._response import (
    RaggedResponse,
    cir_to_ofdm_channel,
    frequency_response,
    subcarrier_frequencies,
)

__all__ = [
    "AntennaArray",
    "Fading",
    "Network",
    "RaggedResponse",
    "cdl",
    "cir_to_ofdm_channel",
    "frequency_response",
    "simulate",
    "sinr",
    "subcarrier_frequencies",
    "tdl",
]
