"""Ranks that mpirun starts give the results of one process, and fail as one."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from conftest import COMMAND, ROOT
from test_fdtd import SCENE, datasets
from test_gprmax import ANTENNA, BASE

# Ranks that outnumber the cores must yield while they wait.
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
MPIRUN += ["--mca", "mpi_yield_when_idle", "1", "--mca", "pml", "ob1", "--quiet"]


def start(ranks, *arguments):
    return subprocess.Popen(
        [*MPIRUN, "-n", str(ranks), *map(str, arguments)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=os.environ,
        text=True,
    )


def finish(job, status=0):
    try:
        out, errors = job.communicate(timeout=200)
    finally:
        job.terminate()
    assert job.returncode != 0 if status is None else job.returncode == status, out + errors
    return errors


def assert_alike(found, expected, summed=()):
    found, expected = datasets(found), datasets(expected)
    assert found.keys() == expected.keys()
    for name, numbers in expected.items():
        if any(part in name for part in summed):
            np.testing.assert_allclose(found[name], numbers, 0, 2e-5 * np.abs(numbers).max(), name)
        else:
            np.testing.assert_array_equal(found[name], numbers, name)


@pytest.mark.parametrize("ranks", [1, 2, 3, 4])
def test_transforms_through_mpi4py(device, ranks):
    more = ["--all"] if device.startswith("cuda") and ranks == 2 else []
    program = Path(__file__).with_name("ranks_program.py")
    finish(start(ranks, sys.executable, "-m", "mpi4py", program, device, *more))


MODELS = {
    "scene.toml": (SCENE, ["probes/", "energy"]),
    "patch.toml": (
        (ROOT / "examples/patch.toml").read_text() + "\n[run]\nsteps = 600\n",
        ["ports/", "energy", "far_fields/"],
    ),
    "model.in": (BASE + ANTENNA + "#transmission_line: z 0.022 0.020 0.021 73 pulse\n", ["tls/"]),
}


@pytest.mark.parametrize("name", MODELS)
def test_a_scene_gives_the_file_of_one_rank(command, device, name, tmp_path):
    text, summed = MODELS[name]
    (tmp_path / name).write_text(text)
    arguments = ["fdtd", tmp_path / name, "--device", device, "-o"]
    command(*arguments, tmp_path / "alone.h5")
    for ranks in (1, 2, 3, 4) if name == "scene.toml" else (2,):
        finish(start(ranks, COMMAND, *arguments, tmp_path / "shared.h5"))
        assert_alike(tmp_path / "shared.h5", tmp_path / "alone.h5", summed)


def test_a_network_gives_the_file_of_one_rank(command, device, tmp_path):
    (tmp_path / "net.toml").write_text(
        "[layout]\nrings = 1\nusers_per_sector = 1\n[carrier]\nsubcarriers = 36\n[slots]\ncount = 3"
    )
    arguments = ["channel", tmp_path / "net.toml", "--device", device, "-o"]
    command(*arguments, tmp_path / "alone.h5")
    for ranks in 2, 4:
        finish(start(ranks, COMMAND, *arguments, tmp_path / "shared.h5"))
        assert_alike(tmp_path / "shared.h5", tmp_path / "alone.h5")


def test_ranks_with_files_of_their_own_work_alone(command, tmp_path):
    for rank in 0, 1:
        (tmp_path / f"{rank}.toml").write_text(SCENE.replace("radius = 4", f"radius = {3 + rank}"))
    own = f"{tmp_path}/$OMPI_COMM_WORLD_RANK"
    finish(start(2, "sh", "-c", f"exec {COMMAND} fdtd {own}.toml -o {own}.h5"))
    command("fdtd", tmp_path / "1.toml", "-o", tmp_path / "alone.h5")
    assert_alike(tmp_path / "1.h5", tmp_path / "alone.h5")


@pytest.mark.parametrize(
    ("old", "new", "output", "status", "cause"),
    [
        ("radius", "radios", "out.h5", 2, "scene.toml:"),
        # Only the rank that holds the source can see this.
        (
            "[[source]]",
            '[[object]]\nshape = "box"\nmaterial = "pec"\ncenter = [-5, 1, 0]\nsize = [3, 3, 3]\n'
            "[[source]]",
            "out.h5",
            2,
            "metal",
        ),
        ("", "", "missing/out.h5", 1, "missing"),
    ],
)
def test_a_failure_ends_all_ranks_with_one_message(tmp_path, old, new, output, status, cause):
    (tmp_path / "scene.toml").write_text(SCENE.replace(old, new))
    job = start(3, COMMAND, "fdtd", tmp_path / "scene.toml", "-o", tmp_path / output)
    errors = finish(job, status)
    assert errors.count("error:") == 1
    assert cause in errors
    assert os.listdir(tmp_path) == ["scene.toml"]


def test_a_checkpoint_survives_a_killed_rank_and_resumes_on_fewer(command, tmp_path):
    scene = SCENE.replace("steps = 240", "steps = 30000").replace("0.1 ns", "20 ns")
    (tmp_path / "scene.toml").write_text(scene)
    arguments = ["fdtd", tmp_path / "scene.toml", "--device", "cpu", "-o"]
    command(*arguments, tmp_path / "alone.h5")
    job = start(3, COMMAND, *arguments, tmp_path / "shared.h5", "--checkpoint-every", 0)
    while not (tmp_path / "shared.h5.checkpoint").exists():
        assert job.poll() is None, job.communicate()
        time.sleep(0.01)
    ranks = subprocess.check_output(["pgrep", "-P", str(job.pid)]).split()
    os.kill(int(ranks[-1]), signal.SIGKILL)
    finish(job, None)
    assert not (tmp_path / "shared.h5").exists()
    assert "going on from" in finish(start(2, COMMAND, *arguments, tmp_path / "shared.h5"))
    assert_alike(tmp_path / "shared.h5", tmp_path / "alone.h5", ["probes/", "energy"])


def test_memory_falls_with_the_ranks(tmp_path):
    def megabytes(ranks, size):
        scene = SCENE[: SCENE.index("[[monitor]]")].replace("steps = 240", "steps = 4")
        (tmp_path / "scene.toml").write_text(scene.replace("[30, 28, 26]", str(size)))
        timed = ["/usr/bin/time", "-a", "-o", tmp_path / "peaks", "-f", "%M", COMMAND, "fdtd"]
        options = ["--device", "cpu", "-o", tmp_path / "out.h5"]
        (tmp_path / "peaks").write_text("")
        finish(start(ranks, *timed, tmp_path / "scene.toml", *options))
        return max(map(int, (tmp_path / "peaks").read_text().split())) / 1024

    whole, quarter = (megabytes(n, [240, 240, 300]) - megabytes(n, [30, 28, 26]) for n in (1, 4))
    assert quarter < 0.31 * whole
