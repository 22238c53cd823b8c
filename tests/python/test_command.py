"""The command, against NumPy."""

import csv
import io
import os
import resource

import numpy as np
import pytest


def error(result, expected):
    return np.linalg.norm(result - expected) / np.linalg.norm(expected)


def noise(*shape):
    random = np.random.default_rng(1)
    return random.normal(size=shape) + 1j * random.normal(size=shape)


def saved(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


@pytest.fixture
def fft(command, tmp_path):
    def run(array, *options, device="cpu"):
        np.save(tmp_path / "in.npy", array)
        command(
            "fft", tmp_path / "in.npy", "-o", tmp_path / "out.npy", "--device", device, *options
        )
        return np.load(tmp_path / "out.npy")

    return run


def test_a_radar_frame_agrees_with_numpy(fft, device, reference_data):
    frame = np.load(reference_data / "radar/fmcw_frame.npy")
    result = fft(frame, "--axes", "0,1", device=device)
    assert result.dtype == np.complex64
    assert error(result, np.fft.fft2(frame.astype(complex))) < 1.2 * 2**-24 * 14**0.5


@pytest.mark.parametrize("order", "CF")
def test_either_memory_order_agrees_with_numpy(fft, device, order):
    array = np.asarray(noise(6, 5, 17), order=order)
    assert (
        error(fft(array, "--axes", "0,-1", device=device), np.fft.fftn(array, axes=(0, 2))) < 1e-15
    )


@pytest.mark.parametrize("norm", ["backward", "ortho", "forward"])
def test_the_last_axis_is_the_default_and_norms_are_numpys(fft, norm):
    array = noise(3, 20)
    assert error(fft(array, "--norm", norm), np.fft.fft(array, norm=norm)) < 1e-15
    assert error(fft(array, "--norm", norm, "--inverse"), np.fft.ifft(array, norm=norm)) < 1e-15


@pytest.mark.parametrize("kind", "? i1 u1 <i2 >u2 >i4 u4 i8 >u8 f2 >f2 f4 >f4 >f8 >c8 >c16".split())
def test_numbers_of_any_type_are_read(fft, kind):
    array = np.arange(40000) % 97 - (0 if "u" in kind else 40)
    array = (array * (1e-5 if "f" in kind else 1 + 2j if "c" in kind else 1)).astype(kind)
    result = fft(array)
    assert result.dtype == np.fft.fft(array).dtype
    assert error(result, np.fft.fft(array.astype(complex))) < 3 * np.finfo(result.dtype).eps


@pytest.mark.parametrize("order", "CF")
def test_real_transforms_and_sizes_are_numpys(fft, order):
    signal = np.asarray(noise(6, 10).real, order=order)
    half = fft(signal, "--real", "--axes", "1,0", "--size", "7,12")
    assert error(half, np.fft.rfftn(signal, (7, 12), (1, 0))) < 1e-15
    assert error(fft(half, "--real", "--inverse"), np.fft.irfft(half)) < 1e-15


def test_pipes_work(command):
    array = noise(12)
    result = command(
        "fft", "/dev/stdin", "-o", "/dev/stdout", "--device", "cpu", input=saved(array)
    )
    assert error(np.load(io.BytesIO(result.stdout)), np.fft.fft(array)) < 1e-15


GOOD = saved(noise(64, 64))


def limit(which, amount):
    return {"preexec_fn": lambda: resource.setrlimit(which, (amount, amount))}


@pytest.mark.parametrize(
    ("contents", "options", "settings", "status", "cause"),
    [
        (GOOD[:-1], [], {}, 2, "truncated"),
        (GOOD[:40], [], {}, 2, "truncated"),
        (
            GOOD.replace(b"(64, 64), }" + b" " * 12, b"(64, 64000000000000), }"),
            [],
            {},
            2,
            "truncated",
        ),
        (GOOD + GOOD, [], {}, 2, "more bytes follow"),
        (GOOD.replace(b"shape", b"shope"), [], {}, 2, "damaged"),
        (b"", [], {}, 2, "empty"),
        (b"1,2,3\n4,5,6\n", [], {}, 2, "not a .npy file"),
        (b"PK\x03\x04" + bytes(30), [], {}, 2, ".npz"),
        (saved(np.array(["a", "b"])), [], {}, 2, "not numbers"),
        (saved(np.zeros(3, "f4,f4")), [], {}, 2, "named fields"),
        (saved(np.zeros(3, np.longdouble)), [], {}, 2, "long doubles"),
        (saved(np.zeros((3, 0))), [], {}, 2, "the array is empty"),
        (saved(np.float32(1)), [], {}, 2, "out of range"),
        (GOOD, ["--axes", "2"], {}, 2, "axis 2 is out of range"),
        (GOOD, ["--axes", "x"], {}, 2, "--axes"),
        (GOOD, ["--real"], {}, 2, "needs real ones"),
        (GOOD, ["--size", "0"], {}, 2, "positive lengths"),
        (GOOD, ["--size", "4,4"], {}, 2, "2 lengths for 1 axes"),
        (GOOD, ["--norm", "unit"], {}, 2, "--norm"),
        (GOOD, ["--device", "tpu"], {}, 2, "unknown device"),
        (GOOD, ["--device", "cuda:99"], {}, 1, "cuda:99 cannot be used"),
        (GOOD, ["--device", "cpu"], limit(resource.RLIMIT_FSIZE, 1000), 1, "cannot write"),
        (saved(np.zeros(2**26, "i1")), [], limit(resource.RLIMIT_AS, 2**28), 1, "out of memory"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_failure_is_one_message_and_spoils_nothing(
    command, tmp_path, contents, options, settings, status, cause
):
    (tmp_path / "in.npy").write_bytes(contents)
    (tmp_path / "out.npy").write_bytes(b"earlier")
    result = command(
        "fft", "in.npy", "-o", "out.npy", *options, status=status, cwd=tmp_path, **settings
    )
    assert result.stderr.startswith("error: ")
    assert result.stderr.count("\n") == 1
    assert cause in result.stderr
    assert sorted(os.listdir(tmp_path)) == ["in.npy", "out.npy"]
    assert (tmp_path / "out.npy").read_bytes() == b"earlier"


def test_an_output_keeps_its_permissions_and_its_link(fft, tmp_path):
    (tmp_path / "real.npy").touch(0o600)
    (tmp_path / "out.npy").symlink_to("real.npy")
    assert fft(np.ones(2)).tolist() == [2, 0]
    assert (tmp_path / "out.npy").is_symlink()
    assert (tmp_path / "real.npy").stat().st_mode & 0o777 == 0o600


def test_plan_shows_the_tree_and_the_source(command, device):
    text = command("plan", "1009", "--batch", "64", "--source", "--device", device).stdout.decode()
    assert "Rader" in text or "Bluestein" in text
    assert ("hn::MulAdd" if device == "cpu" else "void") in text


CASES = "class,kind,precision,shape,batch\n=a,c2c,f32,64,3\nb,c2c,f64,4x6,\n"


@pytest.mark.parametrize(
    "text",
    [
        CASES,
        "\ufeff" + CASES.replace("\n", "\r\n"),
        'Cases\n\nClass; Kind; Precision; Shape; Batch\n"=a";C2C;F32;64;3\n;;;;\nb;c2c;f64;4 X 6',
    ],
)
def test_bench_writes_a_row_for_each_case(command, tmp_path, text):
    (tmp_path / "cases.csv").write_text(text, encoding="utf-8")
    output = command("bench", tmp_path / "cases.csv", "--device", "cpu").stdout.decode()
    rows = list(csv.DictReader(io.StringIO(output)))
    assert [(row["class"], row["shape"], row["batch"]) for row in rows] == [
        ("'=a", "64", "3"),
        ("b", "4x6", "1"),
    ]
    for row in rows:
        ratio = float(row["undula_ms"]) / float(row["floor_ms"])
        assert float(row["over_floor"]) == pytest.approx(ratio, rel=0.01)


def test_bench_and_tune_take_every_kind(command, tmp_path):
    kinds = ["r2c", "c2r", "conv"]
    text = "kind,precision,shape,batch\n" + "".join(f"{kind},f32,6x10,3\n" for kind in kinds)
    (tmp_path / "cases.csv").write_text(text)
    output = command("bench", tmp_path / "cases.csv", "--device", "cpu").stdout.decode()
    assert [row["kind"] for row in csv.DictReader(io.StringIO(output))] == kinds
    tuned = command("tune", tmp_path / "cases.csv", "--device", "cpu", "--seconds", "0")
    assert b"prepared 3 plans" in tuned.stdout


def test_the_instruction_set_can_be_chosen(command, monkeypatch):
    monkeypatch.setenv("UNDULA_INSTRUCTION_SET", "MMX")
    refusal = command("plan", "64", "--device", "cpu", status=1).stderr
    plainest = refusal.split("this CPU runs ")[1].split(", ")[-1].strip()
    monkeypatch.setenv("UNDULA_INSTRUCTION_SET", plainest.lower())
    assert plainest in command("devices", "--device", "cpu").stdout.decode()


def test_a_bad_case_is_named_by_its_line(command, tmp_path):
    (tmp_path / "cases.csv").write_text(CASES.replace("4x6", "4*6"))
    assert 'cases.csv:3: shape "4*6"' in command("bench", tmp_path / "cases.csv", status=2).stderr


def test_tune_saves_a_model_and_plans_and_their_damage_is_harmless(
    command, fft, tmp_path, monkeypatch
):
    cache = tmp_path / "cache"
    monkeypatch.setenv("UNDULA_CACHE_DIR", str(cache))
    (tmp_path / "cases.csv").write_text(CASES)
    command(
        "tune", tmp_path / "cases.csv", "--device", "cpu", "--seconds", "0.1", "--effort", "measure"
    )
    assert len(list(cache.glob("plans/*"))) == 8
    assert any(b"butterfly row" in entry.read_bytes() for entry in cache.glob("models/*"))
    for entry in cache.glob("*/*"):
        entry.write_bytes(entry.read_bytes()[:-9] + b"999999999")
    array = noise(3, 64).astype(np.complex64)
    assert error(fft(array), np.fft.fft(array)) < 1e-6
