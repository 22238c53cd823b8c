import os
import resource
import signal
import struct
import subprocess
import time

import h5py
import numpy as np
import pytest
import skrf
from conftest import COMMAND, ROOT
from PIL import Image
from undula import fdtd
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOXdmf2 import vtkXdmfReader

SCENE = """\
unit = "mm"

[mesh]
size = [30, 28, 26]
cell = "1 mm"

[boundaries]
absorber_cells = 5

[run]
steps = 240

[materials.gold]
drude = { plasma = "50 GHz", damping = 1e10 }

[[object]]
shape = "sphere"
material = "gold"
center = [3, 0, 0]
radius = 4

[[source]]
type = "dipole"
at = [-5, 1, 0]
direction = [0, 1, 1]
waveform = { shape = "ricker", frequency = "10 GHz" }

[[monitor]]
type = "probe"
name = "tip & <toe>"
at = [8, 0, 0]

[[monitor]]
type = "snapshot"
name = "a&b"
interval = "0.1 ns"
stride = 2

[[monitor]]
type = "spectrum"
name = "plane"
size = [20, 0, 16]
frequencies = { from = "8 GHz", to = 12e9, count = 3 }
"""


@pytest.fixture
def scene(tmp_path):
    path = tmp_path / "scene.toml"
    path.write_text(SCENE)
    return path


def datasets(path):
    found = {}
    with h5py.File(path) as file:
        file.visititems(
            lambda name, x: found.update({name: x[()]} if isinstance(x, h5py.Dataset) else {})
        )
    return found


def assert_same(found, expected):
    assert sorted(found) == sorted(expected)
    for name in expected:
        np.testing.assert_array_equal(found[name], expected[name], name)


def test_the_command_writes_what_python_returns(command, scene, tmp_path, device):
    out = tmp_path / "out.h5"
    command("fdtd", scene, "-o", out, "--device", device, "--pictures", tmp_path / "pictures")
    results = fdtd.run(scene, device=device)
    assert_same(datasets(out), results)
    assert results["snapshots/a&b/ez"].shape == (4, 13, 14, 15)
    assert results["spectra/plane/hy"].dtype == np.complex64
    with h5py.File(out) as file:
        field = file["spectra/plane/hy"]
        assert field.attrs["units"] == results.units["spectra/plane/hy"] == "A/m"
        assert [axis.label for axis in field.dims] == ["frequency", "z", "y", "x"]
        np.testing.assert_array_equal(field.dims[0][0], [8e9, 10e9, 12e9])
    for name in "slices-z", "snapshots-a&b-ez-0003", "spectra-plane-ey-0002", "energy-energy":
        assert len(Image.open(tmp_path / "pictures" / f"{name}.png").getcolors(1 << 20)) > 20


def test_paraviews_reader_opens_the_snapshots(command, scene, tmp_path):
    command("fdtd", scene, "-o", tmp_path / "out.h5")
    expected = datasets(tmp_path / "out.h5")
    reader = vtkXdmfReader()
    reader.SetFileName(str(tmp_path / "out-snapshots-a&b.xdmf"))
    reader.UpdateTimeStep(expected["snapshots/a&b/time"][2] * 1.001)
    grid = reader.GetOutputDataObject(0)
    np.testing.assert_array_equal(vtk_to_numpy(grid.GetYCoordinates()), expected["snapshots/a&b/y"])
    values = vtk_to_numpy(grid.GetPointData().GetArray("ez"))
    np.testing.assert_array_equal(values, expected["snapshots/a&b/ez"][2].ravel())


def test_a_scene_built_in_python_equals_its_file(scene):
    built = fdtd.Scene(
        unit="mm",
        mesh={"size": np.array([30, 28, 26]), "cell": 1},
        run={"steps": np.int64(240)},
        boundaries={"absorber_cells": 5},
    )
    built.add_material("gold", drude={"plasma": "50 GHz", "damping": 1e10})
    built.add_object("sphere", material="gold", center=(3, 0, 0), radius=np.float32(4))
    built.add_source(
        "dipole",
        at=[-5, 1, 0],
        direction=[0, 1, 1],
        waveform={"shape": "ricker", "frequency": 1e10},
    )
    built.add_monitor("probe", "tip & <toe>", at=[8, 0, 0])
    path = "probes/tip & <toe>/ez"
    np.testing.assert_array_equal(fdtd.run(built)[path], fdtd.run(fdtd.load(scene))[path])
    with pytest.raises(ValueError, match=r"object\[1\].radus is an unknown key; did you mean"):
        fdtd.outline(built.add_object("sphere", material="gold", center=0, radus=1))


def permittivity_with(scene, **shape):
    changed = fdtd.load(scene).add_material("m", permittivity=3)
    changed["source"][0]["waveform"]["frequency"] = "5 GHz"
    changed.update(object=[shape], run={"steps": 1}, monitor=[])
    return fdtd.run(changed, device="cpu")["slices/z/permittivity"]


def test_voxels_and_stl_files_give_the_box_that_they_describe(scene, tmp_path):
    box = {"from_": [-2, 1, -3], "to": [4, 5, 3]}
    expected = permittivity_with(scene, shape="box", material="m", **box)
    assert expected.max() == 3
    cells = np.zeros((1, 3, 4), np.uint8)
    cells[0, 1:, :3] = 1
    np.save(tmp_path / "cells.npy", np.asfortranarray(cells))
    grid = {"shape": "voxels", "from_": [-2, -1, -3], "to": [6, 5, 3]}
    for voxels in {"file": "cells.npy", "materials": ["", "m"]}, {"file": 1 + 2.0 * cells}:
        np.testing.assert_allclose(permittivity_with(scene, **grid, **voxels), expected, 1e-6)
    triangles = []
    for axis, side in np.ndindex(3, 2):
        turn = [(0, 0), (1, 0), (1, 1), (0, 1)][:: 2 * side - 1]
        corners = [np.where(np.roll([side, *two], axis), box["to"], box["from_"]) for two in turn]
        triangles += [corners[:3], [corners[0], *corners[2:]]]
    facets = "".join(
        "facet normal 0 0 0\r\n outer loop\r\n"
        + "".join("  VERTEX {:+e} {} {}\r\n".format(*c) for c in t)
        + " endloop\r\nendfacet\r\n"
        for t in triangles
    )
    records = b"".join(struct.pack("<12fH", 0, 0, 0, *np.ravel(t), 0) for t in triangles)
    binary = b"solid vertex".ljust(80) + struct.pack("<I", 12) + records
    for content in f"solid vertex\r\n{facets}endsolid".encode(), binary:
        (tmp_path / "box.stl").write_bytes(content)
        found = permittivity_with(scene, shape="stl", file="box.stl", material="m")
        np.testing.assert_allclose(found, expected, 1e-6)
        (tmp_path / "box.stl").write_bytes(content[:-20])
        with pytest.raises(ValueError, match="cut short"):
            permittivity_with(scene, shape="stl", file="box.stl", material="m")


def test_a_sampled_waveform_gives_the_fields_of_its_formula(scene):
    sampled = fdtd.load(scene)
    u = np.pi * 1e10 * np.arange(200) * 1.7e-12 - 4.5
    sampled["source"][0]["waveform"] = {
        "file": (1 - 2 * u**2) * np.exp(-(u**2)),
        "interval": "1.7 ps",
    }
    found, expected = (fdtd.run(one)["probes/tip & <toe>/ez"] for one in (sampled, scene))
    assert np.abs(found - expected).max() < 1e-4 * np.abs(expected).max()


def test_a_dry_run_describes_the_scene_and_writes_nothing(command, scene, tmp_path):
    text = command("fdtd", scene, "--dry-run", "-o", tmp_path / "out.h5").stdout.decode()
    step = 0.99e-3 / 299792458 / 3**0.5
    for part in "30 x 28 x 26 cells", f"{step * 1e12:.4g} ps", "cells to a wavelength", "MB":
        assert part in text
    assert os.listdir(tmp_path) == ["scene.toml"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("radius", "radus", ':20: object[0].radus is an unknown key; did you mean "radius"?'),
        ("[run]", "[rum]", ':10: rum is an unknown key; did you mean "run"?'),
        ('"sphere"', '"sfere"', ':17: object[0].shape cannot be "sfere"'),
        ("[-5, 1, 0]", "[-12, 1, 0]", ":22: source at x = -12 mm lies in the absorber"),
        ("[-5, 1, 0]", "[-5, 1]", ":24: source[0].at should have 3 values, not 2"),
        ('"10 GHz"', '"10 mm"', ':26: source[0].waveform.frequency = "10 mm" should be in Hz'),
        ('"10 GHz"', '"10 ghz"', "wrong case"),
        ('"1 mm"', '"0,5 mm"', ':5: mesh.cell = "0,5 mm" has a comma'),
        ('"1 mm"', "1 mm", ":5: "),
        ('"1 mm"', '"1 um"', ":3: the mesh of 30000 x 28000 x 26000 cells needs"),
        ("steps = 240", "courant = 1.2", ":10: the run has a Courant number of 1.2"),
        ('material = "gold"', 'material = "pec"\nname = "n"', None),
        ("[run]", "[" + "a." * 100_000 + "a]", "levels deep"),
    ],
    ids=lambda text: str(text)[:20],
)
def test_a_bad_scene_is_refused_with_its_line(command, scene, tmp_path, old, new, message):
    text = SCENE.replace(old, new, 1)
    if message is None:
        text = text.replace("radius = 4", "radius = 9.9")
        message = ":23: source lies inside metal"
    scene.write_text(text)
    out = tmp_path / "out.h5"
    out.write_text("earlier")
    assert message in command("fdtd", scene, "-o", out, status=2).stderr
    assert out.read_text() == "earlier"
    assert sorted(os.listdir(tmp_path)) == ["out.h5", "scene.toml"]


def test_a_full_disk_leaves_the_earlier_output(command, scene, tmp_path):
    out = tmp_path / "out.h5"
    out.write_text("earlier")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))

    for more in [], ["--no-checkpoint"]:
        result = command("fdtd", scene, "-o", out, *more, status=1, preexec_fn=limit)
        assert "cannot write" in result.stderr
        assert out.read_text() == "earlier"
        assert sorted(os.listdir(tmp_path)) == ["out.h5", "scene.toml"]


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_command_goes_on_to_the_same_bits(command, scene, tmp_path, sent):
    scene.write_text(SCENE.replace("steps = 240", "steps = 30000").replace("0.1 ns", "0.5 ns"))
    out = tmp_path / "out.h5"
    saved = tmp_path / "out.h5.checkpoint"
    arguments = ["fdtd", scene, "-o", out, "--device", "cpu"]
    every = ["--checkpoint-every=0"] if sent == signal.SIGKILL else []
    with subprocess.Popen([COMMAND, *arguments, *every]) as process:
        while not (saved if every else tmp_path / "out.h5.checkpoint.results").exists():
            assert process.poll() is None
            time.sleep(0.002)
        process.send_signal(sent)
    assert process.returncode == -sent
    assert saved.exists() and not out.exists()
    assert "going on from" in command(*arguments).stderr
    assert not saved.exists()
    assert_same(datasets(out), fdtd.run(scene, device="cpu"))


def test_what_progress_raises_saves_the_run(scene, tmp_path):
    def stop(progress):
        assert 0 < progress.step < progress.steps and progress.seconds_left > 0
        raise KeyboardInterrupt

    saved = tmp_path / "saved"
    with pytest.raises(KeyboardInterrupt):
        fdtd.run(scene, progress=stop, checkpoint=saved)
    resumed = fdtd.run(scene, checkpoint=saved)
    assert resumed.report.cell_steps < 240 * 30 * 28 * 26
    assert_same(resumed, fdtd.run(scene))
    assert os.listdir(tmp_path) == ["scene.toml"]


@pytest.mark.parametrize("impedances", [[50], [50, 75], [50] * 3, [50, 50, 50, 50, 25]])
def test_scikit_rf_reads_the_scattering_matrix(scene, tmp_path, impedances):
    ports = fdtd.load(scene)
    ports.update(source=[], monitor=[], ports={"frequencies": [9e9, 7e9, 8e9]}, run={"steps": 600})
    for i, impedance in enumerate(impedances):
        ports.add_port(
            "lumped",
            from_=[-6, 2 * i - 5, 0],
            to=[-6, 2 * i - 5, 1 + i],
            axis="z",
            impedance=impedance,
        )
    results = fdtd.run(ports, output=tmp_path / "net.h5")
    network = skrf.Network(tmp_path / f"net.s{len(impedances)}p")
    np.testing.assert_array_equal(network.f, [7e9, 8e9, 9e9])
    np.testing.assert_array_equal(network.z0[0], impedances)
    np.testing.assert_allclose(network.s, results["ports/s"][[1, 2, 0]], 1e-7)
    np.testing.assert_allclose(network.z, results["ports/z"][[1, 2, 0]], 1e-4)
    assert Image.open(tmp_path / "net.png").width > 600


def dips(network, s, low, high):
    inside = (network.f > low) & (network.f < high)
    return network.f[inside][np.abs(s[inside]).argmin()]


def test_the_patch_resonates_where_sheen_found(command, tmp_path):
    command("fdtd", ROOT / "examples/patch.toml", "-o", tmp_path / "patch.h5")
    network = skrf.Network(tmp_path / "patch.s1p")
    assert dips(network, network.s[:, 0, 0], 1e9, 15e9) == pytest.approx(7.5e9, rel=0.015)


def test_the_filter_has_sheens_edge_and_zeros(command, tmp_path):
    command("fdtd", ROOT / "examples/lowpass.toml", "-o", tmp_path / "filter.h5")
    network = skrf.Network(tmp_path / "filter.s2p")
    passed = network.s[:, 1, 0]
    assert network.f[np.argmax(np.abs(passed) ** 2 < 0.5)] == pytest.approx(5.5e9, rel=0.015)
    assert dips(network, passed, 6e9, 7.5e9) == pytest.approx(6.9e9, rel=0.015)
    assert dips(network, passed, 7.5e9, 9e9) == pytest.approx(8.1e9, rel=0.015)
    np.testing.assert_allclose(network.s[:, 0, 1], passed, atol=0.01)


def test_the_other_example_is_a_sound_scene():
    assert fdtd.outline(ROOT / "examples/sphere.toml").cells == [100, 100, 100]
