"""CuPy, PyTorch and JAX arrays. Each test is skipped where its framework or its GPU is missing."""

import os

import numpy as np
import pytest
import scipy.fft
import test_channel as links
import undula
from test_fft import FUNCTIONS, assert_close, noise
from undula import channel, fft

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"


def needs_cuda():
    if not any(device.id == "cuda:0" for device in undula.devices()):
        pytest.skip("there is no cuda device")


@pytest.fixture
def cupy():
    needs_cuda()
    return pytest.importorskip("cupy")


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture(params=["cupy-cuda", "torch-cpu", "torch-cuda", "jax-cpu", "jax-cuda"])
def framework(request):
    """Functions that take a NumPy array there and back."""
    name, place = request.param.split("-")
    if place == "cuda":
        needs_cuda()
    module = pytest.importorskip(name)
    if name == "cupy":
        return module.asarray, module.asnumpy
    if name == "torch":
        return lambda x: module.tensor(x, device=place), lambda x: x.cpu().numpy()
    return lambda x: module.device_put(x, module.devices(place)[0]), np.asarray


def test_results_are_of_the_same_kind_and_on_the_same_device(framework):
    there, back = framework
    x, spectrum = noise((6, 40), "float32"), noise(21, "complex64")
    for function, expected in [
        (lambda a: fft.rfft2(a.T[1:]), scipy.fft.rfft2(x.T[1:])),
        (lambda a: fft.fftshift(fft.ifft(a, 50)), scipy.fft.fftshift(scipy.fft.ifft(x, 50))),
        (lambda a: fft.dct(a, axis=0), scipy.fft.dct(x, axis=0)),
        (
            lambda a: undula.signal.apply_spectrum(a, there(spectrum)),
            scipy.fft.irfft(scipy.fft.rfft(x) * spectrum),
        ),
        (
            lambda a: fft.ragged(a.reshape(-1), there(np.arange(0, 241, 40))),
            scipy.fft.fft(x).ravel(),
        ),
        (
            lambda a: fft.Plan(a, "rfft", axes=1, window=np.hanning(40), result="magnitude")(a),
            abs(scipy.fft.rfft(x * np.hanning(40))),
        ),
    ]:
        array = there(x)
        result = function(array)
        assert type(result) is type(array)
        assert result.device == array.device
        assert_close(back(result), expected)


def test_lazy_conjugates_and_bfloat16_are_read_rightly(torch):
    x = torch.tensor(noise(30, "complex64"))
    assert_close(fft.fft(x.conj()).numpy(), scipy.fft.fft(x.numpy().conj()))
    narrow = x.real.bfloat16()
    assert_close(fft.rfft(narrow).numpy(), scipy.fft.rfft(narrow.float().numpy()))
    assert torch.equal(
        fft.Plan(x.real, "hartley", axes=(), out_dtype=torch.bfloat16)(x.real), narrow
    )


@pytest.mark.parametrize("name", [name for name in FUNCTIONS if name.endswith("n")])
@pytest.mark.parametrize("norm", [None, "ortho", "forward"])
def test_gradients_agree_with_finite_differences(torch, name, norm):
    variants = [{"type": t} for t in (1, 2, 3, 4)] if "fft" not in name else [{}]
    for dtype in ["float64"] if name in ("rfftn", "ihfftn") else ["float64", "complex128"]:
        x = torch.tensor(noise((2, 3, 4), dtype), requires_grad=True)
        for options in [
            {**v, "s": s, "norm": norm} for v in variants for s in (None, (4, 3), (2, 8))
        ]:
            assert torch.autograd.gradcheck(
                lambda a, o=options: getattr(fft, name)(a, **o), x, fast_mode=True
            )


def test_gradients_pass_through_ragged_batches_and_spectra(torch):
    x, spectrum = (torch.tensor(noise(9, seed=seed), requires_grad=True) for seed in (0, 1))
    assert torch.autograd.gradcheck(lambda a: fft.ragged(a, [0, 4, 9], inverse=True), x)
    assert torch.autograd.gradcheck(undula.signal.apply_spectrum, (x, spectrum))
    assert torch.autograd.gradgradcheck(fft.fft, x)


def test_pytorchs_current_stream_is_used(torch):
    needs_cuda()
    x = torch.zeros(1 << 16, dtype=torch.complex64, device="cuda")
    fft.fft(x)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(100_000_000)
        x.fill_(1)
        assert fft.fft(x)[0].item() == 1 << 16


def test_a_captured_graph_outlives_the_plan_cache(cupy):
    x = cupy.zeros(1000003, cupy.complex64)
    out = cupy.empty_like(x)
    with cupy.cuda.Stream(non_blocking=True) as stream:
        cupy.cuda.Device().synchronize()
        fft.fft(x, out=out)
        stream.begin_capture()  # Allocating, waiting or using another stream would now be an error.
        fft.fft(x, out=out)
        graph = stream.end_capture()
        fft.clear_plan_cache()
        x[0] = 3
        graph.launch()
        assert_close(out.get(), np.full(len(x), 3))


def test_a_gpu_array_at_8_modulo_16(cupy):
    for shape in [(35, 35, 35), (6, 64)]:
        x = noise(shape, "float64")
        shifted = cupy.empty(x.size + 1)[1:].reshape(shape)
        shifted[...] = cupy.asarray(x)
        assert_close(fft.rfftn(shifted).get(), scipy.fft.rfftn(x))


huge = pytest.mark.skipif("UNDULA_FULL_SWEEP" not in os.environ, reason="needs up to 70 GiB")


@huge
def test_more_than_two_to_the_31_elements(cupy):
    x = cupy.empty((3, 900, 900, 900), cupy.complex64)
    for volume in x:
        cupy.random.default_rng().standard_normal(dtype="f4", out=volume.view("f4"))
    y = fft.fftn(x, axes=(1, 2, 3))
    assert abs(y[2, 0, 0, 0] - x[2].sum(dtype=complex)) < 0.1
    fft.ifftn(y, axes=(1, 2, 3), out=y)
    for a, b in zip(x.reshape(30, -1), y.reshape(30, -1), strict=True):
        assert cupy.linalg.norm(a - b) < 1e-6 * cupy.linalg.norm(a)
    del x, y, a, b, volume
    cupy.get_default_memory_pool().free_all_blocks()


@huge
def test_every_one_of_178958_rows(cupy):
    x = cupy.random.default_rng(0).standard_normal((178958, 1152))
    result, expected = fft.rfft(x).get(), scipy.fft.rfft(x.get(), workers=-1)
    assert (
        np.max(np.linalg.norm(result - expected, axis=1) / np.linalg.norm(expected, axis=1)) < 1e-15
    )


def test_links_stay_where_they_lie(framework):
    there, back = framework
    frequencies, gains, delays = links.BAND, links.noise(3, 2, 2, 4, 9), links.some_delays(3, 2, 9)
    expected = links.defining_sum(frequencies, gains, delays[:, :, None, None])
    given = there(frequencies.astype(np.float32)), there(gains), there(delays[:, :, None, None])
    found = channel.frequency_response(*given)
    assert type(found) is type(given[1]) and links.error_of(back(found), expected) < 1e-6
    ragged = channel.RaggedResponse(frequencies, np.arange(7) * 9, 8)(given[1], given[2])
    assert links.error_of(back(ragged), expected.ravel()) < 1e-6
    with pytest.raises(ValueError, match="delays hold a NaN"):
        channel.frequency_response(*given[:2], there(delays[:, :, None, None] * np.nan))
    rest = [0, 1, 1], links.noise(2, 4, 2), 0.1
    effective = channel.sinr(frequencies, given[1], there(delays), *rest)[1]
    np.testing.assert_allclose(
        back(effective), channel.sinr(frequencies, gains, delays, *rest)[1], 1e-4
    )
    a, _ = channel.tdl("TDL-B", links=4, like=found).cir([0, 1])
    assert links.error_of(back(a), channel.tdl("TDL-B", links=4).cir([0, 1])[0]) < 1e-5


@pytest.mark.parametrize("place", ["cpu", "cuda"])
def test_links_have_the_gradients_of_their_formula(torch, place):
    if place == "cuda":
        needs_cuda()
    given = np.linspace(-1, 1, 5), links.noise(2, 3, 4, dtype=complex), np.random.rand(2, 1, 4)
    inputs = [torch.tensor(x, device=place, requires_grad=True) for x in given]
    assert torch.autograd.gradcheck(
        lambda f, *rest: channel.frequency_response(f.clone(), *rest), inputs
    )
    assert torch.autograd.gradcheck(
        lambda f, a: channel.frequency_response(f.clone(), a, sample_rate=3, first_tap=-1),
        inputs[:2],
    )


def test_signal_processing_gives_what_it_does_on_the_host(framework):
    there, back = framework
    x = np.random.default_rng(2).standard_normal((3, 16, 600)).astype(np.float32)
    x[..., 200:203] += 9
    taps = np.float32([1, 2, 1])
    for work in (
        lambda x, taps: undula.signal.convolve(x[0, 0], taps, "same"),
        undula.signal.pulse_compress,
        undula.signal.range_doppler,
        lambda x, taps: undula.signal.welch(x, axis=2)[1],
        lambda x, taps: undula.signal.RadarChain(taps)(x).map,
    ):
        found, expected = work(there(x), there(taps)), work(x, taps)
        assert type(found) is type(there(x))
        np.testing.assert_allclose(back(found), expected, atol=1e-5 * abs(expected).max())
    found = undula.signal.cfar(undula.signal.range_doppler(there(x), taps))
    assert found[["frame", "row", "column"]].tolist() == [(c, 8, 200) for c in range(3)]
