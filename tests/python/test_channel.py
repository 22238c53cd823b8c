"""Responses, fading and SINR, against NumPy in float64 and against closed forms."""

import subprocess
import sys

import numpy as np
import pytest
from scipy.special import j0
from undula import channel

RANDOM = np.random.default_rng(7)
LIGHT = 299792458


def noise(*shape, dtype=np.complex64):
    return (RANDOM.normal(size=shape) + 1j * RANDOM.normal(size=shape)).astype(dtype)


def some_delays(*shape, dtype=np.float32):
    return RANDOM.uniform(0, 3e-6, shape).astype(dtype)


def defining_sum(frequencies, gains, delays):
    turns = np.asarray(delays, np.longdouble)[..., None] * np.asarray(frequencies, np.longdouble)
    return (gains[..., None] * np.exp(-2j * np.pi * (turns - np.rint(turns)).astype(float))).sum(-2)


def error_of(found, expected):
    assert found.shape == expected.shape
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


BAND = channel.subcarrier_frequencies(300, 30e3)


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
def test_responses_are_the_defining_sum(device, dtype):
    for frequencies in BAND, BAND[::-7] + 3.5e9, RANDOM.uniform(27e9, 29e9, 77), [5e6]:
        for shape, shared in (
            ((4, 2, 4, 20), (4, 1, 1, 20)),
            ((3, 2, 9), (3, 2, 9)),
            ((2, 3000), (3000,)),
        ):
            gains, delays = noise(*shape, dtype=dtype), some_delays(*shared)
            found = channel.frequency_response(frequencies, gains, delays, device=device)
            assert found.dtype == dtype
            bound = 1e-6 if dtype == np.complex64 else 1e-14
            assert error_of(found, defining_sum(frequencies, gains, delays)) < bound


def test_arrays_broadcast_and_may_have_any_strides(device):
    gains, delays = noise(9, 5, 6)[::-2, None].swapaxes(2, 3), some_delays(5, 3).T[:, None, ::-1]
    for a, tau in (
        (gains, delays),
        (gains.real, delays.astype(">f8")),
        ([1, 2j], [0, 1e-6]),
        (noise(3, 1), delays),
    ):
        found = channel.frequency_response(BAND, a, tau, device=device)
        assert error_of(found, defining_sum(BAND, np.asarray(a), tau)) < 1e-6
    assert channel.frequency_response([], noise(2, 3), some_delays(3), device=device).shape == (
        2,
        0,
    )
    assert channel.frequency_response(BAND, noise(0, 3), some_delays(3), device=device).shape == (
        0,
        300,
    )


@pytest.mark.parametrize("paths", [4, 400])
def test_taps_on_a_sample_grid(device, paths):
    gains = noise(6, paths)
    for frequencies in BAND, BAND + 1234.5, BAND * 1.001:
        found = channel.frequency_response(
            frequencies, gains, sample_rate=512 * 30e3, first_tap=-6, device=device
        )
        assert (
            error_of(found, defining_sum(frequencies, gains, (np.arange(paths) - 6) / (512 * 30e3)))
            < 1e-6
        )


def test_padded_paths_are_as_the_ragged_form_and_no_path_gives_zeros(device):
    counts = [5, 0, 2]
    used = np.arange(5) < np.array(counts)[:, None]
    gains, delays = noise(3, 5) * used, np.where(used, some_delays(3, 5), np.float32(-1))
    padded = channel.frequency_response(BAND, gains, delays, device=device)
    ragged = channel.RaggedResponse(BAND, np.cumsum([0, *counts]), device=device)
    assert error_of(ragged(gains[used], delays[used]).reshape(3, -1), padded) < 5e-7
    assert not padded[1].any()
    assert not channel.frequency_response(BAND, noise(2, 0), some_delays(0), device=device).any()


def test_one_batch_holds_links_of_any_antennas_paths_and_allocations(device):
    pairs, paths = RANDOM.choice([1, 4, 2, 8, 12], 40), RANDOM.integers(1, 60, 40)
    firsts = RANDOM.integers(0, 300, 40)
    counts = RANDOM.integers(1, 301 - firsts)
    gains = [noise(*shape) for shape in zip(pairs, paths, strict=True)]
    delays = [some_delays(count) for count in paths]
    plan = channel.RaggedResponse(
        BAND, np.cumsum([0, *paths]), pairs, np.c_[firsts, counts], device=device
    )
    found = np.split(
        plan(np.concatenate(gains, axis=None), np.concatenate(delays)), plan.offsets[1:-1]
    )
    for own, a, tau, first, count in zip(found, gains, delays, firsts, counts, strict=True):
        expected = defining_sum(BAND[first : first + count], a, tau)
        assert np.abs(own - expected.ravel()).max() < 3e-6 * np.linalg.norm(a, axis=1).max()


@pytest.mark.parametrize("frequencies", [[28e9], 28e9 + BAND, 28e9 + BAND[[0, 1, 150, 299]]])
def test_paths_half_a_carrier_period_apart_cancel(device, frequencies):
    delays = 1e-6 + np.array([0, 0.5 / 28e9])
    found = channel.frequency_response(frequencies, np.ones(2, np.complex64), delays, device=device)
    assert np.abs(found - defining_sum(frequencies, np.ones(2), delays)).max() < 1e-6
    assert abs(found[list(frequencies).index(28e9)]) < 1e-6


def test_sionnas_layout_and_normalisation(device):
    a = noise(2, 3, 2, 2, 3, 5, 4) * np.float32(1e-25)
    a[1, 2, :, 0] = 0
    for tau in some_delays(2, 3, 2, 5), some_delays(2, 3, 2, 2, 3, 5):
        each = tau[:, :, None, :, None] if tau.ndim == 4 else tau
        expected = defining_sum(BAND, a.swapaxes(5, 6), each[..., None, :])
        assert error_of(channel.cir_to_ofdm_channel(BAND, a, tau, device=device), expected) < 1e-6
        size = np.sqrt(np.mean(np.abs(expected) ** 2, axis=(2, 4, 5, 6), keepdims=True))
        found = channel.cir_to_ofdm_channel(BAND, a, tau, normalize=True, device=device)
        assert error_of(found, expected / np.where(size > 0, size, 1)) < 1e-6


def test_memory_stays_near_input_plus_output():
    program = """
import resource, numpy as np, undula
a, tau = np.ones((1, 210, 1, 21, 12, 24, 14), np.complex64), np.ones((1, 210, 21, 24), np.float32)
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
h = undula.channel.cir_to_ofdm_channel(np.arange(128.0), a, tau, normalize=True)
print((resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) * 1024 / h.nbytes)
"""
    assert float(subprocess.check_output([sys.executable, "-c", program])) < 1.05


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda: channel.frequency_response(BAND, noise(2, 3), some_delays(4)),
            r"delays of shape \(4,\)",
        ),
        (lambda: channel.frequency_response(BAND, noise(3), [0, np.nan, 0]), "delays hold a NaN"),
        (
            lambda: channel.frequency_response([0, np.inf], noise(3), some_delays(3)),
            r"frequencies\[1\] is inf",
        ),
        (
            lambda: channel.frequency_response([BAND], noise(3), some_delays(3)),
            "frequencies must be a list",
        ),
        (
            lambda: channel.cir_to_ofdm_channel(
                BAND, noise(1, 2, 1, 3, 1, 4, 1), some_delays(1, 3, 2, 4)
            ),
            r"tau must have the shape \(1, 2, 3, 4\)",
        ),
        (lambda: channel.RaggedResponse(BAND, [0, 4, 3]), "path_offsets is out of order"),
        (lambda: channel.RaggedResponse(BAND, [0, 4], 1, [[290, 11]]), "link 0 is allocated 11"),
        (
            lambda: channel.RaggedResponse(BAND, [0, 4], 2)(noise(4), some_delays(4)),
            "4 gains, and the links have 8",
        ),
        (lambda: channel.tdl("TDL-F"), 'no profile "TDL-F"'),
        (lambda: channel.tdl("CDL-A"), "is a clustered delay line"),
        (
            lambda: channel.tdl("EPA", receivers=2, correlation=([[1, 2], [2, 1]], None)),
            "receive_correlation has the negative",
        ),
        (
            lambda: channel.cdl("CDL-A", station=channel.AntennaArray(rows=0)),
            "station's array has 0 rows",
        ),
        (
            lambda: channel.sinr(
                BAND, noise(1, 2, 1, 1, 3), some_delays(3), [2], np.ones((2, 1, 1)), 1
            ),
            r"serving\[0\] is 2",
        ),
        (
            lambda: channel.sinr(
                BAND, noise(1, 2, 1, 4, 3), some_delays(3), [0], np.ones((2, 3, 1)), 1
            ),
            "precoders must be",
        ),
    ],
)
def test_bad_input_is_refused_by_name(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def spread_of(gains, delays):
    powers = np.mean(np.abs(gains) ** 2, axis=tuple(range(gains.ndim - 1)))
    return powers.sum(), np.sqrt(np.cov(delays, aweights=powers, ddof=0))


@pytest.mark.parametrize(
    ("profile", "spread"),
    [
        (f"{kind}DL-{model}", 99.4e-9 if model == "D" else 100e-9)
        for kind in "TC"
        for model in "ABCDE"
    ]
    + [("EPA", 43.1e-9), ("EVA", 356.7e-9), ("ETU", 990.9e-9)],
)
def test_profiles_have_unit_power_and_their_delay_spread(profile, spread):
    fading = (channel.cdl if profile[0] == "C" else channel.tdl)(profile, links=20000)
    assert spread_of(fading.gains(), fading.delays) == pytest.approx((1, spread), rel=0.02)


@pytest.mark.parametrize("make", [channel.tdl, channel.cdl])
@pytest.mark.parametrize(("model", "decibels"), [("D", 13.3), ("E", 22.0)])
def test_the_first_tap_has_its_k_factor(make, model, decibels):
    power = np.abs(make(f"{make.__name__}-{model}", links=50000).gains()[..., 0]) ** 2
    steady = np.sqrt(power.mean() ** 2 - power.var())
    assert 10 * np.log10(steady / (power.mean() - steady)) == pytest.approx(decibels, abs=0.15)


def test_taps_are_rayleigh_and_independent_with_a_bessel_autocorrelation(device):
    times = 1000 + np.linspace(0, 0.04, 9)
    gains = channel.tdl("EVA", doppler=70, links=4000, receivers=2, device=device).gains(times)
    gains /= np.sqrt(np.mean(np.abs(gains) ** 2, axis=(0, 1), keepdims=True))
    found = np.mean(gains * gains[0].conj(), axis=(1, 2, 3, 4))
    assert np.abs(found - j0(2 * np.pi * 70 * (times - 1000))).max() < 0.015
    flat = gains[0].reshape(4000, -1)
    assert np.abs(flat.T @ flat.conj() / 4000 - np.eye(18)).max() < 0.07
    assert abs(np.mean(flat[1:] * flat[:-1].conj())) < 0.015
    assert np.mean(np.abs(flat) ** 2 < 0.1) == pytest.approx(1 - np.exp(-0.1), rel=0.06)


def test_antennas_have_the_correlation_that_is_asked_for(device):
    receive, transmit = (
        np.array([[1, 0.6j], [-0.6j, 1]]),
        0.3 ** ((np.subtract.outer(range(4), range(4)) / 3) ** 2),
    )
    for given, expected in ((receive, transmit), receive), ("medium", [[1, 0.9], [0.9, 1]]):
        fading = channel.tdl(
            "TDL-A", links=3000, receivers=2, transmitters=4, correlation=given, device=device
        )
        gains = fading.gains([0, 1])[1].reshape(3000, 8, -1)
        found = np.einsum("lip,ljp->ij", gains, gains.conj()) / 3000
        assert np.abs(found - np.kron(expected, transmit)).max() < 0.03


def test_the_line_of_sight_has_its_direction_polarisation_and_doppler_shift(device):
    # In CDL-E it leaves at azimuth 0 and zenith 99.6, and arrives from 180 and 80.4.
    station = channel.AntennaArray(
        rows=2, columns=2, polarization="cross", pattern="sector", bearing=20
    )
    setting = {
        "station": station,
        "terminal": channel.AntennaArray(polarization="dual"),
        "velocity": [-10, 0, 0],
    }
    gains = channel.cdl("CDL-E", links=4000, device=device, **setting).gains([0, 1e-3])[..., 0]
    found = np.mean(gains * gains[0, :, :1, :1].conj(), axis=1)
    zenith = np.radians(99.6)
    column, row = np.exp(
        1j * np.pi * np.array([np.sin(zenith) * np.sin(np.radians(-20)), np.cos(zenith)])
    )
    steering = np.kron([1, column], [1, row])
    expected = np.array([np.kron([1, 1], steering), np.kron([1, -1], steering)])
    power = 0.5 * 10 ** ((8 - 12 * (20**2 + 9.6**2) / 65**2) / 10) * 0.8942
    moved = np.exp(2j * np.pi * 10 * np.sin(zenith) * 3.5e9 / LIGHT * 1e-3)
    assert np.abs(found / power - [expected, expected * moved]).max() < 0.02
    back = channel.cdl("CDL-E", links=4000, uplink=True, device=device, **setting).gains()[..., 0]
    assert np.abs(np.mean(back * back[:, :1, :1].conj(), axis=0).T / power - expected).max() < 0.02


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
@pytest.mark.parametrize(
    ("make", "profile", "setting"),
    [
        (channel.tdl, "TDL-E", {"doppler": 50, "transmitters": 12}),
        (channel.cdl, "CDL-B", {"velocity": 3, "station": channel.AntennaArray(3, 3)}),
    ],
)
def test_fading_does_not_depend_on_the_device_or_the_batch(device, dtype, make, profile, setting):
    times = [0, 0.001, 0.02]
    whole = make(profile, links=50, seed=2**63 + 5, **setting).gains(times)
    part = make(
        profile, links=20, first_link=30, seed=2**63 + 5, dtype=dtype, device=device, **setting
    )
    assert error_of(part.gains(times[2]), whole[2, 30:]) < 1e-5
    assert error_of(make(profile, links=50, seed=5, **setting).gains(times), whole) > 1
    a, tau = part.cir(times)
    expected = defining_sum(BAND, part.gains(times), tau[0, 0, 0]).transpose(1, 2, 3, 0, 4)
    assert error_of(channel.cir_to_ofdm_channel(BAND, a, tau)[:, 0, :, 0], expected) < 1e-6


def plain_sinr(frequencies, gains, delays, serving, precoders, noise_power, own=None):
    """The precoders are [sector, frequency, antenna, layer]."""
    h = defining_sum(frequencies, gains, delays if delays.ndim == 1 else delays[:, :, None, None])
    g = np.einsum("usrtk,sktl->uskrl", h, precoders)
    users = np.arange(len(serving))
    if own is not None:
        g[users, serving] = np.einsum("urtk,uktl->ukrl", h[users, serving], own)
    total = np.einsum("uskrl,uskql->ukrq", g, g.conj()) + noise_power * np.eye(g.shape[3])
    mine = g[users, serving]
    share = np.einsum("ukrl,ukrl->ulk", mine.conj(), np.linalg.solve(total, mine)).real
    return share / (1 - share)


def eesm(sinr, beta):
    used = sinr[sinr > 0]
    return (
        used.min() - beta * np.log(np.mean(np.exp((used.min() - used) / beta))) if used.size else 0
    )


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
@pytest.mark.parametrize(
    ("receivers", "transmitters", "layers", "size"),
    [(2, 4, 2, 300), (1, 3, 3, 12), (3, 5, 1, 48), (8, 8, 4, 100)],
)
def test_sinr_is_that_of_a_plain_computation(device, dtype, receivers, transmitters, layers, size):
    frequencies = BAND + 30e3 * (BAND >= 0)  # With a gap, as in LTE.
    subbands = -(-300 // size)
    gains = noise(5, 4, receivers, transmitters, 37, dtype=dtype) * 1e-6
    serving = [3, 0, 0, 1, 2]
    gains[range(5), serving] *= np.logspace(-2, 2, 5)[:, None, None, None]
    delays, beta = some_delays(5, 4, 37), np.array([1, 2, 5, 10, 30.0])
    precoders = noise(4, subbands, transmitters, layers)
    precoders[0, 0, :, 0] = 0
    allocation = RANDOM.random((5, subbands, layers)) < 0.7
    for own in None, noise(5, subbands, transmitters, layers):
        each, effective = channel.sinr(
            frequencies,
            gains,
            delays,
            serving,
            precoders,
            1e-11,
            allocation=allocation,
            own_precoders=own,
            subband_size=size,
            beta=beta,
            device=device,
        )
        band = np.arange(300) // size
        expected = plain_sinr(
            frequencies,
            gains,
            delays,
            serving,
            precoders[:, band],
            1e-11,
            own if own is None else own[:, band],
        )
        expected *= allocation[:, band].swapaxes(1, 2)
        bound = 1e-3 if dtype == np.complex64 else 1e-8
        np.testing.assert_allclose(each, expected, rtol=bound)
        np.testing.assert_allclose(effective, list(map(eesm, expected, beta)), rtol=bound)


def test_an_interferer_80_db_over_the_noise_is_nulled(device):
    gains = noise(9, 2, 2, 1, 1, dtype=np.complex64) * np.float32([1, 1e4])[:, None, None, None]
    found, _ = channel.sinr(
        BAND[:1], gains, np.zeros(1), [0] * 9, np.ones((2, 1, 1, 1)), 1.0, device=device
    )
    g, h = gains[..., 0, 0].astype(complex).swapaxes(0, 1)
    expected = (abs(g) ** 2).sum(1) - abs((h.conj() * g).sum(1)) ** 2 / (1 + (abs(h) ** 2).sum(1))
    np.testing.assert_allclose(found.ravel(), expected, rtol=1e-4)
