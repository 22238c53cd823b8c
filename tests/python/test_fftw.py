"""libundula_fftw3.so against FFTW itself."""

import ctypes
import os
import re
import shutil
import subprocess

import numpy as np
import pytest
import scipy.io.wavfile
from conftest import BUILD
from PIL import Image

OURS = str(BUILD / "libundula_fftw3.so")
MEASURE, PRESERVE_INPUT, PATIENT, ESTIMATE, WISDOM_ONLY = 0, 16, 32, 64, 1 << 21
FORMS = ["dft", "dft_r2c", "dft_c2r", "r2r"]


def pointer(value):
    return ctypes.c_void_p(value.ctypes.data) if isinstance(value, np.ndarray) else value


class Library:
    def __init__(self, path, real=np.float64):
        self.library, self.is_single = ctypes.CDLL(path), real == np.float32

    def __call__(self, name, *arguments):
        function = getattr(self.library, ("fftwf_" if self.is_single else "fftw_") + name)
        gives_pointer = re.match("plan_(?!with)|.*to_string|sprint", name) and "import" not in name
        function.restype = ctypes.c_void_p if gives_pointer else ctypes.c_int
        result = function(*map(pointer, arguments))
        return result and (ctypes.c_void_p(result) if gives_pointer else result)

    def fortran(self, name, *arguments):
        kept = [np.int32([x]) if isinstance(x, int) else x for x in arguments]
        getattr(self.library, f"{'s' if self.is_single else 'd'}fftw_{name}_")(*map(pointer, kept))


def both(real):
    return Library(OURS, real), Library(
        "libfftw3f.so.3" if real == np.float32 else "libfftw3.so.3", real
    )


def random_strides(random, sizes):
    """Nested in any order, with gaps and reversals. Also the room that they need."""
    strides, room = np.zeros(len(sizes), int), random.choice([1, 1, 2])
    order = random.permutation(len(sizes)) if random.random() < 0.5 else range(len(sizes))[::-1]
    for axis in order:
        strides[axis] = room * random.choice([1, 1, 1, -1])
        room = room * max(1, sizes[axis]) + random.choice([0, 0, 3])
    return strides, room


class Guru:
    """A random problem. Its axes come first, and then its loops."""

    def __init__(self, random):
        self.form, self.rank = str(random.choice(FORMS)), int(random.integers(4))
        count = self.rank + random.integers(3)
        self.sizes = np.exp(random.uniform(0, min(7, 11 / max(1, count)), count)).astype(int)
        if random.random() < 0.03 and count > self.rank and self.form != "r2r":
            self.sizes[-1] = 0
        self.parts = [1 if self.form in (own, "r2r") else 2 for own in ("dft_r2c", "dft_c2r")]
        is_halved = (np.arange(count) == self.rank - 1) & (self.parts[0] != self.parts[1])
        half = np.where(is_halved, self.sizes // 2 + 1, self.sizes)
        self.shapes = [half if parts == 2 else self.sizes for parts in self.parts]
        self.strides, rooms = zip(
            *(random_strides(random, own) for own in self.shapes), strict=True
        )
        self.room = 4 * max(rooms)
        self.in_place = random.random() < 0.4
        self.is_split = self.form != "r2r" and random.random() < 0.3
        widest = self.strides[np.argmax(self.parts)]
        if self.in_place and random.random() < 0.75 and (abs(widest[is_halved]) == 1).all():
            narrow = np.where(is_halved, widest, 2 * widest)
            self.strides = [widest if own == max(self.parts) else narrow for own in self.parts]
        kinds = random.integers(11, size=self.rank).astype(np.int32)
        self.name = ("split_" if self.is_split else "") + self.form
        self.tail = {"dft": [int(random.choice([-1, 1]))], "r2r": [kinds]}.get(self.name, [])
        self.interface = random.choice(["guru", "guru64", "fortran"])

    def plan(self, library, strides, arrays):
        dimensions = np.stack([self.sizes, *strides], 1).astype(
            "i8" if self.interface == "guru64" else "i4"
        )
        axes, batch = dimensions[: self.rank], dimensions[self.rank :]
        rest = *arrays, *self.tail, ESTIMATE
        if self.interface != "fortran":
            return library(
                f"plan_{self.interface}_{self.name}", len(axes), axes, len(batch), batch, *rest
            )
        handle = np.zeros(1, np.int64)
        library.fortran(
            f"plan_guru_{self.name}",
            handle,
            len(axes),
            *axes.T.copy(),
            len(batch),
            *batch.T.copy(),
            *rest,
        )
        return handle[0] and ctypes.c_void_p(int(handle[0]))

    def run(self, library, real, is_tame):
        """The outputs, by a plan for other arrays. FFTW itself is given a tame layout, since it
        crashes on some negative strides and lacks some ways in place."""
        strides = [abs(own) for own in self.strides] if is_tame else self.strides
        in_place = self.in_place and not is_tame
        memory = np.full((2, 4 * self.room), 7, real)
        starts, places = [], []
        for side, parts in enumerate(self.parts):
            first = (1 if in_place else 1 + 4 * side) * self.room
            apart = 2 * self.room if self.is_split else 1
            starts += [first, first + apart][: parts if self.is_split else 1]
            offsets = np.tensordot(strides[side], np.indices(self.shapes[side]), 1).astype(int)
            places.append(
                first
                + offsets[..., None] * (1 if self.is_split else parts)
                + apart * np.arange(parts)
            )
        flat, others = memory.ravel(), memory.ravel().copy()
        flat[places[0]] = np.random.default_rng(1).standard_normal(places[0].shape)
        before = flat.copy()
        plan = self.plan(library, strides, [others[start:] for start in starts])
        if not plan:
            return None
        library(f"execute_{self.name}", plan, *(flat[start:] for start in starts))
        library("destroy_plan", plan)
        outputs = flat[places[1]]
        flat[places[1]] = before[places[1]]
        assert is_tame or in_place or (flat == before).all()
        return outputs


@pytest.mark.parametrize("real", [np.float32, np.float64])
def test_random_guru_problems_give_fftws_results(real):
    random = np.random.default_rng(int(os.environ.get("UNDULA_SEED", 5)))
    ours, theirs = both(real)
    for _ in range(1500):
        case = Guru(random)
        found, expected = case.run(ours, real, False), case.run(theirs, real, True)
        assert (found is None) == (expected is None), vars(case)
        if found is not None:
            bound = 12 * np.finfo(real).eps * np.linalg.norm(expected)
            assert np.linalg.norm(found - expected) <= bound, vars(case)


@pytest.mark.parametrize("in_place", [False, True])
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("sizes", [(30,), (6, 9), (3, 4, 10)])
def test_basic_and_advanced_planners_give_fftws_results(form, sizes, in_place):
    n, rank, kinds = np.int32(sizes), len(sizes), np.int32([5, 2, 8])
    room = np.int32([size + 3 for size in sizes])
    halves = np.int32([*room[:-1], room[-1] // 2 + 1])
    doubled = np.int32([*room[:-1], 2 * halves[-1]])
    embedded = {"dft_r2c": (doubled, halves), "dft_c2r": (halves, doubled)}.get(form, (room, room))
    tail = {"dft": [1], "r2r": [kinds]}.get(form, []) + [ESTIMATE]
    each = [*map(int, kinds[:rank]), ESTIMATE] if form == "r2r" else tail

    def many(x, y):
        return [
            rank,
            n,
            2,
            x,
            embedded[0],
            1,
            int(embedded[0].prod()),
            y,
            embedded[1],
            1,
            int(embedded[1].prod()),
            *tail,
        ]

    for name, arguments in (
        (f"plan_{form}", lambda x, y: [rank, n, x, y, *tail]),
        (f"plan_{form}_{rank}d", lambda x, y: [*sizes, x, y, *each]),
        (f"plan_many_{form}", many),
    ):
        for in_fortran in (
            (False, True) if "many" not in name or form in ("dft", "r2r") else (False,)
        ):
            results = []
            for library in both(np.float64):
                x = np.random.default_rng(1).standard_normal(4000)
                y = x if in_place else np.zeros_like(x)
                if in_fortran:
                    handle = np.zeros(1, np.int64)
                    library.fortran(name, handle, *arguments(x, y))
                    library.fortran("execute", handle)
                else:
                    library("execute", library(name, *arguments(x, y)))
                results.append(y)
            if in_place and form == "dft_c2r":
                row = (
                    2 * halves[-1]
                    if "many" in name
                    else (sizes[0 if in_fortran else -1] // 2 + 1) * 2
                )
                is_output = np.arange(4000) % row < sizes[0 if in_fortran else -1]
                results = [y[is_output] for y in results]
            np.testing.assert_allclose(*results, atol=1e-11)


@pytest.mark.parametrize("library", both(np.float64), ids=["ours", "theirs"])
def test_the_manuals_null_plans_are_null(library):
    x, y = np.zeros((2, 400))
    assert not library("plan_dft_1d", 0, x, y, -1, ESTIMATE)
    assert not library("plan_dft", -1, np.int32([4]), x, y, -1, ESTIMATE)
    assert not library("plan_r2r_1d", 1, x, y, 3, ESTIMATE)
    assert not library("plan_dft_c2r_2d", 6, 8, x, y, ESTIMATE | PRESERVE_INPUT)
    assert library("plan_dft_c2r_1d", 8, x, y, ESTIMATE | PRESERVE_INPUT)
    assert not library("plan_dft_1d", 91, x, y, -1, WISDOM_ONLY)


def test_wisdom_is_kept_forgotten_and_read_back(tmp_path):
    fftw, single = Library(OURS), Library(OURS, np.float32)
    x, y = np.zeros((2, 2000))

    def plan(flags):
        made = fftw("plan_dft_2d", 24, 40, x, y, -1, flags)
        return made and ctypes.string_at(fftw("sprint_plan", made))

    measured = plan(MEASURE)
    assert plan(WISDOM_ONLY) == measured
    assert not plan(WISDOM_ONLY | PATIENT)
    text = ctypes.string_at(fftw("export_wisdom_to_string"))
    assert fftw("export_wisdom_to_filename", bytes(tmp_path / "wisdom"))
    fftw("forget_wisdom")
    assert not fftw("import_wisdom_from_string", text[:-3])
    assert not single("import_wisdom_from_string", text)
    assert not plan(WISDOM_ONLY)
    assert fftw("import_wisdom_from_filename", bytes(tmp_path / "wisdom"))
    assert plan(WISDOM_ONLY) == measured
    fftw("cleanup")
    assert fftw("import_wisdom_from_string", text.replace(b"solver", b"spoilt"))
    assert plan(WISDOM_ONLY)


def run_both_ways(*words, result):
    """What `result` reads after a program has run on FFTW, and after it has run on us."""
    if not shutil.which(words[0]):
        pytest.skip(f"{words[0]} is not installed")
    subprocess.run(words, check=True, capture_output=True)
    expected = result()
    preloaded = os.environ | {"LD_PRELOAD": OURS, "UNDULA_COUNT_CALLS": "1"}
    report = subprocess.run(words, check=True, capture_output=True, text=True, env=preloaded).stderr
    return result(), expected, int(re.search(r"libundula_fftw3: \d+ plans, (\d+) ex", report)[1])


def test_octave_gives_the_same_results(tmp_path):
    script = f"""rand('state', 1); x = rand(30, 17, 12); z = x + i * x .^ 2; fftw('threads', 2);
        r = [fft(x)(:); ifft(z, [], 2)(:); fft2(single(z))(:); ifftn(z)(:); fftn(single(x))(:)];
        fftw('planner', 'measure'); r = [r; fft(z(:), 9973)]; fftw('dwisdom', fftw('dwisdom'));
        f = fopen('{tmp_path}/r', 'w'); fwrite(f, [real(r), imag(r)], 'double'); fclose(f);"""
    found, expected, calls = run_both_ways(
        "octave-cli", "--norc", "--eval", script, result=lambda: np.fromfile(tmp_path / "r")
    )
    assert calls >= 6
    assert np.linalg.norm(found - expected) < 3e-7 * np.linalg.norm(expected)


def test_sndfile_spectrogram_draws_the_same_picture(tmp_path):
    sweep = np.sin(1e-4 * np.arange(16000) ** 2).astype(np.float32)
    scipy.io.wavfile.write(tmp_path / "a.wav", 8000, sweep)
    found, expected, calls = run_both_ways(
        "sndfile-spectrogram",
        "--no-border",
        tmp_path / "a.wav",
        "300",
        "200",
        tmp_path / "a.png",
        result=lambda: np.array(Image.open(tmp_path / "a.png")),
    )
    assert calls == 300
    np.testing.assert_array_equal(found, expected)
