"""Times transforms of every kind, layout and type from Python and the command, beside their peers.

bench/breadth.py cpu|cuda SEED [COMMAND]

The seed draws the sizes. The peer is SciPy, with one thread for both, or on a GPU CuPy.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.fft
import undula
from python_peers import race

Work = Callable[[], Any]


def watch(work: Work, wait: Work) -> Callable[[], float]:
    def seconds(repeats: int) -> float:
        start = time.perf_counter()
        for _ in range(repeats):
            work()
        wait()
        return (time.perf_counter() - start) / repeats

    seconds(1)
    return partial(seconds, 1 + int(3e-3 / seconds(1)))


def transforms(xp: Any, random: np.random.Generator) -> Iterator[tuple[str, str, Any, Any]]:
    """The feature, the function, its input and its options."""

    def smooth(low: float) -> int:
        return int(scipy.fft.next_fast_len(int(random.uniform(low, 2 * low)), real=True))

    def noise(dtype: str, *shape: int) -> Any:
        parts = random.normal(size=(2, *shape)) * 30
        return xp.asarray((parts[0] + 1j * parts[1] if "c" in dtype else parts[0]).astype(dtype))

    for real, full in ("f4", "c8"), ("f8", "c16"):
        for shape in [(smooth(n),) for n in (40, 2e3, 3e4, 1e6)] + [(2000, smooth(300))]:
            yield "complex", "fft", noise(full, *shape), {}
            yield "real", "rfft", noise(real, *shape), {}
            yield "real", "irfft", noise(full, *shape[:-1], shape[-1] // 2 + 1), {"n": shape[-1]}
            yield "real to complex", "fft", noise(real, *shape), {}
            for name, kind in ("dct", 2), ("dct", 3), ("dst", 2), ("dct", 4), ("dct", 1):
                if xp is np or kind in (2, 3):
                    yield "cosine and sine", name, noise(real, *shape), {"type": kind}
        for side in 8, smooth(60), smooth(700):
            yield "cosine and sine", "dctn", noise(real, side, smooth(side)), {}
            yield "strided", "fft", noise(full, smooth(side), side), {"axis": 0}
            yield "strided", "fft", noise(full, side, 2 * smooth(side))[::-1, ::2], {}
            yield "strided", "rfft2", noise(real, side, smooth(side), 3)[..., 1], {}
            yield "padded", "fft", noise(full, side, side), {"n": smooth(2 * side)}
    for shape in (smooth(100),), (smooth(1e5),), (2000, smooth(300)):
        yield "narrow types", "rfft", noise("f2", *shape), {}
        yield "narrow types", "rfft", noise("i2", *shape), {}


def report(rows: list[tuple[str, str, float, float]]) -> None:
    for feature in dict.fromkeys(row[0] for row in rows):
        ratios = {name: theirs / ours for own, name, ours, theirs in rows if own == feature}
        worst = min(ratios, key=ratios.__getitem__)
        mean = statistics.geometric_mean(ratios.values())
        print(
            f"{feature}: {mean:.2f} over {len(ratios)}; the least is {ratios[worst]:.2f}, {worst}"
        )
    for _, name, ours, theirs in rows:
        if ours > theirs:
            print(f"  slower: {name}: {ours * 1e6:.1f} us against {theirs * 1e6:.1f}")


def first_calls(random: np.random.Generator) -> Iterator[tuple[str, str, float, float]]:
    for low in 50, 1000, 20_000, 500_000:
        for n in random.integers(low, 2 * low, 3):
            x = random.normal(size=2 * n).view(complex)
            times = []
            for function in undula.fft.fft, scipy.fft.fft:
                start = time.perf_counter()
                function(x, workers=1)
                times.append(time.perf_counter() - start)
            yield "a first call, of any length", f"first fft of {n}", times[0], times[1]


def programs(command: str, folder: Path) -> Iterator[tuple[str, str, float, float]]:
    def run(*line: Any) -> Callable[[], float]:
        return watch(partial(subprocess.run, line, check=True, cwd=folder), int)

    def python(text: str) -> Callable[[], float]:
        return run(sys.executable, "-c", text)

    ours, theirs = race([python("import undula.fft"), python("import scipy.fft")], 5)
    yield "start-up", "import", ours, theirs
    for count in 1000, 12_000_000:
        x = np.random.default_rng(0).normal(size=(count // 1000, 1000)).astype("f4")
        np.save(folder / "in.npy", x)
        np.savetxt(folder / "in.csv", x.ravel()[: count // 4].reshape(-1, 2), "%.6g", ",")
        (x * 99).astype("i2").tofile(folder / "in.ci16")
        for file, options, reading in (
            ("in.npy", [], "load('in.npy')"),
            ("in.csv", [], "loadtxt('in.csv', delimiter=',').T"),
            (
                "in.ci16",
                ["--frame", "500"],
                "fromfile('in.ci16', 'i2').astype('f4').view('c8').reshape(-1, 500)",
            ),
        ):
            script = f"import numpy as n, scipy.fft as f; n.save('out.npy', f.fft(n.{reading}))"
            own = run(command, "fft", file, "-o", "out.npy", "--quiet", *options)
            ours, theirs = race([own, python(script)], 3)
            yield "the command", f"{file} of {count}", ours, theirs


def main() -> None:
    random = np.random.default_rng(int(sys.argv[2]))
    xp: Any = np
    peer: Any = scipy.fft
    wait: Work = int
    if sys.argv[1] == "cuda":
        import cupy
        import cupyx.scipy.fft

        xp, peer, wait = cupy, cupyx.scipy.fft, cupy.cuda.Device().synchronize
    rows = []
    for feature, name, x, options in transforms(xp, random):
        more = {"workers": 1} if xp is np else {}
        works = [partial(getattr(own, name), x, **options, **more) for own in (undula.fft, peer)]
        found, expected = (work() for work in works)
        assert xp.linalg.norm(found - expected) < 1e-5 * xp.linalg.norm(expected)
        ours, theirs = race([watch(work, wait) for work in works], 5)
        rows.append((feature, f"{name} {x.dtype} {x.shape} {options or ''}", ours, theirs))
    if xp is np:
        rows += first_calls(random)
    with tempfile.TemporaryDirectory() as folder:
        rows += programs(str(Path(sys.argv[3]).resolve()), Path(folder)) if sys.argv[3:] else []
    report(rows)


if __name__ == "__main__":
    main()
