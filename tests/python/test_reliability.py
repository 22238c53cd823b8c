"""Limits, full disks, and a cache in trouble, through the command."""

import json
import os
import resource
import struct
import subprocess
import time
import zlib

import numpy as np
import pytest
from conftest import COMMAND, ROOT
from test_fdtd import SCENE, assert_same, datasets
from test_gprmax import BASE, DIPOLE

NETWORK = "[layout]\nrings = 0\nusers_per_sector = 2\n\n[carrier]\nsubcarriers = 600\n"
RADAR = (ROOT / "examples/radar.toml").read_text()


def npy(shape):
    header = f"{{'descr': '<c8', 'fortran_order': False, 'shape': {shape}}}\n".encode()
    return b"\x93NUMPY\2\0" + struct.pack("<I", len(header)) + header + bytes(64)


def png(side):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT" + zlib.compress(bytes(99)))


def sigmf(**fields):
    return json.dumps({"global": {f"core:{key}": value for key, value in fields.items()}})


def scene(old, new):
    assert old in SCENE
    return "fdtd", "in.toml", SCENE.replace(old, new)


STL_OBJECT = '[[object]]\nshape = "stl"\nmaterial = "pec"\nfile = "many.stl"\n[[source]]'
MANY = "frequencies = { from = 8e9, to = 12e9, count = 1e6 }"
PAST_LIMITS = {
    "array size": ("fft", "in.npy", npy((2**20, 2**20)), "truncated"),
    "array overflow": ("fft", "in.npy", npy((2**40, 2**40)), "64 bits"),
    "array rank": ("fft", "in.npy", npy((1,) * 65), "64"),
    "array header": ("fft", "in.npy", b"\x93NUMPY\2\0\xff\xff\xff\xff{", "header"),
    "padded size": ("fft --size 99999999999", "in.npy", npy((8,)), "limit"),
    "padded overflow": ("fft --axes 0,1,2 --size 2e9,2e9,2e9", "in.npy", npy((2, 2, 2)), "size"),
    "frame": ("fft --frame 99999999999", "in.cf32", bytes(64), "frame"),
    "raw channels": ("fft --channels 4611686018427387904", "in.cf32", bytes(64), "channels"),
    "image": ("fft", "in.png", png(900_000), "pixels"),
    "image cut short": ("fft", "in.png", png(16_000), "in.png"),
    "channels": ("fft", "in.sigmf-meta", sigmf(datatype="cf32_le", num_channels=2**62), "chan"),
    "JSON depth": ("fft", "in.sigmf-meta", '{"global":' + "[" * 10**6 + "]" * 10**6 + "}", "in."),
    "CSV line": ("fft", "in.csv", "1," * 10**7, "in.csv"),
    "cases": ("bench", "in.csv", "shape,precision\n4000000000x4000000000,f32", "in.csv:2"),
    "radar frame": (
        "radar in.sigmf-data --config",
        "in.toml",
        RADAR.replace("= 128", "= 2000000000"),
        "in.",
    ),
    "list depth": ("fdtd", "in.toml", "a = " + "[" * 10**5, "depth"),
    "key depth": ("fdtd", "in.toml", "a." * 10**5 + "a = 1", "levels"),
    "axis": (*scene('"1 mm"', '"1 pm"'), "limit"),
    "mesh": (*scene('"1 mm"', '"10 nm"'), "needs"),
    "automatic mesh": (*scene('cell = "1 mm"', "frequency = 1e20"), "cells along x"),
    "series": (*scene("count = 3", "count = 1e12"), "count"),
    "spectra": (*scene("[20, 0, 16]\nfrequencies = {", "[inf, inf, inf]\n" + MANY + "#"), "needs"),
    "frames": (*scene("steps = 240", "steps = 1e11"), "frames"),
    "duration": (*scene("steps = 240", "duration = 1e30"), "steps"),
    "triangles": (*scene("[[source]]", STL_OBJECT), "many.stl"),
    "domain": ("fdtd", "in.in", BASE.replace("0.044 0.040 0.042", "99 99 99") + DIPOLE, "in.in"),
    "includes": ("fdtd", "in.in", "#include_file: in.in\n" * 3, "include"),
    "traces": ("fdtd -n 2000000000", "in.in", BASE + DIPOLE, "-n"),
    "users": ("channel", "in.toml", NETWORK.replace("= 2", "= 1e9"), "users_per_sector"),
    "links": ("channel", "in.toml", "[layout]\nusers_per_sector = 10000", "links"),
    "subcarriers": ("channel", "in.toml", NETWORK.replace("600", "1e10"), "subcarriers"),
    "antennas": ("channel", "in.toml", NETWORK + "[sector]\nrows = 1e6", "rows"),
}


@pytest.mark.parametrize("name", PAST_LIMITS)
def test_what_is_past_a_limit_is_refused_in_a_gibibyte(command, name, tmp_path):
    words, file, content, cause = PAST_LIMITS[name]
    (tmp_path / file).write_bytes(content if isinstance(content, bytes) else content.encode())
    (tmp_path / "in.sigmf-data").write_bytes(bytes(64))
    (tmp_path / "many.stl").write_bytes(bytes(80) + b"\xff" * 54)
    errors = command(
        *words.split(),
        file,
        *("-o", "out", "--device", "cpu", "--threads", 2),
        status=2,
        cwd=tmp_path,
        timeout=20,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30)),
    ).stderr
    assert cause in errors
    assert len(errors) < 400
    assert not (tmp_path / "out").exists()


SAVED = {
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "blank lines": lambda text: "\n \n" + text.replace("\n", " \t\n\n"),
    "no last newline": str.rstrip,
    "other case": lambda text: text.replace("ricker", "Ricker").replace("UMa", "uma"),
}


@pytest.mark.parametrize(
    ("word", "file", "text"),
    [
        ("fdtd", "in.toml", SCENE),
        ("fdtd", "in.in", BASE.replace("0.9e-9", "60") + DIPOLE),
        ("channel", "in.toml", NETWORK.replace("rings", 'environment = "UMa"\nrings')),
    ],
    ids=["scene", "gprMax", "scenario"],
)
def test_files_as_people_save_them_give_the_same_result(command, tmp_path, word, file, text):
    def result(text):
        (tmp_path / file).write_bytes(text.encode())
        command(word, file, "-o", "out.h5", "--device", "cpu", cwd=tmp_path)
        return datasets(tmp_path / "out.h5")

    clean = result(text)
    for change in SAVED.values():
        assert_same(result(change(text)), clean)
    (tmp_path / file).write_bytes(text.encode("utf-16"))
    assert "UTF-8" in command(word, file, "-o", "out.h5", cwd=tmp_path, status=2).stderr


def small_files(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@pytest.mark.parametrize(
    "words",
    [
        "channel in.toml -o out.h5",
        "fdtd in.in -o out.out --no-checkpoint",
        "fft in.cf32 --frame 64 -o out.npy",
        "fft in.cf32 --plot out.png",
        "radar in.cf32 --samples 64 --pulses 64 -o out.npy",
        "radar in.cf32 --samples 64 --pulses 64 --pfa 0.1 --detections out.csv",
    ],
)
def test_a_full_disk_spoils_no_earlier_output(command, tmp_path, words):
    (tmp_path / "in.toml").write_text(NETWORK)
    (tmp_path / "in.in").write_text(BASE + DIPOLE)
    np.random.default_rng(0).normal(size=2**16).astype("f4").tofile(tmp_path / "in.cf32")
    arguments = [*words.split(), "--device", "cpu"]
    command(*arguments, cwd=tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    errors = command(*arguments, cwd=tmp_path, status=1, preexec_fn=small_files(3000)).stderr
    assert "cannot write out." in errors
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.fixture
def transform(tmp_path):
    """The arguments of a transform that saves its plan, and a check of its output."""
    signal = np.random.default_rng(0).normal(size=(4, 360))
    np.save(tmp_path / "in.npy", signal)

    def check(output):
        found = np.frombuffer(output, complex).reshape(signal.shape)
        np.testing.assert_allclose(found, np.fft.fft(signal), 0, 1e-12)

    return ["fft", tmp_path / "in.npy", "--raw", "-o", "-", "--effort"], check


def test_sixteen_processes_share_a_cache_while_some_are_killed(transform, tmp_path):
    arguments, check = transform
    environment = os.environ | {"UNDULA_CACHE_DIR": str(tmp_path / "cache")}
    line = [COMMAND, *arguments, "measure", "--device", "cpu"]
    jobs = [subprocess.Popen(line, env=environment, stdout=subprocess.PIPE) for _ in range(16)]
    for job in jobs[::2]:
        time.sleep(0.02)
        job.kill()
        job.communicate()
    for job in jobs[1::2]:
        check(job.communicate()[0])
    assert list((tmp_path / "cache/plans").glob("*.undula"))
    check(subprocess.check_output(line, env=environment))


@pytest.mark.parametrize("trouble", ["full", "read-only"])
def test_a_cache_that_cannot_be_written_is_done_without(
    command, transform, tmp_path, monkeypatch, trouble
):
    arguments, check = transform
    monkeypatch.setenv("UNDULA_CACHE_DIR", str(tmp_path if trouble == "full" else "/proc/undula"))
    check(command(*arguments, "measure", "--device", "cpu", preexec_fn=small_files(50)).stdout)
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["in.npy"]


def test_no_text_of_a_scene_reaches_a_kernel(command, device, tmp_path, monkeypatch):
    if device == "cpu":
        pytest.skip("the CPU compiles nothing at run time")
    monkeypatch.setenv("UNDULA_CACHE_DIR", str(tmp_path / "cache"))
    text = SCENE.replace("gold", "zebra").replace("tip", "zebra").replace("plane", "zebra")
    (tmp_path / "zebra.toml").write_text(text)
    command("fdtd", "zebra.toml", "-o", "zebra.h5", "--device", device, cwd=tmp_path)
    # Each entry holds its kernel's whole source.
    entries = [path.read_bytes() for path in (tmp_path / "cache").rglob("*.undula")]
    assert any(b"void " in entry for entry in entries)
    assert not any(b"zebra" in entry for entry in entries)
