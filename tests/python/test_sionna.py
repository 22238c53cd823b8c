"""Against Sionna in double precision, where it is installed."""

import numpy as np
import pytest
from test_channel import BAND, error_of, noise, some_delays
from undula import channel

torch = pytest.importorskip("torch")
phy = pytest.importorskip("sionna.phy")
models = pytest.importorskip("sionna.phy.channel.tr38901")
topology = pytest.importorskip("sionna.sys.topology")
DOUBLE = {"precision": "double", "device": "cpu"}


@pytest.mark.parametrize("normalize", [False, True])
@pytest.mark.parametrize("tau_shape", [(2, 3, 2, 5), (2, 3, 2, 2, 4, 5)])
def test_responses_and_their_gradients(normalize, tau_shape):
    given = BAND, noise(2, 3, 2, 2, 4, 5, 3, dtype=complex), some_delays(*tau_shape, dtype=float)
    weights = torch.tensor(noise(2, 3, 2, 2, 4, 3, 300, dtype=complex))
    results = []
    for function in channel.cir_to_ofdm_channel, phy.channel.cir_to_ofdm_channel:
        inputs = [torch.tensor(x, requires_grad=True) for x in given]
        h = function(*inputs, normalize=normalize)
        results.append([h.detach(), *torch.autograd.grad((h * weights).real.sum(), inputs)])
    for found, expected in zip(*results, strict=True):
        assert error_of(found.numpy(), expected.numpy()) < 1e-12


def test_the_covariance_of_a_clustered_delay_line():
    def panel(rows, columns, kind, pattern):
        return models.AntennaArray(rows, columns, "dual", kind, pattern, 3.5e9, **DOUBLE)

    phy.config.seed = 1
    theirs = models.CDL(
        "C",
        1e-7,
        3.5e9,
        panel(1, 1, "VH", "omni"),
        panel(1, 2, "cross", "38.901"),
        "downlink",
        ut_orientation=torch.tensor([0.5, 0, 0.3]),
        bs_orientation=torch.tensor([-0.4, 0.2, 0]),
        **DOUBLE,
    )(3000, 1, 1.0)[0].numpy()
    ours = channel.cdl(
        "CDL-C",
        links=3000,
        terminal=channel.AntennaArray(1, 1, "dual", bearing=np.degrees(0.5), slant=np.degrees(0.3)),
        station=channel.AntennaArray(
            1, 2, "cross", "sector", bearing=np.degrees(-0.4), downtilt=np.degrees(0.2)
        ),
    ).gains()
    found, expected = (
        np.einsum("lip,ljp->ij", *(lambda h: (h, h.conj()))(h.reshape(3000, 8, -1)))
        for h in (ours, theirs)
    )
    assert error_of(found, expected) < 0.05


def sionnas_drop(name, carrier, users):
    """Each user's coupling loss and geometry, and its links' taps."""
    station = models.AntennaArray(1, 2, "dual", "cross", "38.901", carrier, **DOUBLE)
    terminal = models.AntennaArray(1, 1, "dual", "VH", "omni", carrier, **DOUBLE)
    model = getattr(models, name)(carrier, "low", terminal, station, "downlink", **DOUBLE)
    places = list(topology.gen_tr38901_multicell_topology(name, 1, users, carrier, **DOUBLE))
    places[3][..., 1] = np.radians(12)
    model.set_topology(*places)
    scenario, drawn = model._scenario, model._lsp
    angles = models.channel_coefficients.ChannelCoefficientsGenerator(
        carrier, station, terminal, True, **DOUBLE
    )._gcs_to_lcs(
        places[3][:, :, None], torch.deg2rad(scenario.los_zod), torch.deg2rad(scenario.los_aod)
    )
    element = sum(part**2 for part in station.ant_pol1.field(*angles))
    return model, (drawn.pathloss - 10 * torch.log10(drawn.sf * element))[0].T.numpy()


def assert_same_percentiles(found, expected):
    found, expected = (
        np.percentile(np.concatenate(x, axis=None), [5, 50, 95]) for x in (found, expected)
    )
    print(found.round(2), expected.round(2))
    assert np.abs(found - expected).max() < 1


def geometry_of(losses, noise_power):
    powers = 10 ** (-losses / 10)
    return 10 * np.log10(powers.max(1) / (powers.sum(1) - powers.max(1) + noise_power))


@pytest.mark.parametrize(("name", "carrier"), [("UMa", 3.5e9), ("UMa", 28e9), ("UMi", 3.5e9)])
def test_the_distributions_of_coupling_loss_and_geometry(name, carrier):
    phy.config.seed = 2
    scenario = {
        "layout": {"environment": name, "users_per_sector": 20},
        "carrier": {"frequency": carrier},
        "fading": {"model": "EPA"},
    }
    ours = [channel.Network(scenario | {"seed": seed}, device="cpu") for seed in range(8)]
    theirs = [sionnas_drop(name, carrier, 2)[1] for _ in range(50)]
    assert_same_percentiles(
        [one.drop["users/coupling_loss"] for one in ours], [one.min(1) for one in theirs]
    )
    assert_same_percentiles(
        [one.drop["users/geometry"] for one in ours],
        [geometry_of(one, ours[0].noise) for one in theirs],
    )


def test_the_distribution_of_sinr_with_fast_fading():
    phy.config.seed = 3
    carrier = {"subcarriers": 12, "spacing": 1.5e6}
    ours, theirs = [], []
    for seed in range(6):
        network = channel.Network({"seed": seed, "carrier": carrier}, device="cpu")
        network.step(noise(57, 4, 2) / 4)
        ours.append(10 * np.log10(network.sinr()))
    for _ in range(20):
        model, losses = sionnas_drop("UMa", 3.5e9, 1)
        h = phy.channel.cir_to_ofdm_channel(torch.tensor(network.frequencies), *model(1, 1.0))[
            0, ..., 0, :
        ].numpy()
        g = np.einsum("urstk,stl->uskrl", h, noise(57, 4, 2) / 4)
        mine = g[range(57), losses.argmin(1)]
        total = np.einsum("uskrl,uskql->ukrq", g, g.conj()) + network.noise * np.eye(2)
        share = np.einsum("ukrl,ukrl->ukl", mine.conj(), np.linalg.solve(total, mine)).real
        theirs.append(10 * np.log10(share / (1 - share)))
    assert_same_percentiles(ours, theirs)
