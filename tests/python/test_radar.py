import numpy as np
import pytest
import scipy.signal
from test_signal import assert_near, noise
from undula import signal

LIGHT = 299792458
CHIRP = np.exp(1j * np.pi * 0.5 / 64 * np.arange(-32, 32) ** 2)  # Over half the band.
FMCW = {"sample_rate": 10e6, "slope": 30e12, "carrier": 77e9, "pulse_interval": 100e-6}


def plain_map(
    x, waveform=None, window="hann", remove_clutter=False, range_size=None, doppler_size=None
):
    x = x.astype(np.result_type(x, float))
    if waveform is not None:
        x = np.apply_along_axis(np.correlate, -1, x, waveform, "full")[..., len(waveform) - 1 :]
    else:
        transform = np.fft.fft if np.iscomplexobj(x) else np.fft.rfft
        x = transform(x * scipy.signal.get_window(window, x.shape[-1]), range_size)
    weights = scipy.signal.get_window(window, x.shape[-2])[:, None]
    if remove_clutter:
        x = x - (x * weights).sum(-2, keepdims=True) / weights.sum()
    return np.fft.fftshift(np.fft.fft(x * weights, doppler_size, -2), -2)


def beats(targets, channels=8, pulses=64, samples=256, transmitters=1):
    """Of targets (range, velocity, degrees), under the FMCW parameters."""
    channel, pulse, sample = np.ogrid[:channels, :pulses, :samples]
    time = (pulse + channel * transmitters // channels / transmitters) * FMCW["pulse_interval"]
    x = noise((channels, pulses, samples))
    for distance, velocity, angle in targets:
        turns = (
            2
            / LIGHT
            * (
                FMCW["slope"] * distance * sample / FMCW["sample_rate"]
                + FMCW["carrier"] * velocity * time
            )
        )
        x += np.exp(2j * np.pi * (turns + channel / 2 * np.sin(np.radians(angle))))
    return x


def plain_cfar(power, factor, guard, training, statistic):
    """Rows wrap, and along a row the cells slide inwards at the ends."""
    rows, columns = power.shape
    found = []
    for row, column in np.ndindex(rows, columns):
        boxes = []
        for half in guard, np.add(guard, training):
            first = np.clip(column - half[1], 0, columns - 2 * half[1] - 1)
            boxes.append(
                {
                    ((row + i) % rows, first + j)
                    for i in range(-half[0], half[0] + 1)
                    for j in range(2 * half[1] + 1)
                }
            )
        level = statistic([power[cell] for cell in boxes[1] - boxes[0]])
        if power[row, column] > factor * level:
            found.append((row, column, level))
    return np.array(found)


@pytest.mark.parametrize(
    ("shape", "dtype", "options"),
    [
        ((2, 3, 32, 100), np.complex64, {"remove_clutter": True}),
        ((4, 15, 64), np.float32, {"window": "hamming", "range_size": 128}),
        ((2, 16, 50), np.float64, {"doppler_size": 20, "remove_clutter": True}),
        ((3, 21, 500), np.complex64, {"waveform": CHIRP, "doppler_size": 25}),
    ],
)
def test_maps_are_those_of_the_plain_steps(device, shape, dtype, options):
    x = noise(shape, dtype) + 1
    expected = plain_map(x, **options)
    assert_near(signal.range_doppler(x, result="values", device=device, **options), expected)
    summed = signal.range_doppler(x, sum_channels=True, device=device, **options)
    assert_near(summed, (abs(expected) ** 2).sum(-3))


def test_a_map_may_be_magnitudes_unshifted_and_unwindowed():
    x = noise((12, 40))
    found = signal.range_doppler(x.T.copy().T, window=None, shift=False, result="magnitude")
    assert_near(found, abs(np.fft.fft2(x.astype(complex))))


@pytest.mark.parametrize("method", ["ca", "os"])
def test_cfar_finds_what_the_textbook_does(device, method):
    power = np.random.default_rng(1).exponential(size=(9, 420)).astype(np.float32)
    cells, rank, rate = 5 * 11 - 3 * 5, 30, 0.03
    if method == "ca":
        factor, statistic, typical = cells * (rate ** (-1 / cells) - 1), np.mean, 1
    else:  # Rohling (1983).
        counts = cells - np.arange(rank)
        factor = scipy.optimize.brentq(lambda a: np.prod(counts / (counts + a)) - rate, 0, 99)
        statistic, typical = (
            lambda values: sorted(values)[rank - 1],
            -np.log(1 - rank / (cells + 1)),
        )
    expected = plain_cfar(power, factor, (1, 2), (1, 3), statistic)
    found = signal.cfar(
        power, rate, method, guard=(1, 2), training=(1, 3), group=False, device=device
    )
    assert len(expected) > 50
    np.testing.assert_array_equal([found["row"], found["column"]], expected[:, :2].T)
    np.testing.assert_allclose(found["noise"] * typical, expected[:, 2], 1e-5)


def test_cfar_along_lines_keeps_one_cell_of_a_peak(device):
    power = np.ones((2, 1000))
    power[0, [0, 1, 500, 501, 999]] = 300, 100, 200, 200, 400
    power[1, 382:386] = 1e4 * np.exp(-((np.arange(382, 386) - 383.7) ** 2))
    found = signal.cfar(power, ndim=1, device=device)
    assert found[["frame", "column"]].tolist() == [(0, 0), (0, 500), (0, 999), (1, 384)]
    np.testing.assert_allclose(found["fine_column"], [0, 500.5, 999, 383.7])


@pytest.mark.parametrize("method", ["ca", "os"])
@pytest.mark.parametrize(
    ("channels", "options"),
    [
        (1, {}),
        (4, {"remove_clutter": True}),
        (1, {"window": "blackmanharris", "training": (2, 3)}),
        (2, {"waveform": CHIRP, "taper": "hamming"}),
        (1, {"range_size": 2048, "doppler_size": 64}),
    ],
)
def test_false_alarms_come_at_the_rate_asked_for(method, channels, options):
    chain = signal.RadarChain(pfa=1e-3, method=method, group=False, **options)
    frames = [chain(noise((8, channels, 32, 1024))) for _ in range(12)]
    rate = sum(len(one.targets) for one in frames) / sum(one.map.size for one in frames)
    assert rate == pytest.approx(1e-3, rel=0.12)


def test_cfar_knows_the_noise_of_a_map_and_the_textbook_does_not():
    cells = signal.range_doppler(noise((64, 64, 512)), result="magnitude")

    def rate(x, **options):
        return len(signal.cfar(x, 1e-3, training=(1, 2), group=False, **options)) / x.size

    assert rate(cells) == pytest.approx(1e-3, rel=0.12)
    assert rate(cells**2, noise=signal.noise_of(cells)) == rate(cells)
    assert rate(cells**2) > 1.5e-3


@pytest.mark.parametrize("transmitters", [1, 2])
def test_fmcw_targets_land_where_they_are(device, transmitters):
    targets = [(31.3, -6.1, -40), (12.2, 0.6, 5), (44.4, 3.3, 22)]
    x = beats(targets, transmitters=transmitters) + 300 * np.exp(2.5j * np.arange(256))
    chain = signal.RadarChain(
        **FMCW, transmitters=transmitters, remove_clutter=True, pfa=1e-9, device=device
    )
    frame = chain(x.astype(np.complex64))
    found = frame.targets[["range", "velocity", "angle"]].tolist()
    assert (abs(np.subtract(found, targets)) < [0.02, 0.05, 0.5]).all()
    row, column = np.unravel_index(frame.map[:20].argmax(), frame.map.shape)
    assert (frame.ranges[column], frame.velocities[row]) == pytest.approx((31.3, -6.1), abs=0.16)


def test_a_pulsed_target_that_comes_nearer_has_a_positive_doppler_bin():
    x = noise((32, 800))
    distance = 9000 - 60 * 1e-4 * np.arange(32)[:, None]
    x[:, 300:364] += 2 * CHIRP * np.exp(-4j * np.pi * distance * 10e9 / LIGHT)
    chain = signal.RadarChain(
        CHIRP, taper="hamming", sample_rate=5e6, carrier=10e9, pulse_interval=1e-4, pfa=1e-9
    )
    (target,) = chain(x).targets
    assert (target["range_bin"], target["doppler_bin"]) == (300, 13)
    assert target["range"] == pytest.approx(300 * LIGHT / 10e6, abs=5)
    assert target["velocity"] == pytest.approx(-60, abs=0.3)
    assert np.isnan(target["angle"])


@pytest.mark.parametrize("options", [{}, {"remove_clutter": True}, {"method": "os"}])
def test_the_recorded_target_is_found(reference_data, options):
    frame = signal.RadarChain(**options)(np.load(reference_data / "radar/fmcw_frame.npy"))
    assert (41, -8) in frame.targets[["range_bin", "doppler_bin"]].tolist()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: signal.range_doppler(np.ones(9)), "frame, channel, pulse, sample"),
        (lambda: signal.range_doppler(np.ones((4, 9)), range_size=8), "less than the 9 points"),
        (lambda: signal.cfar(np.ones(9), training=8), "do not fit 9 columns"),
        (lambda: signal.cfar(np.ones(99), 0), "false-alarm rate"),
        (lambda: signal.cfar(np.ones(1)), "no training cells"),
        (lambda: signal.RadarChain(transmitters=2)(np.ones((3, 8, 32))), "cannot share 3"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
