"""Times the Python package beside SciPy and CuPy: small cached calls, and ragged batches."""

import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.fft
import undula

# The uplink lengths of LTE: 12 subcarriers times each 2^a 3^b 5^c up to 100.
LENGTHS = [12 * n for n in range(1, 101) if scipy.fft.next_fast_len(n, real=True) == n]


def race(watches: list[Callable[[], float]], rounds: int = 21) -> list[float]:
    """The median of each, taken in turns."""
    times = [[watch() for watch in watches] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def small_calls(name: str, peer: Any, x: Any, wait: Callable[[], Any]) -> None:
    def watch(function: Any) -> float:
        start = time.perf_counter()
        for _ in range(1000):
            function(x)
        wait()
        return (time.perf_counter() - start) * 1e3

    ours, theirs = race([lambda: watch(undula.fft.fft), lambda: watch(peer)])
    print(f"64 points, {x.dtype}: {ours:.2f} us a call; {name} {theirs:.2f} us")


def ragged_batch(cupy: Any, links: int) -> None:
    """Each link has 8 transforms of one length. cuFFT gets them already grouped by length."""
    lengths = np.repeat(np.random.default_rng(0).choice(LENGTHS, links), 8)
    offsets = np.concatenate([[0], np.cumsum(lengths)])
    x = cupy.random.default_rng(0).standard_normal(2 * int(offsets[-1]), "f4").view("c8")
    out = cupy.empty_like(x)
    start = time.perf_counter()
    plan = undula.fft.RaggedPlan(x, offsets)
    planning = time.perf_counter() - start
    plan(x, out)
    for i in range(0, len(lengths), len(lengths) // 200):
        part = slice(offsets[i], offsets[i + 1])
        np.testing.assert_allclose(out[part].get(), scipy.fft.fft(x[part].get()), atol=1e-4)

    cufft = cupy.cuda.cufft
    groups, first = [], 0
    for n, count in zip(*np.unique(lengths, return_counts=True), strict=True):
        groups.append(
            (cufft.Plan1d(int(n), cufft.CUFFT_C2C, int(count)), slice(first, first + n * count))
        )
        first += n * count

    def by_length() -> None:
        for group, part in groups:
            group.fft(x[part], out[part], cufft.CUFFT_FORWARD)

    def stopwatch(work: Callable[[], Any], repeats: int = 10) -> Callable[[], float]:
        work()
        stream.begin_capture()
        for _ in range(repeats):
            work()
        graph = stream.end_capture()
        events = cupy.cuda.Event(), cupy.cuda.Event()

        def watch() -> float:
            events[0].record()
            graph.launch()
            events[1].record()
            events[1].synchronize()
            return float(cupy.cuda.get_elapsed_time(*events)) / repeats

        return watch

    cupy.cuda.Device().synchronize()
    whole = x.size // 2 * 2
    with cupy.cuda.Stream(non_blocking=True) as stream:
        works = [
            lambda: plan(x, out),
            by_length,
            lambda: out.data.copy_from_device_async(x.data, x.nbytes, stream),
            lambda: cupy.positive(x[:whole].view("c16"), out=out[:whole].view("c16")),
        ]
        ours, theirs, *copies = race([stopwatch(work) for work in works])
    print(
        f"{links} x 8 ragged: {ours:.4f} ms, {ours / min(copies):.3f} x the floor, "
        f"{ours / theirs:.3f} x cuFFT's {theirs:.4f} ms; planning {planning:.2f} s"
    )


def main() -> None:
    signal = np.random.default_rng(0).normal(size=128).view(complex)
    for dtype in ("complex64", "complex128"):
        small_calls("scipy.fft.fft", scipy.fft.fft, signal.astype(dtype), lambda: None)
    if any(device.id == "cuda:0" for device in undula.devices()):
        import cupy

        small_calls(
            "cupy.fft.fft",
            cupy.fft.fft,
            cupy.asarray(signal, "complex64"),
            cupy.cuda.Device().synchronize,
        )
        for links in (570, 32490):
            ragged_batch(cupy, links)


if __name__ == "__main__":
    main()
