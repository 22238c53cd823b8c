"""Times a program's own transforms without and with a drop-in library.

python bench/drop_ins.py torch|cupy|octave LIBRARY
"""

import os
import subprocess
import sys

ON_GPU = """
import time, {name} as m
wait = m.cuda.synchronize if m.__name__ == "torch" else m.cuda.runtime.deviceSynchronize
place = {{"device": "cuda"}} if m.__name__ == "torch" else {{}}
for function, shape in {cases}:
    x = m.ones(shape, dtype=m.float32 if function[0] == "r" else m.complex64, **place)
    times = []
    for turn in range(5):
        wait()
        start = time.perf_counter()
        for call in range(10):
            getattr(m.fft, function)(x)
        wait()
        times.append((time.perf_counter() - start) / 10)
    print(sorted(times)[2])
"""
GPU_CASES = [
    ("fft", (32768, 1024)),
    ("fft", (512, 65536)),
    ("fft", (8192, 4099)),
    ("rfft", (1024, 48000)),
    ("fft2", (512, 256, 256)),
    ("rfft2", (32, 1080, 1920)),
    ("fftn", (256, 256, 256)),
]

IN_OCTAVE = """
fftw('threads', 1); x = complex(rand({shape}), 1); t = zeros(1, 7);
for k = 1:7; tic; for call = 1:5; y = {function}(x); end; t(k) = toc / 5; end; disp(median(t));
"""
CPU_CASES = [
    ("fft", (1024, 256)),
    ("fft", (65536, 1)),
    ("fft", (100003, 1)),
    ("fft2", (1000, 1000)),
    ("fftn", (96, 96, 96)),
]


def main(name, library):
    if name == "octave":
        script = "".join(IN_OCTAVE.format(function=f, shape=list(s)) for f, s in CPU_CASES)
        cases, words = CPU_CASES, ["octave-cli", "--norc", "--eval", script]
    else:
        cases, words = GPU_CASES, [sys.executable, "-c", ON_GPU.format(name=name, cases=GPU_CASES)]
    times = [
        map(float, subprocess.check_output(words, env=os.environ | more).split())
        for more in ({}, {"LD_PRELOAD": os.path.abspath(library), "UNDULA_COUNT_CALLS": "1"})
    ]
    for (function, shape), theirs, ours in zip(cases, *times, strict=True):
        print(f"{function:<6}{shape!s:<20}{1e3 * theirs:8.3f} ms, {theirs / ours:.2f} times ours")


if __name__ == "__main__":
    main(*sys.argv[1:])
