"""The files that `undula fft` and `undula radar` read and write."""

import csv
import io
import json
import os
import subprocess

import numpy as np
import pytest
import scipy.io.wavfile
from conftest import COMMAND
from PIL import Image
from test_command import error, noise, saved
from test_radar import CHIRP, beats, plain_map

RANDOM = np.random.default_rng(3)


@pytest.fixture
def run(command, tmp_path):
    """Writes the files, runs the command, and gives out.npy or else the message."""

    def run(files, line, status=0, **options):
        for name, contents in files.items():
            (tmp_path / name).write_bytes(
                contents.encode() if isinstance(contents, str) else bytes(contents)
            )
        before = set(os.listdir(tmp_path))
        result = command(*line.split(), "-o", "out.npy", status=status, cwd=tmp_path, **options)
        if status == 0:
            return np.load(tmp_path / "out.npy")
        assert set(os.listdir(tmp_path)) == before
        return result.stderr

    return run


def meta(datatype, captures=(), annotations=(), **others):
    fields = {"core:datatype": datatype} | {f"core:{key}": value for key, value in others.items()}
    return json.dumps({"global": fields, "captures": captures, "annotations": annotations})


def wav(samples, rate=8000):
    file = io.BytesIO()
    scipy.io.wavfile.write(file, rate, samples)
    return file.getvalue()


@pytest.mark.parametrize("form", "rc")
@pytest.mark.parametrize(
    "stored",
    [f"{kind}_{order}" for kind in "f32 f64 i32 i16 u32 u16".split() for order in ("le", "be")]
    + ["i8", "u8"],
)
def test_every_sigmf_datatype_is_read(run, form, stored):
    kind, bits = stored[0], int(stored[1:].partition("_")[0])
    dtype = f"{'>' if stored.endswith('be') else '<'}{kind}{bits // 8}"
    half = 2 ** (bits - 1) if kind != "f" else 1
    numbers = (
        RANDOM.uniform(-half, half, (50, 3, 2 if form == "c" else 1)) + half * (kind == "u")
    ).astype(dtype)
    found = run(
        {"a.sigmf-meta": meta(form + stored, num_channels=3), "a.sigmf-data": numbers.tobytes()},
        "fft a.sigmf-meta",
    )
    samples = (numbers.astype(float) / half - (kind == "u")) @ [1, 1j][: numbers.shape[2]]
    assert error(found, np.fft.fft(samples.T)) < 2 * np.finfo(found.dtype).eps
    assert (found.dtype == np.complex128) == (stored[:3] in ("f64", "i32", "u32"))


def test_sigmf_headers_and_trailers_are_passed_over(run):
    x = noise(20).astype("F")
    captures = [
        {"core:sample_start": 100, "core:header_bytes": 3},
        {"core:sample_start": 107, "core:header_bytes": 5},
    ]
    files = {
        "a.sigmf-meta": "\ufeff"
        + meta("cf32_le", captures, dataset="b.dat", trailing_bytes=2, offset=100),
        "b.dat": b"abc" + x[:7].tobytes() + b"defgh" + x[7:].tobytes() + b"ij",
    }
    assert error(run(files, "fft a.sigmf-meta"), np.fft.fft(x)) < 1e-6


@pytest.mark.parametrize(
    ("name", "dtype", "middle"),
    [
        ("cf32", "f4", 0),
        ("ci16", "i2", 0),
        ("ci8", "i1", 0),
        ("cu8", "u1", 127.5),
        ("dca1000", "i2", 0),
    ],
)
def test_raw_samples_are_read_from_files_and_pipes(run, name, dtype, middle):
    iq = RANDOM.integers(0, 120, (64, 2)).astype(dtype)
    stored = (iq.reshape(32, 2, 2).swapaxes(1, 2) if name == "dca1000" else iq).tobytes()
    expected = np.fft.fft((iq - float(middle)) @ [1, 1j])
    assert error(run({f"a.{name}": stored}, f"fft a.{name}"), expected) < 1e-6
    assert error(run({}, f"fft - --format {name}", input=stored), expected) < 1e-6


@pytest.mark.parametrize(("dtype", "scale"), [("i2", 2**15), ("i4", 2**31), ("f4", 1)])
def test_wav_has_channels_or_i_and_q(run, dtype, scale):
    samples = RANDOM.uniform(-scale, scale, (90, 2)).astype(dtype)
    assert (
        error(run({"a.WAV": wav(samples)}, "fft a.WAV --real"), np.fft.rfft(samples.T / scale))
        < 1e-6
    )
    assert (
        error(
            run({}, "fft - --format wav --iq", input=wav(samples)),
            np.fft.fft(samples @ [1, 1j] / scale),
        )
        < 1e-6
    )


@pytest.mark.parametrize(
    ("shape", "dtype"), [((9, 14), "u1"), ((9, 14), "u2"), ((12, 7, 3), "u1"), ((5, 6, 4), "u1")]
)
def test_an_image_goes_to_its_spectrum_and_back(run, command, tmp_path, shape, dtype):
    pixels = RANDOM.integers(0, np.iinfo(dtype).max, shape, dtype)
    Image.fromarray(pixels).save(tmp_path / "a.png")
    assert error(run({}, "fft a.png --plot p.png"), np.fft.fft2(pixels, axes=(0, 1))) < 1e-6
    command("fft", "out.npy", "--inverse", "-o", "b.png", cwd=tmp_path)
    np.testing.assert_array_equal(Image.open(tmp_path / "b.png"), pixels)
    assert Image.open(tmp_path / "p.png").width > 500


VALUES = [1.5, -2.25, 0.05, 4, 3.125]


def rows(form, values=VALUES):
    return "".join(form.format(i=i, t=i * 1e-3, v=value) for i, value in enumerate(values))


@pytest.mark.parametrize(
    "text",
    [
        rows("{v}\n"),
        "\ufeffVoltage\r\n" + rows("{v}\r\n\r\n"),
        rows("{v}\r"),
        "Spannung\n" + rows("{v}\n").replace(".", ","),
        "Messung 7\n\nZeit [ms];U\n" + rows("{i};{v};\n").replace(".", ",") + ";;\n",
        "x-axis,1\nsecond,Volt\n" + rows("{t:+.4E},{v:+.4E}\n"),
        "X,CH1,Start,Increment,\nSequence,Volt,-6e-03,1e-03\n" + rows("{i},{v},\n"),
        "Record Length,5,,0,1.5,\nSource,CH1,,0.001,-2.25,\n"
        + ",,,0.002,0.05,\n,,,0.003,4,\n,,,0.004,3.125,\n",
        "Model,DPO\nInterval,1e-3\n\nTIME,CH1\n" + rows('"{t}","{v}"\n'),
        "v,time\n" + rows("{v},{t}\n"),
        "# t v\n" + rows("  {t:.3f}   {v}\n"),
        "Date\tLevel\n" + rows("2026-01-0{i}\t{v}\n"),
    ],
)
def test_columns_are_read_as_people_save_them(run, text):
    found = run({"a.csv": text}, "fft a.csv")
    assert found.shape == (5,)
    assert error(found, np.fft.fft(VALUES)) < 1e-15


def test_columns_may_be_channels_picked_or_complex(run):
    text = "time,I,Q\n" + rows("{t},{v},{i}\n")
    assert error(run({"a.csv": text}, "fft a.csv"), np.fft.fft(VALUES + 1j * np.arange(5))) < 1e-15
    assert error(run({}, "fft a.csv --columns q,2"), np.fft.fft([range(5), VALUES])) < 1e-15
    assert "sampled at 1 kHz, not at 2 kHz" in run({}, "fft a.csv --rate 2kHz", 2)


SAMPLES = bytes(8 * 100)
RADAR = "radar a.cf32 --samples 16"


@pytest.mark.parametrize(
    ("files", "line", "cause"),
    [
        ({"a.ci16": bytes(41)}, "fft a.ci16", "in the middle of a sample: 1 byte follows 10"),
        ({"a.ci16": bytes(44)}, "fft a.ci16 --channels 2", "in the middle of a sample"),
        ({"a.ci16": b""}, "fft a.ci16", "no samples"),
        ({"a.bin": bytes(8)}, "fft a.bin", "give --format"),
        ({"a.cf32": SAMPLES}, RADAR, "in the middle of a pulse: 0 pulses and 4 samples follow"),
        ({"a.cf32": SAMPLES[:768]}, RADAR + " --pulses 4", "in the middle of a frame: 2 pulses"),
        ({"a.cf32": SAMPLES}, "radar a.cf32", "give --samples"),
        ({"a.cf32": SAMPLES}, RADAR + " --plot a.cf32", "would replace a.cf32"),
        ({"a.cf32": SAMPLES, "r.toml": 'slope = "60 MHz"'}, RADAR + " --config r.toml", "r.toml:1"),
        ({"a.npy": saved(np.ones((4, 32)))}, "radar a.npy --samples 4", "has 32 samples, not 4"),
        (
            {
                "a.sigmf-data": SAMPLES,
                "a.sigmf-meta": meta(
                    "cf32_le", (), [{"core:sample_start": 90, "core:sample_count": 20}]
                ),
            },
            "fft a.sigmf-data",
            "disagrees with its size: it speaks of 110 samples, and there are 100",
        ),
        ({"a.sigmf-meta": meta("cf31")}, "fft a.sigmf-meta", "not one of SigMF's datatypes"),
        ({"a.sigmf-meta": meta("cu8", dataset="../x")}, "fft a.sigmf-meta", "in the same folder"),
        ({"a.sigmf-meta": "[" * 10**6}, "fft a.sigmf-meta", "nested"),
        ({"a.wav": wav(np.zeros(99, "i2"))[:-7]}, "fft a.wav", "header disagrees with its size"),
        ({"a.png": b"GIF89a" + bytes(99)}, "fft a.png", "Not a PNG"),
        ({"a.csv": "1\n2\nx\n3\n"}, "fft a.csv", 'line 3 has "x" in column 1'),
        ({"a.csv": "a,b\n1,\n2,3\n4,5\n"}, "fft a.csv", "line 2 has nothing in column 2"),
        ({"a.csv": "t,v\nNaN,1\n1,3\n2,5\n"}, "fft a.csv", 'line 2 has "NaN"'),
        ({"a.csv": "1\n#DIV/0!\n2\n3\n"}, "fft a.csv", 'line 2 has "#DIV/0!"'),
        ({"a.csv": "1,5;1.000,5\n2,5;2.000,5\n"}, "fft a.csv", 'line 1 has "1.000,5"'),
        ({"a.csv": "5,12\n3,7\n9,44\n"}, "fft a.csv", "two whole numbers or one with a decimal"),
        ({"a.csv": '"1,234"\n987\n"2,001"\n'}, "fft a.csv", "thousands or decimals"),
        (
            {"a.csv": "time,v\n" + "".join(f"{t},1\n" for t in (0, 1, 2, 3, 6, 7, 8, 9, 10, 11))},
            "fft a.csv",
            "line 6: the samples are not evenly spaced",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_file_is_reported_as_that(run, files, line, cause):
    assert cause in run(files, line, 2)


def test_a_pipe_that_ends_mid_pulse_leaves_no_output(run):
    line = "radar - --format cf32 --samples 16 --pulses 2"
    assert "in the middle of a pulse" in run({}, line, 2, input=SAMPLES)
    assert run({}, line + " --drop-incomplete", input=SAMPLES).shape == (3, 2, 16)


def test_frames_stream_in_order(run, command, device):
    x = noise(300_100, 2).astype("F")
    frames = np.pad(x, [(0, 900), (0, 0)]).reshape(-1, 1000, 2).swapaxes(1, 2)
    expected = np.fft.fft(frames * scipy.signal.get_window("hann", 1000))
    options = f"--channels 2 --frame 1000 --window hann --device {device}"
    assert error(run({"a.cf32": x}, f"fft a.cf32 {options} --plot p.png"), expected) < 1e-6
    assert error(run({}, f"fft - --format cf32 {options}", input=x.tobytes()), expected) < 1e-6
    piped = command(*f"fft - --format cf32 {options} -o -".split(), input=x.tobytes())
    assert error(np.load(io.BytesIO(piped.stdout)), expected) < 1e-6


@pytest.mark.parametrize(
    "line", ["fft --frame 4096", "radar --samples 256 --pulses 64 --channels 4"]
)
def test_a_file_ten_times_as_long_takes_the_same_memory(tmp_path, line):
    peaks = []
    for megabytes in 30, 300:
        with open(tmp_path / "a.ci16", "wb") as file:
            file.truncate(megabytes << 20)
        words = [
            *line.split(),
            tmp_path / "a.ci16",
            "-o",
            "/dev/null",
            "--device",
            "cpu",
            "--threads",
            "2",
        ]
        result = subprocess.run(
            ["/usr/bin/time", "-f", "%M", COMMAND, *words], capture_output=True, check=True
        )
        peaks.append(int(result.stderr.split()[-1]))
    assert peaks[1] < 1.1 * peaks[0]


def test_a_dca1000_recording_gives_targets_in_metres(run, tmp_path, device):
    targets = [(31.3, -6.1, -40), (44.4, 3.3, 22)]
    x = np.round(10 * np.stack([beats([target], transmitters=2) for target in targets * 6]))
    pairs = x.swapaxes(1, 2).reshape(-1, 2)
    config = """carrier = "77 GHz"\nslope = "30 MHz/us"
        sample_rate = "10 MHz"\nprf = "10 kHz"\ntransmitters = 2
        format = "dca1000"\nsamples = 256\npulses = 64\nchannels = 8\ncfar.pfa = 1e-10"""
    files = {"a.bin": np.hstack([pairs.real, pairs.imag]).astype("i2"), "r.toml": config}
    maps = run(
        files, f"radar a.bin --config r.toml --detections d.csv --plot p.png --device {device}"
    )
    assert error(maps, (abs(plain_map(x)) ** 2).sum(1)) < 1e-6
    found = list(csv.DictReader((tmp_path / "d.csv").open()))
    assert [int(row["frame"]) for row in found] == list(range(12))
    places = [
        [float(row[key]) for key in ("range_m", "velocity_m_s", "angle_deg")] for row in found
    ]
    assert (abs(np.subtract(places, targets * 6)) < [0.02, 0.05, 0.5]).all()


@pytest.mark.parametrize("order", "CF")
def test_arrays_of_pulses_may_have_any_order(run, order):
    x = noise(3, 2, 8, 200)
    files = {"a.npy": saved(np.asarray(x.swapaxes(1, 2), order=order)), "w.npy": saved(CHIRP)}
    maps = run(files, "radar a.npy --waveform w.npy --order frame,pulse,channel,sample")
    assert error(maps, (abs(plain_map(x, CHIRP)) ** 2).sum(1)) < 1e-14


def test_the_recorded_target_is_listed(command, reference_data):
    listed = command("radar", reference_data / "radar/fmcw_frame.npy").stdout.decode()
    assert "\n0,41,-8," in listed
