"""The package on host arrays, against SciPy."""

import multiprocessing
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.fft
import undula
from undula import _cache, fft

FUNCTIONS = [
    name for name in fft.__all__ if name.endswith(("fft", "fft2", "fftn", "dct", "dst", "tn"))
]


def noise(shape, dtype="complex128", seed=0):
    random = np.random.default_rng(seed)
    values = random.normal(size=shape)
    return (values + 1j * random.normal(size=shape) if "complex" in dtype else values).astype(dtype)


def assert_close(result, expected, roundings=12):
    assert result.shape == expected.shape
    assert np.linalg.norm(result - expected) <= roundings * np.finfo(
        result.dtype
    ).eps * np.linalg.norm(expected)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_random_calls_agree_with_scipy(name):
    random = np.random.default_rng(len(name) + ord(name[1]))
    for trial in range(25):
        shape = tuple(random.integers(2, 24, random.integers(2, 5)))
        is_real = name.startswith(("rfft", "ihfft")) or trial % 3 == 0
        x = noise(
            shape,
            random.choice(["float32", "float64"] if is_real else ["complex64", "complex128"]),
            trial,
        )
        x = x.transpose(random.permutation(x.ndim))[
            tuple(slice(None, None, random.choice([1, -1])) for _ in shape)
        ]
        count = 2 if name.endswith("2") else random.integers(1, x.ndim + 1)
        axes = random.permutation(x.ndim)[:count]
        sizes = random.integers(2, 30, count) if trial % 2 else None
        options = {"norm": random.choice([None, "ortho", "forward"])}
        if name.endswith(("2", "n")):
            options |= {"s": sizes, "axes": axes}
        else:
            options |= {"n": None if sizes is None else sizes[0], "axis": axes[0]}
        if "fft" not in name:
            # SciPy overlooks `orthogonalize` when the input is complex.
            orthogonalize = random.choice([None, False, True]) if is_real else None
            options |= {"type": 1 + trial % 4, "orthogonalize": orthogonalize}
        before = x.copy()
        result = getattr(fft, name)(x, **options)
        assert result.dtype == getattr(scipy.fft, name)(x, **options).dtype
        assert_close(
            result, getattr(scipy.fft, name)(x.astype(np.result_type(x, np.longdouble)), **options)
        )
        assert np.array_equal(x, before)


class TestInputsThatBrokeOtherTools:
    def test_complex_to_real_leaves_its_input(self, device):
        x = (1 + 1j) * np.array([[1, 2], [3, 4]])
        for _ in range(2):
            assert fft.irfft2(x, device=device).tolist() == [[2.5, -0.5], [-1, 0]]
        assert x.tolist() == [[1 + 1j, 2 + 2j], [3 + 3j, 4 + 4j]]

    @pytest.mark.parametrize("n", [8192, 8191, 15])
    @pytest.mark.parametrize("junk", [100, np.nan])
    def test_impossible_imaginary_parts_are_ignored(self, device, n, junk):
        x = np.zeros(n // 2 + 1, np.complex64)
        x[0] = complex(1, junk)
        x[-1] = complex(0, 0 if n % 2 else junk)
        np.testing.assert_allclose(fft.irfft(x, n, norm="forward", device=device), 1, atol=1e-6)

    def test_an_array_at_8_modulo_16(self, device):
        memory = np.ones(35**3 + 1)
        x = memory[1 - memory.ctypes.data // 8 % 2 :][: 35**3].reshape(35, 35, 35)
        assert x.ctypes.data % 16 == 8
        expected = np.zeros((35, 35, 18))
        expected[0, 0, 0] = 42875
        assert_close(fft.rfftn(x, device=device), expected)

    def test_padded_columns_keep_their_gaps(self, device):
        x = noise((4096, 1028))
        out = np.full_like(x, 7)
        fft.fft(x[:, :1024], axis=0, out=out[:, :1024], device=device)
        assert_close(out[:, :1024], scipy.fft.fft(x[:, :1024].astype(np.clongdouble), axis=0))
        assert np.all(out[:, 1024:] == 7)

    def test_hfft_of_one_point(self, device):
        assert fft.hfft(np.arange(10), n=1, device=device).tolist() == [0]

    def test_complex_to_real_of_4096(self, device):
        x = noise((3, 2049), "complex64")
        assert_close(fft.irfft(x, device=device), scipy.fft.irfft(x.astype(complex)))


def test_what_scipy_converts_is_converted():
    assert_close(fft.fft([1, 2, 3]), scipy.fft.fft([1, 2, 3]))
    for x in (
        np.arange(6, dtype="i2"),
        np.arange(6, dtype="f2"),
        np.arange(6, dtype=">f4"),
        np.arange(6) > 2,
        np.broadcast_to(2.0, 6),
        np.ones(6, "u1,c8")["f1"],
    ):
        assert fft.fft(x).dtype == scipy.fft.fft(x).dtype
        assert_close(fft.fft(x), scipy.fft.fft(x))
    assert fft.rfft(np.ones((0, 8))).shape == (0, 5)
    assert fft.fft(np.ones(0), n=2).tolist() == [0, 0]


def test_out_may_be_the_input_or_overlap_it():
    x = noise(5000)
    expected = scipy.fft.fft(x[:4096])
    shifted = x.copy()
    assert_close(fft.fft(shifted[:4096], out=shifted[904:]), expected)
    same = x[:4096]
    assert fft.fft(same, out=same) is same
    assert_close(same, expected)
    real = noise((6, 8), "float64")
    expected = scipy.fft.dctn(real)
    assert_close(fft.dctn(real, out=real), expected)


def test_a_bad_out_is_refused():
    x = noise(8)
    for out, cause in [
        (np.empty(9, complex), "shape"),
        (np.empty(8), "complex128"),
        (np.empty(8, ">c16"), "byte order"),
        (np.broadcast_to(x, 8), "read-only"),
    ]:
        with pytest.raises(ValueError, match=cause):
            fft.fft(x, out=out)


def test_a_plan_fuses_samples_window_padding_and_power(device):
    samples = np.random.default_rng(0).integers(-2000, 2000, (5, 100, 2), np.int16)
    window = np.hanning(100)
    plan = fft.Plan(samples, s=128, axes=-1, window=window, result="power", iq=True, device=device)
    expected = abs(scipy.fft.fft((samples[..., 0] + 1j * samples[..., 1]) * window, 128)) ** 2
    assert plan(samples).dtype == np.float32
    assert_close(plan(samples), expected)
    with pytest.raises(ValueError, match="the plan is for"):
        plan(samples[:4])


def test_narrow_numbers_are_converted_as_numpy_does(device):
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    unchanged = {"axes": (), "kind": "hartley", "device": device}
    np.testing.assert_array_equal(fft.Plan(halves, **unchanged)(halves), halves.astype(np.float32))
    finite = np.sort(halves[np.isfinite(halves)].astype(np.float32))
    x = np.concatenate(
        [finite, (finite[1:] + finite[:-1]) / 2, finite * 1.0003, [np.inf, 65520]], dtype=np.float32
    )
    with np.errstate(over="ignore"):
        np.testing.assert_array_equal(
            fft.Plan(x, out_dtype="float16", **unchanged)(x), x.astype(np.float16)
        )
    np.testing.assert_array_equal(
        fft.Plan(x, out_dtype=np.int8, **unchanged)(x), np.clip(np.rint(x), -128, 127)
    )


def test_hartley_and_halfcomplex_follow_their_definitions():
    x = noise(10, "float64")
    spectrum = scipy.fft.fft(x)
    assert_close(fft.Plan(x, "hartley")(x), spectrum.real - spectrum.imag)
    packed = fft.Plan(x, "halfcomplex", effort="measure")(x)
    assert_close(packed, np.concatenate([spectrum.real[:6], spectrum.imag[4:0:-1]]))
    assert_close(fft.Plan(x, "ihalfcomplex")(packed), x)


@pytest.mark.parametrize(
    ("shape", "axes"), [((7, 100), [1]), ((3, 139, 20), [1, 2]), ((15, 4), [0])]
)
def test_apply_spectrum_is_a_circular_convolution(shape, axes):
    x, taps = (
        noise(shape, "float64"),
        noise([n if d in axes else 1 for d, n in enumerate(shape)], "float64", 1),
    )
    expected = scipy.fft.ifftn(scipy.fft.fftn(x, axes=axes) * scipy.fft.fftn(taps), axes=axes)
    assert_close(undula.signal.apply_spectrum(x, scipy.fft.fftn(taps), axes), expected)
    result = undula.signal.apply_spectrum(x, scipy.fft.rfftn(taps, axes=axes), axes)
    assert result.dtype == np.float64
    assert_close(result, expected.real)
    with pytest.raises(ValueError, match="does not broadcast"):
        undula.signal.apply_spectrum(x, np.ones(9))


def test_ragged_equals_separate_transforms(device):
    offsets = np.cumsum([0, 12, 0, 1, 139, 12, 60, 12])
    x = noise(offsets[-1], "complex64")
    expected = np.concatenate(
        [scipy.fft.ifft(part) for part in np.split(x, offsets[1:-1]) if part.size]
    )
    assert_close(fft.ragged(x, offsets, inverse=True, device=device), expected)
    for bad, cause in [
        ([0, 200, 100, len(x)], "out of order"),
        ([0, 5], "array's length"),
        ([0.0], "integers"),
    ]:
        with pytest.raises(ValueError, match=cause):
            fft.ragged(x, bad)


def test_the_helpers_agree_with_scipy():
    for real in (False, True):
        for n in [*range(300), 10**9 + 7]:
            assert fft.next_fast_len(n, real) == scipy.fft.next_fast_len(n, real)
            assert fft.prev_fast_len(n, real) == scipy.fft.prev_fast_len(n, real)
    assert fft.fftshift(fft.fftfreq(5, 0.1)).tolist() == [-4, -2, 0, 2, 4]
    assert fft.ifftshift([-2, -1, 0, 1, 2]).tolist() == [0, 1, 2, -2, -1]
    assert fft.rfftfreq(4).tolist() == [0, 0.25, 0.5]


def test_a_device_that_is_missing_is_an_error(monkeypatch):
    assert "cpu" in [device.id for device in undula.devices()]
    fft.fft(np.ones(4))
    monkeypatch.setenv("UNDULA_DEVICE", "cuda:99")
    with pytest.raises(RuntimeError, match="cuda:99 cannot be used"):
        fft.fft(np.ones(4))


def test_the_cache_is_bounded_and_safe_for_threads(monkeypatch):
    monkeypatch.setattr(_cache, "MOST_PLANS", 8)

    def check(n):
        assert_close(fft.fft(noise(n)), scipy.fft.fft(noise(n)))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(check, [*range(1, 101)] * 3))
    assert len(_cache._entries) <= 8
    fft.clear_plan_cache()
    assert not _cache._entries


def test_other_threads_run_during_a_transform():
    x = noise(1 << 21)
    plan, out = fft.Plan(x, workers=1)._prepared.plan, np.empty_like(x)
    ticks, stop = [], threading.Event()

    def tick():
        while not stop.is_set():
            ticks.append(None)
            time.sleep(1e-5)

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # The lock now changes hands only when it is given up.
    thread = threading.Thread(target=tick)
    try:
        thread.start()
        before = len(ticks)
        for _ in range(5):
            plan.execute(x, out, 0)
        assert len(ticks) > before
    finally:
        stop.set()
        thread.join()
        sys.setswitchinterval(interval)


def transform_on_threads(n):
    return fft.fft(np.ones(n), workers=2)[0]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_can_use_threaded_plans():
    assert transform_on_threads(1 << 20) == 1 << 20
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.map_async(transform_on_threads, [1 << 20, 1 << 19]).get(60) == [
            1 << 20,
            1 << 19,
        ]
