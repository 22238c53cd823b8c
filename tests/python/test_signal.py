import numpy as np
import pytest
import scipy.signal
from undula import signal

RANDOM = np.random.default_rng(8)
TYPES = [np.float32, np.float64, np.complex64, np.complex128]


def noise(shape, dtype=np.complex64):
    values = RANDOM.standard_normal(shape) + 1j * RANDOM.standard_normal(shape)
    return np.asarray(values if np.dtype(dtype).kind == "c" else values.real).astype(dtype)


def wide(x):
    return x.astype(np.result_type(x, float))


def assert_near(found, expected, ulps=12):
    assert found.shape == expected.shape
    assert np.iscomplexobj(found) == np.iscomplexobj(expected)
    error = np.linalg.norm((found - expected).ravel()) / np.linalg.norm(expected.ravel())
    assert error < ulps * np.finfo(found.dtype).eps


def correlated(x, h, mode, axes):
    return scipy.signal.fftconvolve(wide(x), np.flip(wide(h), axes).conj(), mode, axes)


def test_convolutions_of_random_shapes_agree_with_scipy():
    for _ in range(400):
        rank = RANDOM.integers(1, 4)
        sizes = np.exp(RANDOM.uniform(0, [10, 5.5, 3.6][rank - 1], (2, rank))).astype(int)
        mode = RANDOM.choice(["full", "same", "valid"])
        if mode == "valid":
            sizes = np.sort(sizes, 0)[:: RANDOM.choice([1, -1])]
        axes = tuple(RANDOM.permutation(rank)[: RANDOM.integers(1, rank + 1)].tolist())
        for axis in set(range(rank)) - set(axes):
            sizes[1, axis] = RANDOM.choice([1, sizes[0, axis]])
        x, h = (noise(shape, RANDOM.choice(TYPES)) for shape in sizes)
        if RANDOM.random() < 0.3:
            x, h = np.asfortranarray(x), h[::-1]
        found = signal.convolve(x, h, mode, axes)
        assert found.dtype == np.result_type(x, h)
        assert_near(found, scipy.signal.fftconvolve(wide(x), wide(h), mode, axes), 40)
        assert_near(signal.correlate(x, h, mode, axes), correlated(x, h, mode, axes), 40)


@pytest.mark.parametrize(
    ("shapes", "types", "mode", "axes"),
    [
        (((70001,), (45,)), "ff", "same", None),
        (((3, 500), (1, 70)), "dd", "full", 1),
        (((33,), (900,)), "fF", "valid", None),
        (((2, 90, 130), (2, 5, 8)), "FF", "same", (1, 2)),
    ],
)
def test_correlations_on_each_device(device, shapes, types, mode, axes):
    x, h = map(noise, shapes, types)
    assert_near(signal.correlate(x, h, mode, axes, device=device), correlated(x, h, mode, axes))


@pytest.mark.parametrize("mode", ["full", "same", "valid"])
def test_small_cases_agree_with_the_direct_sum(mode):
    for x, h in (
        ([1, 2, 3], [0, 1, 0.5]),
        ([5], [2j]),
        (2.0, 3.0),
        ([1, 2], [3, 4j, 5, 6]),
        ([[1, 2, 3]], [[4], [5]][:1]),
    ):
        for ours, theirs in (
            (signal.convolve, scipy.signal.convolve),
            (signal.correlate, scipy.signal.correlate),
        ):
            np.testing.assert_allclose(ours(x, h, mode), theirs(x, h, mode, "direct"), atol=1e-13)
    assert signal.convolve([], [1], mode).size == 0


def test_one_row_does_not_spoil_another():
    x, h = noise((4, 300), np.float32), noise((1, 9), np.float32)
    x[0] *= 1e12
    x[3, 7] = np.nan
    assert_near(signal.convolve(x, h)[1:3], scipy.signal.fftconvolve(wide(x[1:3]), wide(h)))


def test_a_result_may_replace_its_signal():
    x, h = noise(5000), noise(31)
    expected = scipy.signal.fftconvolve(wide(x), wide(h), "same")
    assert signal.convolve(x, h, "same", out=x) is x
    assert_near(x, expected)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: signal.convolve(np.ones((2, 3)), np.ones(3)), "2 dimensions and the kernel 1"),
        (lambda: signal.convolve(np.ones((2, 3)), np.ones((3, 2)), "valid"), "at least as large"),
        (lambda: signal.convolve(np.ones((2, 3)), np.ones((3, 2)), axes=1), "do not broadcast"),
        (lambda: signal.convolve([1], [1], "middle"), "mode must be one of"),
        (lambda: signal.pulse_compress(np.ones(4), np.ones(5)), "5 samples, and a pulse only 4"),
        (lambda: signal.pulse_compress(np.ones(4), [np.nan]), "must be finite"),
        (lambda: signal.welch(np.ones(999), window="han"), 'no window "han"'),
        (lambda: signal.welch(np.ones(999), window="kaiser"), "needs a number"),
        (lambda: signal.welch(np.ones(999), noverlap=256), "overlap of 256"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_pulses_are_compressed_where_their_echoes_start(device):
    waveform = np.exp(0.004j * np.arange(-100, 100) ** 2)
    x = noise((2, 3, 1500))
    x[..., 700:900] += 3 * waveform
    taps = waveform * scipy.signal.windows.taylor(200, sll=35)
    found = signal.pulse_compress(x, waveform, ("taylor", 35), device=device)
    assert_near(found, correlated(x, taps[None, None], "full", 2)[..., 199:])
    assert (abs(found).argmax(-1) == 700).all()


def test_integer_samples_are_read_as_they_are(device):
    iq = RANDOM.integers(-2000, 2000, (5, 400, 2), np.int16)
    found = signal.pulse_compress(iq, [1, 1, -1], mode="valid", iq=True, device=device)
    assert found.dtype == np.complex64
    assert_near(found, correlated(iq @ [1, 1j], np.array([[1, 1, -1]]), "valid", 1))


@pytest.mark.parametrize(
    "window",
    [
        "boxcar",
        "hamming",
        "blackman",
        "blackmanharris",
        "nuttall",
        "flattop",
        ("kaiser", 7),
        ("tukey", 0.4),
        "taylor",
        np.arange(1.0, 101),
    ],
)
def test_windows_are_scipys(window):
    x = noise(1000, float)
    assert_near(
        signal.welch(x, window=window, nperseg=100)[1],
        scipy.signal.welch(x, window=window, nperseg=100)[1],
        100,
    )


@pytest.mark.filterwarnings("ignore:Input data is complex")
@pytest.mark.parametrize(
    ("shape", "dtype", "options"),
    [
        ((700_001,), np.float32, {}),
        ((3, 2000, 2), np.complex128, {"axis": 1, "nperseg": 77, "nfft": 90, "detrend": "linear"}),
        (
            (2, 3000),
            np.float64,
            {"noverlap": 0, "nperseg": 45, "detrend": False, "scaling": "spectrum"},
        ),
    ],
)
def test_spectra_agree_with_scipy(device, shape, dtype, options):
    x = noise(shape, dtype) + 3
    for name, more in ("welch", {}), ("spectrogram", {}), ("spectrogram", {"mode": "complex"}):
        found = getattr(signal, name)(x, 48e3, **options, **more, device=device)
        expected = getattr(scipy.signal, name)(wide(x), 48e3, **options, **more)
        for ours, theirs in zip(found, expected, strict=True):
            assert_near(ours, theirs, 30)
