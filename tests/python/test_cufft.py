"""libundula_cufft.so against NumPy, on the host too; and under PyTorch and CuPy against cuFFT."""

import ctypes
import os
import re
import subprocess
import sys

import numpy as np
import pytest
from conftest import BUILD
from numpy.lib.stride_tricks import as_strided
from test_frameworks import needs_cuda

OURS = str(BUILD / "libundula_cufft.so")
TYPES = {"C2C": 0x29, "R2C": 0x2A, "C2R": 0x2C, "Z2Z": 0x69, "D2Z": 0x6A, "Z2D": 0x6C}
DTYPES = {"C": "F", "R": "f", "Z": "D", "D": "d"}
INVALID_PLAN, INVALID_TYPE, INVALID_VALUE, INVALID_SIZE, NO_WORKSPACE, NOT_SUPPORTED = (
    1,
    3,
    4,
    8,
    13,
    16,
)


class Cufft:
    def __init__(self, path, module):
        self.library, self.module = ctypes.CDLL(path), module

    def status(self, name, *arguments):
        def passed(x):
            if isinstance(x, np.ndarray | self.module.ndarray):
                return ctypes.c_void_p(x.ctypes.data if isinstance(x, np.ndarray) else x.data.ptr)
            return x

        return getattr(self.library, "cufft" + name)(*map(passed, arguments))

    def __call__(self, *arguments):
        assert self.status(*arguments) == 0, arguments[0]

    def create(self):
        self("Create", handle := np.zeros(1, np.int32))
        return int(handle[0])

    def back(self, x):
        return x if self.module is np else x.get()


@pytest.fixture(params=["host", "cuda", "cufft-itself"])
def cufft(request):
    if request.param == "host":
        return Cufft(str(BUILD / "libundula_cufft_on_host.so"), np)
    needs_cuda()
    cupy = pytest.importorskip("cupy")
    cupy.fft.fft(cupy.ones(2))
    return Cufft(OURS if request.param == "cuda" else "libcufft.so.12", cupy)


@pytest.mark.parametrize("seed", range(18))
def test_layouts_are_the_manuals(cufft, seed):
    random = np.random.default_rng(seed)
    name, is_basic, in_place = list(TYPES)[seed % 6], seed < 6, random.random() < 0.5
    sizes, batch = random.integers(2, 30, random.integers(1, 4)), int(random.integers(1, 5))
    is_real = [letter in "RD" for letter in name[::2]]
    half = np.append(sizes[:-1], sizes[-1] // 2 + 1) if any(is_real) else sizes
    room, stride = half + (0 if is_basic else random.integers(3, size=len(sizes))), 1
    if not is_basic and not (in_place and any(is_real)):
        stride = int(random.integers(1, 4))
    layouts = []
    for real in is_real:
        own = (
            np.append(room[:-1], sizes[-1] if is_basic and not in_place else 2 * room[-1])
            if real
            else room
        )
        layouts.append((own.astype(np.int32), stride, int(own.prod()) * stride))

    def view(memory, side):
        own, step, distance = layouts[side]
        numbers = memory.view(DTYPES[name[2 * side]])
        strides = [distance, *(step * np.prod(own[axis + 1 :]) for axis in range(len(own)))]
        return as_strided(
            numbers,
            (batch, *(sizes if is_real[side] else half)),
            np.multiply(strides, numbers.itemsize).astype(int),
        )

    axes = tuple(range(1, len(sizes) + 1))
    signal = random.standard_normal((batch, *sizes, 2)) @ [1, 0 if any(is_real) else 1j]
    direction = 1 if is_real[1] or (not any(is_real) and random.random() < 0.5) else -1
    spectrum = (np.fft.rfftn if any(is_real) else np.fft.fftn)(signal, axes=axes)
    given, expected = (signal, spectrum) if direction < 0 else (spectrum, signal * sizes.prod())
    memory = np.zeros(32 * batch * layouts[0][2] + 32 * batch * layouts[1][2], np.uint8)
    view(memory, 0)[...] = given
    source = cufft.module.array(memory)
    target = source if in_place else cufft.module.zeros_like(source)
    described = [x for layout in layouts for x in ((None, 7, 7) if is_basic else layout)]
    cufft(
        "PlanMany",
        handle := np.zeros(1, np.int32),
        len(sizes),
        sizes.astype(np.int32),
        *described,
        TYPES[name],
        batch,
    )
    cufft(f"Exec{name}", int(handle[0]), source, target, direction)
    found = view(cufft.back(target), 1)
    assert np.linalg.norm(found - expected) < 8 * np.finfo(found.dtype).eps * np.linalg.norm(
        expected
    )
    cufft("Destroy", int(handle[0]))


def test_half_precision_with_the_callers_work_area(cufft):
    x = np.random.default_rng(1).standard_normal((2, 1 << 20, 2)).astype(np.float16) / 64
    plan, size, wide = cufft.create(), np.zeros(1, np.uint64), ctypes.c_longlong
    cufft("SetAutoAllocation", plan, 0)
    layout = None, wide(1), wide(1), 6
    cufft("XtMakePlanMany", plan, 1, np.int64([1 << 20]), *layout, *layout, wide(2), size, 6)
    work, source = cufft.module.empty(int(size[0]) + 1, np.uint8), cufft.module.array(x)
    cufft("SetWorkArea", plan, work)
    cufft("XtExec", plan, source, source, -1)
    expected = np.fft.fft(x @ [1, 1j])
    assert np.linalg.norm(cufft.back(source) @ [1, 1j] - expected) < 3e-3 * np.linalg.norm(expected)


def test_what_cannot_be_done_has_cuffts_status():
    cufft = Cufft(str(BUILD / "libundula_cufft_on_host.so"), np)
    plan, size, x = cufft.create(), np.zeros(1, np.uint64), np.zeros(4096, "F")
    assert cufft.status("ExecC2C", plan, x, x, -1) == INVALID_PLAN
    assert cufft.status("MakePlan1d", plan, 0, TYPES["C2C"], 1, size) == INVALID_SIZE
    assert cufft.status("MakePlan1d", plan, 8, 5, 1, size) == INVALID_TYPE
    assert cufft.status("XtSetGPUs", plan, 2, np.int32([0, 1])) == NOT_SUPPORTED
    cufft("SetAutoAllocation", plan, 0)
    cufft(
        "MakePlanMany", plan, 1, n := np.int32([512]), n, 1, 512, n, 2, 1024, TYPES["C2C"], 2, size
    )
    assert cufft.status("ExecC2C", plan, x, x[1024:], -1) == NO_WORKSPACE
    assert cufft.status("ExecC2C", plan, x, x, -1) == NOT_SUPPORTED
    assert cufft.status("ExecC2C", plan, x, x[1024:], 0) == INVALID_VALUE
    assert cufft.status("ExecZ2Z", plan, x, x[1024:], -1) == INVALID_PLAN
    cufft("Destroy", plan)
    assert cufft.status("Destroy", plan) == INVALID_PLAN


SAMPLE = """
import sys, numpy as np
name, seed, path = sys.argv[1:]
module, random, results = __import__(name), np.random.default_rng(int(seed)), []
there = module.asarray if name == "cupy" else lambda x: module.tensor(x, device="cuda")
for _ in range(12):
    rank = random.integers(1, 5)
    shape = np.exp(random.uniform(0.7, 13 / rank, rank)).astype(int)
    kind = random.choice(["fftn", "ifftn", "rfftn", "irfftn"])
    dtype = random.choice(list("fd" if kind == "rfftn" else "FD"))
    axes = tuple(sorted(random.permutation(rank)[: random.integers(1, rank + 1)].tolist()))
    x = random.standard_normal(shape)
    if kind == "irfftn":  # cuFFT does not say what comes of a spectrum that no real signal has.
        x = np.fft.rfftn(x, shape[list(axes)] // 2 * 2, axes)
    elif kind != "rfftn":
        x = x + 1j * random.standard_normal(shape)
    norm = str(random.choice(["ortho", "backward"]))
    y = getattr(module.fft, kind)(there(x.astype(dtype)), None, axes, norm)
    results.append(y.get() if name == "cupy" else y.cpu().numpy())
np.savez(path, *results)
"""


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", ["torch", "cupy"])
def test_frameworks_give_the_same_results_through_us(tmp_path, name, seed):
    needs_cuda()
    pytest.importorskip(name)
    runs = [
        subprocess.Popen(
            [sys.executable, "-c", SAMPLE, name, str(seed), tmp_path / own],
            env=os.environ | more,
            stderr=subprocess.PIPE,
            text=True,
        )
        for own, more in (("theirs", {}), ("ours", {"LD_PRELOAD": OURS, "UNDULA_COUNT_CALLS": "1"}))
    ]
    reports = [run.communicate()[1] for run in runs]
    assert [run.returncode for run in runs] == [0, 0], reports
    assert int(re.search(r"libundula_cufft: \d+ plans, (\d+) ex", reports[1])[1]) >= 12
    found, expected = np.load(tmp_path / "ours.npz"), np.load(tmp_path / "theirs.npz")
    for key in expected:
        error = np.linalg.norm(found[key] - expected[key]) / np.linalg.norm(expected[key])
        assert error < 16 * np.finfo(found[key].dtype).eps
