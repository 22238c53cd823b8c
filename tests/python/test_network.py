"""Scenarios: their drops, their slots, and `undula channel`."""

import h5py
import numpy as np
import pytest
from conftest import ROOT
from PIL import Image
from test_channel import defining_sum, eesm, error_of, noise, plain_sinr, some_delays
from undula import channel

SMALL = {
    "layout": {"rings": 1, "users_per_sector": 1, "speed": "30 km/h"},
    "carrier": {"subcarriers": 36},
}


def drop_of(**layout):
    scenario = {"layout": layout, "fading": {"model": "EPA"}, "user": {"polarization": "vertical"}}
    return channel.Network(scenario, device="cpu").drop


@pytest.mark.parametrize("model", ["38.901", "TDL-C", "CDL-D"])
def test_a_step_is_the_sinr_of_that_slots_taps_on_any_device(device, model):
    scenario = SMALL | {"fading": {"model": model}}
    network, on_cpu = (
        channel.Network(scenario, device=device),
        channel.Network(scenario, device="cpu"),
    )
    precoders = noise(21, 4, 2) / 4
    network.step(precoders)
    gains, delays = network.taps()
    response = network.serving_response()
    effective = network.step(precoders, beta=3)
    assert network.slot == 2
    sent = np.repeat(precoders[:, None], 36, 1)
    expected = plain_sinr(network.frequencies, gains, delays, network.serving, sent, network.noise)
    np.testing.assert_allclose(network.sinr(), expected, rtol=3e-3)
    np.testing.assert_allclose(effective, [eesm(own, 3) for own in expected], rtol=1e-3)
    own = range(21), network.serving
    late = delays if delays.ndim == 1 else delays[own][:, None, None]
    assert error_of(response, defining_sum(network.frequencies, gains[own], late)) < 1e-6
    assert error_of(on_cpu.taps()[0], gains) > 0.1
    on_cpu.slot = 1
    assert error_of(on_cpu.taps()[0], gains) < 1e-5


def test_path_loss_and_sight_follow_the_formulas():
    macro, micro = (
        drop_of(environment=name, indoor=0, users_per_sector=40) for name in ("UMa", "UMi")
    )
    for drop, height, reach in (macro, 25, 63), (micro, 10, 36):
        ground, seen = drop["links/distance"], drop["links/line_of_sight"] > 0
        far, high = np.log10(np.hypot(ground, height - 1.5)), np.log10(3.5)
        near = ground < 4 * (height - 1) * 0.5 * 3.5e9 / 299792458
        sight = 28 + 22 * far + 20 * high if drop is macro else 32.4 + 21 * far + 20 * high
        blocked = (
            13.54 + 39.08 * far + 20 * high if drop is macro else 22.4 + 35.3 * far + 21.3 * high
        )
        np.testing.assert_allclose(drop["links/path_loss"][seen & near], sight[seen & near])
        np.testing.assert_allclose(drop["links/path_loss"][~seen], blocked[~seen])
        chance = np.minimum(1, 18 / ground + np.exp(-ground / reach) * (1 - 18 / ground))
        assert seen.mean() == pytest.approx(chance.mean(), rel=0.06)


def test_wrapping_around_makes_every_site_the_middle():
    wrapped, open_edged = (
        drop_of(wrap_around=wraps, users_per_sector=30) for wraps in (True, False)
    )
    assert (
        wrapped["links/distance"].max() < 500 * np.sqrt(19 / 3) < open_edged["links/distance"].max()
    )
    assert wrapped["links/distance"].min() >= 35
    means = wrapped["links/distance"].mean(axis=0)
    assert np.ptp(means) < 0.03 * means.mean()
    assert wrapped["users/indoor"].mean() == pytest.approx(0.8, abs=0.04)


def test_large_scale_parameters_are_correlated_with_each_other_and_in_space():
    drop = drop_of(indoor=0, users_per_sector=40, release=16)
    blocked = drop["links/line_of_sight"] == 0
    shadowing, spread = drop["links/shadowing"], np.log10(drop["links/delay_spread"])
    assert shadowing[blocked].std() == pytest.approx(6, rel=0.04)
    assert spread[blocked].mean() == pytest.approx(-6.28 - 0.204 * np.log10(6), abs=0.03)
    assert spread[blocked].std() == pytest.approx(0.39, rel=0.04)
    assert np.corrcoef(shadowing[blocked], spread[blocked])[0, 1] == pytest.approx(-0.4, abs=0.05)
    places = drop["users/position"][:, :2] @ [1, 1j]
    for apart in 10, 50, 100:
        first, second = np.nonzero(np.abs(np.abs(places - places[:, None]) - apart) < 2)
        both = blocked[first] & blocked[second]
        found = np.corrcoef(shadowing[first][both], shadowing[second][both])[0, 1]
        assert found == pytest.approx(np.exp(-apart / 50), abs=0.06)


@pytest.mark.parametrize("environment", ["UMa", "UMi"])
def test_clusters_have_their_links_power_and_delay_spread(environment):
    plain = {"columns": 1, "polarization": "vertical", "pattern": "omni", "downtilt": 0}
    network = channel.Network(
        {"layout": {"environment": environment}, "sector": plain, "user": plain}, device="cpu"
    )
    gains, delays = network.taps()
    powers = np.abs(gains[:, :, 0, 0]) ** 2 * 10 ** (
        network.drop["links/coupling_loss"][..., None] / 10
    )
    assert powers.sum(-1).mean() == pytest.approx(1, rel=0.02)
    powers /= powers.sum(-1, keepdims=True)
    spreads = np.sqrt((powers * delays**2).sum(-1) - (powers * delays).sum(-1) ** 2)
    assert np.median(spreads[:, ::3] / network.drop["links/delay_spread"]) == pytest.approx(
        0.9, abs=0.1
    )


def test_the_example_runs_and_is_the_default(command, tmp_path, device):
    text = (ROOT / "examples/network.toml").read_text().replace("count = 10", "count = 1")
    (tmp_path / "n.toml").write_bytes(
        b"\xef\xbb\xbf" + text.replace("\n", "\r\n").replace("rings = 2", "rings = 1").encode()
    )
    printed = command(
        "channel", tmp_path / "n.toml", "-o", tmp_path / "n.h5", "--device", device
    ).stdout
    assert b"210 users, 21 sectors" in printed
    found = h5py.File(tmp_path / "n.h5")
    assert found.attrs["version"] == 1 and found["effective_sinr"].attrs["units"] == "dB"
    expected = channel.simulate({"slots": {"count": 1}, "layout": {"rings": 1}}, device="cpu")
    np.testing.assert_allclose(found["effective_sinr"], expected["effective_sinr"], atol=0.02)
    np.testing.assert_array_equal(
        found["users/coupling_loss"], expected["links/coupling_loss"].min(1)
    )
    assert Image.open(tmp_path / "n.png").size[0] > 600


def test_the_callers_own_taps_get_their_strongest_beam(command, tmp_path):
    gains, delays = noise(2, 3, 1, 1, 4, 1) * 1e-6, some_delays(1)
    np.save(tmp_path / "a.npy", np.asfortranarray(gains))
    np.save(tmp_path / "tau.npy", delays)
    (tmp_path / "s.toml").write_text(
        'slots.count = 3\nsector.power = "30 dBm"\n[taps]\ngains = "a.npy"\ndelays = "tau.npy"\n'
    )
    command("channel", tmp_path / "s.toml", "-o", tmp_path / "s.h5")
    expected = 10 * np.log10((np.abs(gains) ** 2).sum((2, 3, 4, 5)) / 18e6) + 30 + 174 - 9
    np.testing.assert_allclose(
        h5py.File(tmp_path / "s.h5")["effective_sinr"], expected[[0, 1, 0]], atol=1e-3
    )
    scenario = {
        "taps": {"gains": gains[1], "delays": delays, "serving": [0, 0, 0]},
        "sector": {"power": 30},
    }
    np.testing.assert_allclose(
        channel.simulate(scenario)["effective_sinr"][5], expected[1], atol=1e-3
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[layout]\nring = 1", "s.toml:2: layout.ring is an unknown key"),
        (
            '[fading]\nmodel = "TDL-Z"',
            's.toml:2: fading.model is unusable: there is no profile "TDL-Z"',
        ),
        ("[fading]\ndelay_spread = 1e-7", "does not apply to 38.901"),
        ("[carrier]\nfrequency = 3.5", "holds from 0.5 to 100 GHz"),
        ("[slots]\nlayers = 3", "s.toml:2: slots.layers should be a whole number from 1 to 2"),
        ("[layout]\nusers_per_sector = 1000000", "2^24 links"),
        ("[layout]\nsite_distance = 60", "leave no room"),
        ('[taps]\ngains = "none.npy"\ndelays = "none.npy"', "cannot read"),
    ],
)
def test_a_bad_scenario_is_refused_and_leaves_nothing(command, tmp_path, text, message):
    (tmp_path / "s.toml").write_text(text)
    assert (
        message in command("channel", tmp_path / "s.toml", "-o", tmp_path / "s.h5", status=2).stderr
    )
    assert [path.name for path in tmp_path.iterdir()] == ["s.toml"]
