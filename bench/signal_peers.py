"""Times undula.signal beside its peers.

    python bench/signal_peers.py convolve [CASES [SEED]]   on the CPU, beside SciPy
    python bench/signal_peers.py spectra                   likewise
    python bench/signal_peers.py radar [CHANNELSxPULSESxSAMPLESxWAVEFORM ...]   beside CuPy

On the CPU each side has one thread.
"""

import statistics
import sys
from functools import partial

import numpy as np
import scipy.signal
from racing import race
from undula import signal

RANDOM = np.random.default_rng(1)


def noise(shape, dtype):
    values = RANDOM.standard_normal(shape)
    if np.dtype(dtype).kind == "c":
        values = values + 1j * RANDOM.standard_normal(shape)
    return values.astype(dtype)


def time_convolutions(cases="60", seed="1"):
    """Sizes are log-uniform: signals up to 4 million points, and kernels up to their signal."""
    random = np.random.default_rng(int(seed))
    ratios = []
    for case in range(int(cases)):
        rank, is_batch = [(1, False), (1, False), (1, False), (2, False), (2, True), (3, False)][
            case % 6
        ]
        shape = np.exp(random.uniform(np.log(8), np.log(4e6) / rank, rank)).astype(int)
        if is_batch:
            shape[1] *= 4
        kernel = np.exp(random.uniform(np.log(3), np.log(shape))).astype(int)
        if is_batch:
            kernel[0] = 1
        dtype, mode = random.choice(list("fdFD")), random.choice(["full", "same", "valid"])
        given = noise(shape, dtype), noise(kernel, dtype), mode
        peers = partial(scipy.signal.fftconvolve, *given), partial(scipy.signal.oaconvolve, *given)
        ours, *theirs = race([partial(signal.convolve, *given, workers=1), *peers])
        ratios.append(min(theirs) / ours)
        name = f"{shape!s:<16}{kernel!s:<16}{np.dtype(dtype)!s:<11}{mode:<6}"
        print(f"{name}{1e3 * ours:9.3f} ms {ratios[-1]:6.2f}")
    print(f"geometric mean {statistics.geometric_mean(ratios):.2f}, least {min(ratios):.2f}")


def time_spectra():
    for size, segment, dtype in (2000, 256, "d"), (10**6, 1000, "f"), (10**7, 4096, "F"):
        x = noise(size, dtype)
        for name in "welch", "spectrogram":
            ours, theirs = race(
                [
                    partial(
                        getattr(signal, name),
                        x,
                        nperseg=segment,
                        return_onesided=dtype != "F",
                        workers=1,
                    ),
                    partial(
                        getattr(scipy.signal, name),
                        x,
                        nperseg=segment,
                        return_onesided=dtype != "F",
                    ),
                ]
            )
            print(f"{name:<12}{size:>9}{segment:>6} {1e3 * ours:9.3f} ms {theirs / ours:6.2f}")


class CuPyChain:
    """The same steps, with buffers that stay, fused elementwise kernels and cuFFT's plans."""

    def __init__(self, shape, waveform, length):
        import cupy as cp
        from cupy.cuda import cufft

        channels, pulses, self.samples = shape
        self.cp, self.forward, self.inverse = cp, cufft.CUFFT_FORWARD, cufft.CUFFT_INVERSE
        self.padded = cp.zeros((channels, pulses, length), "F")
        self.work = cp.empty_like(self.padded)
        self.spectrum = (cp.fft.fft(waveform, length).conj() / length).astype("F")
        self.rows = cufft.Plan1d(length, cufft.CUFFT_C2C, channels * pulses)
        # With the pulses outermost, the Doppler transforms are one strided batch.
        self.cube = cp.empty((pulses, channels, self.samples), "F")
        batch = channels * self.samples
        self.columns = cufft.PlanNd(
            (pulses,),
            (pulses,),
            batch,
            1,
            (pulses,),
            batch,
            1,
            cufft.CUFFT_C2C,
            batch,
            "C",
            0,
            pulses,
        )
        window = scipy.signal.get_window("hann", pulses) * (-1) ** np.arange(pulses)
        self.window = cp.asarray(window, "f")[:, None, None]
        self.add_powers = cp.ElementwiseKernel(
            "raw complex64 x, int32 channels, int32 n",
            "float32 y",
            "int first = (int)i / n * channels * n + (int)i % n; float sum = 0;"
            "for (int c = 0; c < channels; ++c) sum += norm(x[first + c * n]); y = sum",
        )
        self.is_target = cp.ElementwiseKernel(
            "float32 x, float32 outer, float32 inner, float32 peak, float32 factor",
            "bool y",
            "y = x >= peak && x > factor * (outer * 273 - inner * 25) / 248",
        )

    def compress(self, x):
        self.padded[..., : self.samples] = x
        self.rows.fft(self.padded, self.work, self.forward)
        self.work *= self.spectrum
        self.rows.fft(self.work, self.work, self.inverse)
        return self.work[..., : self.samples]

    def __call__(self, x, factor):
        from cupyx.scipy import ndimage

        cp, (pulses, channels, samples) = self.cp, self.cube.shape
        cp.multiply(self.compress(x).swapaxes(0, 1), self.window, out=self.cube)
        self.columns.fft(self.cube, self.cube, self.forward)
        power = self.add_powers(self.cube, channels, samples, cp.empty((pulses, samples), "f"))
        outer, inner = (ndimage.uniform_filter(power, size, mode="wrap") for size in ((13, 21), 5))
        peak = ndimage.maximum_filter(power, 3, mode="wrap")
        rows, columns = cp.nonzero(self.is_target(power, outer, inner, peak, np.float32(factor)))
        beams = abs(cp.fft.fft(self.cube[rows, :, columns], 8 * channels)).argmax(1)
        return cp.stack([rows, columns, beams]).get(), power


def time_radar(*names):
    import cupy as cp

    wait = cp.cuda.get_current_stream().synchronize
    for name in names or ["16x128x9000x1000"]:
        *shape, taps = map(int, name.split("x"))
        waveform = np.exp(0.8j * np.pi / taps * (np.arange(taps) - taps / 2) ** 2).astype("F")
        x = cp.random.standard_normal((*shape, 2), "f").view("F")[..., 0]
        for target in range(1, 11):
            start, turns = (shape[2] - taps) * target // 11, 0.04 * target * np.arange(shape[1])
            echo = np.outer(np.exp(2j * np.pi * turns), waveform) / np.sqrt(taps * shape[1] / 30)
            x[..., start : start + taps] += cp.asarray(echo, "F")
        least = shape[2] + taps - 1
        smooth = [n for n in range(least, 2 * least) if 210**20 % n == 0]
        lengths = smooth[:8] + [n for n in smooth[8:] if 24 * n % (1 << n.bit_length()) == 0]
        on_gpu = cp.asarray(waveform)
        peers = [CuPyChain(shape, on_gpu, length) for length in lengths]
        times = race([partial(peer.compress, x) for peer in peers], wait)
        length, peer = lengths[np.argmin(times)], peers[np.argmin(times)]
        del peers
        chain = signal.RadarChain(waveform, guard=2, training=(4, 8))
        ours, (found, power) = chain(x), peer(x, 2.8)
        assert cp.linalg.norm(ours.map - power) < 1e-5 * cp.linalg.norm(power)
        print(f"{name}: CuPy pads to {length}; {len(ours.targets)} and {found.shape[1]} detections")
        for step, entrants in {
            "pulse compression": (
                partial(signal.pulse_compress, x, waveform),
                partial(peer.compress, x),
            ),
            "  waveform on GPU": (
                partial(signal.pulse_compress, x, on_gpu),
                partial(peer.compress, x),
            ),
            "chain": (partial(chain, x), partial(peer, x, 2.8)),
        }.items():
            mine, theirs = race(entrants, wait)
            print(f"  {step:<18}{1e3 * mine:8.3f} ms, CuPy {1e3 * theirs:.3f}: {theirs / mine:.2f}")
        steps = {
            "range_doppler": partial(signal.range_doppler, x, waveform, sum_channels=True),
            "cell averaging": partial(signal.cfar, ours.map, noise=signal.Noise(shape[0])),
            "ordered statistic": partial(
                signal.cfar, ours.map, method="os", noise=signal.Noise(shape[0])
            ),
        }
        for step, seconds in zip(steps, race(steps.values(), wait), strict=True):
            print(f"  {step:<18}{1e3 * seconds:8.3f} ms")


if __name__ == "__main__":
    {"convolve": time_convolutions, "spectra": time_spectra, "radar": time_radar}[sys.argv[1]](
        *sys.argv[2:]
    )
