import importlib.util
import subprocess
import sys

import h5py
import numpy as np
import pytest
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOXML import vtkXMLImageDataReader, vtkXMLPolyDataReader

STEP = 1e-3 / 299792458 / 3**0.5
BASE = """\
#title: A  small model
#domain: 0.044 0.040 0.042
#dx_dy_dz: 0.001 0.001 0.001
#time_window: 0.9e-9
#material: 5 0.02 1 0 sand
#material: 3 0 2 40 ferrite
#material: 9 0.1 1 0 clay
#waveform: ricker 2 4e9 pulse
#rx: 0.028 0.024 0.026
#rx_array: 0.014 0.015 0.013 0.020 0.025 0.013 0.006 0.010 0
"""
DIPOLE = "#hertzian_dipole: y 0.016 0.020 0.028 pulse\n"
ANTENNA = """\
#edge: 0.022 0.020 0.012 0.022 0.020 0.030 pec
#edge: 0.022 0.020 0.021 0.022 0.020 0.022 free_space
"""


@pytest.fixture
def simulate(command, tmp_path):
    def run(text, *more, status=0):
        (tmp_path / "model.in").write_text(text)
        return command(
            "fdtd", tmp_path / "model.in", "-o", tmp_path / "model.out", *more, status=status
        )

    return run


def worst_error(found, expected, field, shift=0):
    """Over the largest component of the field, at the worst receiver."""
    errors = []
    for name, theirs in expected["rxs"].items():
        parts = [part for part in theirs if part[0] == field]
        ours = np.array([found["rxs"][name][part][:] for part in parts])
        exact = np.array([theirs[part][:] for part in parts])
        errors.append(
            np.abs(ours[:, : ours.shape[1] - shift] - exact[:, shift:]).max() / np.abs(exact).max()
        )
    return max(errors)


@pytest.mark.parametrize(
    "name", ["2D_EzHxHy", "cylinder_Ascan_2D", "hertzian_dipole_fs", "hertzian_dipole_dispersive"]
)
def test_models_match_their_stored_traces(command, reference_data, tmp_path, name, device):
    if (
        "hertzian" in name
        and device.startswith("opencl")
        and "pthread" in command("devices", "--device", device).stdout.decode()
    ):
        pytest.skip("PoCL is slow")
    command(
        "fdtd", reference_data / f"gprmax/{name}.in", "-o", tmp_path / "m.out", "--device", device
    )
    found, expected = (
        h5py.File(tmp_path / "m.out"),
        h5py.File(reference_data / f"gprmax/{name}.out"),
    )
    assert max(worst_error(found, expected, field) for field in "EH") < 0.005
    for path in "/", "rxs/rx1", "srcs/src1":
        for key in expected[path].attrs.keys() - {"gprMax", "Title"}:  # One was retitled since.
            value = expected[path].attrs[key]
            near = value if isinstance(value, str) else pytest.approx(value, rel=1e-12, abs=0)
            assert found[path].attrs[key] == near, key


MODELS = {
    "overwriting": DIPOLE
    + """\
#box: 0 0 0 0.044 0.040 0.0204 sand
#sphere: 0.022 0.020 0.019 0.0062 pec
#box: 0.022 0.010 0.012 0.032 0.021 0.025 clay
#cylinder: 0.012 0.012 0.010 0.030 0.026 0.016 0.0031 clay n
#cylinder: 0.026 0 0.017 0.026 0.040 0.017 0.0024 free_space
#box: 0.012 0.022 0.014 0.017 0.027 0.019 sand clay free_space
""",
    "sheets": DIPOLE
    + """\
#plate: 0.012 0.012 0.022 0.020 0.019 0.022 pec
#triangle: 0.020 0.014 0.024 0.031 0.017 0.024 0.023 0.028 0.024 0 pec
#triangle: 0.014 0.014 0.012 0.014 0.027 0.014 0.014 0.017 0.021 0.005 clay
#cylindrical_sector: y 0.026 0.016 0.018 0.023 0.0073 330 100 clay
#cylindrical_sector: x 0.022 0.027 0.024 0.024 0.0054 20 130 pec
#edge: 0.012 0.024 0.020 0.030 0.024 0.020 pec
""",
    "poles": DIPOLE
    + """\
#material: 2 0.01 1 0 resonant
#material: 1.5 0 1 0 plasma
#add_dispersion_debye: 2 4 6e-11 2 2e-11 sand
#add_dispersion_lorentz: 1 3 6e9 4e9 resonant
#add_dispersion_drude: 1 5e9 2e10 plasma
#box: 0 0 0 0.044 0.040 0.016 sand n
#box: 0.020 0.012 0.017 0.030 0.028 0.023 resonant n
#box: 0.012 0.012 0.018 0.018 0.028 0.024 plasma n
""",
    "absorber": DIPOLE
    + """\
#pml_cells: 4 6 0 5 3 8
#pml_cfs: constant forward 0.02 0.02 quadratic forward 1 3 cubic forward 0 None
""",
    "magnetic": "#magnetic_dipole: x 0.016 0.020 0.028 pulse\n",
    "voltage": ANTENNA + "#voltage_source: z 0.022 0.020 0.021 50 pulse\n",
    "line": ANTENNA + "#transmission_line: z 0.022 0.020 0.021 73 pulse\n",
    "high line": ANTENNA + "#transmission_line: z 0.022 0.020 0.021 350 pulse\n",
}


@pytest.mark.skipif(importlib.util.find_spec("gprMax") is None, reason="gprMax is not installed")
@pytest.mark.parametrize("name", MODELS)
def test_other_models_match_gprmax_4(simulate, tmp_path, name):
    """Release 4 samples dipoles and resistive sources half a step later, and H a step earlier."""
    simulate(BASE + MODELS[name])
    times = np.arange(4000) * STEP / 4
    delay = 0 if "line" in name else STEP / 2
    square = (np.pi * 4e9 * (times - delay) - np.pi * 2**0.5) ** 2
    np.savetxt(
        tmp_path / "pulse.txt",
        np.c_[times, 2 * (1 - 2 * square) * np.exp(-square)],
        header="time pulse",
        comments="",
    )
    peer = tmp_path / "peer.in"
    peer.write_text(
        BASE.replace("#waveform: ricker 2 4e9 pulse", "#excitation_file: pulse.txt") + MODELS[name]
    )
    subprocess.run([sys.executable, "-m", "gprMax", peer], check=True, capture_output=True)
    found, expected = h5py.File(tmp_path / "model.out"), h5py.File(tmp_path / "peer.h5")
    errors = [worst_error(found, expected, "E"), worst_error(found, expected, "H", shift=1)]
    for part in ("Vinc", "Iinc", "Vtotal", "Itotal") if "line" in name else ():
        ours = found["tls/tl1"][part][:]
        errors.append(
            np.abs(ours - expected["tls/tl1"][part][: len(ours)]).max() / np.abs(ours).max()
        )
    print(name, errors)
    assert max(errors) < 0.005


def test_a_b_scan_equals_its_traces_run_alone(simulate, tmp_path, device):
    model = BASE + MODELS["overwriting"]
    simulate(model + "#src_steps: 0.002 0 0\n#rx_steps: 0 0.001 0\n", "-n", 3, "--device", device)
    simulate(
        model.replace("y 0.016", "y 0.020").replace("0.028 0.024", "0.028 0.026"),
        "--device",
        device,
    )
    alone, third, merged = (h5py.File(tmp_path / f"model{end}.out") for end in ("", 3, "_merged"))
    expected = alone["rxs/rx1/Ey"][:]
    assert np.abs(third["rxs/rx1/Ey"] - expected).max() < 1e-6 * np.abs(expected).max()
    np.testing.assert_array_equal(merged["rxs/rx1/Ey"][:, 2], third["rxs/rx1/Ey"])
    np.testing.assert_allclose(third["srcs/src1"].attrs["Position"], [0.020, 0.020, 0.028])
    assert third.attrs["Title"] == "A  small model" and third.attrs["nrx"] == 5


def read_vtk(reader, path):
    reader.SetFileName(str(path))
    reader.Update()
    return reader.GetOutput()


def test_a_forced_voltage_currents_views_and_snapshots(simulate, tmp_path):
    (tmp_path / "more.txt").write_text("#box: 0.010 0.010 0.010 0.014 0.013 0.012 clay\n")
    (tmp_path / "wave.txt").write_text("other ramp\n" + "".join(f"0 {n}\n" for n in range(300)))
    corners = [f"#rx: 0.02{x} 0.02{y} 0.025 r Ez\n" for x, y in ("00", "10", "01", "11")]
    simulate(
        BASE
        + "".join(corners)
        + """\
#include_file: more.txt
#excitation_file: wave.txt
#voltage_source: z 0.022 0.020 0.021 0 ramp
#rx: 0.022 0.020 0.021 gap Ez Iz
#rx: 0.022 0.020 0.023 above Ez Iz
#geometry_view: 0 0 0 0.044 0.040 0.042 0.001 0.001 0.001 cells n
#geometry_view: 0.010 0.010 0.010 0.012 0.011 0.011 0.001 0.001 0.001 edges f
#snapshot: 0.016 0.020 0.025 0.024 0.026 0.026 0.002 0.003 0.001 100 shot
"""
    )
    receivers = h5py.File(tmp_path / "model.out")["rxs"]
    np.testing.assert_allclose(-1e-3 * receivers["rx6/Ez"][1:200], np.arange(199) + 0.5, 1e-5)
    displacement = 8.8541878128e-12 * 1e-6 * np.diff(receivers["rx7/Ez"][:200]) / STEP
    np.testing.assert_allclose(
        receivers["rx7/Iz"][:199], displacement, atol=1e-3 * np.abs(displacement).max()
    )
    cells = read_vtk(vtkXMLImageDataReader(), tmp_path / "cells.vti").GetCellData()
    materials = vtk_to_numpy(cells.GetArray("Material")).reshape(42, 40, 44)
    assert (materials == 4).sum() == 24 and materials[11, 12, 13] == 4
    assert read_vtk(vtkXMLPolyDataReader(), tmp_path / "edges.vtp").GetNumberOfLines() == 20
    shot = read_vtk(vtkXMLImageDataReader(), tmp_path / "model_snaps/shot.vti")
    assert shot.GetDimensions() == (5, 3, 2)
    mean = np.mean([receivers[f"rx{i}/Ez"][99] for i in range(2, 6)])
    assert vtk_to_numpy(shot.GetCellData().GetArray("E-field"))[2, 2] == pytest.approx(mean, 1e-5)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (
            "#python:\nopen('ran', 'w')\n#end_python:",
            ":12: #python is not supported: embedded Python is never run",
        ),
        (
            "#fractal_box: 0 0 0 1 1 1",
            ":12: #fractal_box is not supported: save the ground as an array",
        ),
        ("#bax: 1", ":12: #bax is no command"),
        ("#include_file: model.in", "is given twice"),
        ("#box: 0 0 0 0.1 0.01 0.01 sand", ":12: #box has x = 0.1, outside the domain"),
        ("#box: 0 0 0 0,01 0.01 0.01 sand", ':12: #box has "0,01" where a number belongs'),
        ("#sphere: 0 0 0 0.01 snad", ':12: #sphere is of "snad", which no #material defines'),
        ("#src_steps: 0.02 0 0", ":11: #hertzian_dipole would be stepped out of the domain"),
    ],
)
def test_what_cannot_be_run_is_refused_by_name_and_line(simulate, tmp_path, line, message):
    assert message in simulate(BASE + DIPOLE + line, "-n", 3, status=2).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["model.in"]


def test_a_source_in_the_absorber_runs_with_a_warning(simulate):
    result = simulate(BASE + DIPOLE.replace("0.016", "0.005"))
    assert "model.in:11: #hertzian_dipole lies in the absorber" in result.stderr
