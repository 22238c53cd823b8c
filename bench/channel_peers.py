"""Times undula.channel beside PyTorch's phasors and `bmm`, and NumPy's on the CPU.

    python bench/channel_peers.py cuda|cpu [LINKSxPAIRSxPATHSxFREQUENCIES ...]

Settings are the defaults. The roofline is the longer of the time to
write the result and that of a plain sum's operations at the rate of a large complex `matmul`.
"""

import sys

import numpy as np
import torch
from racing import race
from undula import channel

WAITS = {"cuda": torch.cuda.synchronize, "cpu": lambda: None}
REFERENCE = ["32490x8x20x50", "32490x8x20x600", "32490x8x20x1200"]
OTHERS = [
    "100000x1x1x600",
    "100000x1x23x300",
    "2000x1x500x1200",
    "50000x2x7x273",
    "20000x4x100x127",
    "5000x32x24x624",
    "3000x12x300x512",
    "1000x256x1x600",
    "1000x256x24x273",
    "200x256x500x1200",
]


def in_pieces(module, frequencies, gains, delays, size, out):
    """Phasors and a batched product, for so many links at a time."""
    for first in range(0, len(gains), size):
        piece = slice(first, first + size)
        angles = delays[piece].swapaxes(1, 2) * (-2 * np.pi * frequencies)
        if module is torch:
            phasors = torch.complex(angles.cos(), angles.sin())
        else:
            phasors = np.empty(angles.shape, np.complex64)
            np.cos(angles, out=phasors.real)
            np.sin(angles, out=phasors.imag)
        module.matmul(gains[piece], phasors, out=out[piece])
    return out


def time_case(name, place, rate):
    links, pairs, paths, points = map(int, name.split("x"))
    gains = torch.randn(links, pairs, paths, dtype=torch.complex64, device=place)
    delays = 3e-6 * torch.rand(links, 1, paths, device=place)
    frequencies = torch.tensor(channel.subcarrier_frequencies(points, 15e3), device=place).float()
    given = frequencies, gains, delays

    def whole(piece):
        phasors = torch.exp(-2j * np.pi * (delays[piece].swapaxes(1, 2) * frequencies))
        return torch.bmm(gains[piece], phasors)

    result = channel.frequency_response(*given)
    assert (result[:20] - whole(slice(20))).norm() < 1e-4 * result[:20].norm()
    peers = [lambda: whole(slice(None)), lambda: in_pieces(torch, *given, links, result)]
    if place == "cpu":
        arrays = [x.numpy() for x in given]
        size = max(1, 100_000 // (paths * points))
        peers = [
            lambda: in_pieces(torch, *given, 4 * size, result),
            lambda: in_pieces(np, *arrays, size, result.numpy()),
        ]
    ours, fresh, writing, *theirs = race(
        [
            lambda: channel.frequency_response(*given, out=result),
            lambda: channel.frequency_response(*given),
            result.zero_,
            *peers,
        ],
        WAITS[place],
    )
    roofline = max(writing, links * pairs * paths * points / rate)
    print(
        f"{name:<18} {1e3 * ours:8.3f} ms ({1e3 * fresh:.3f} into new memory), "
        f"{ours / roofline:5.2f} times the roofline; peers "
        f"{' and '.join(f'{1e3 * one:.2f}' for one in theirs)} ms, "
        f"{min(theirs) / ours:5.1f} times ours"
    )


def main():
    place = sys.argv[1]
    size = 4096 if place == "cuda" else 1024
    square = torch.randn(size, size, dtype=torch.complex64, device=place)
    rate = size**3 / race([lambda: square @ square], WAITS[place])[0]
    print(f"matmul runs at {8e-12 * rate:.2f} TFLOP/s")
    for name in sys.argv[2:] or REFERENCE + (OTHERS if place == "cuda" else []):
        time_case(name, place, rate)


if __name__ == "__main__":
    main()
