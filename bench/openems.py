"""Times `undula fdtd` beside openEMS on the same cores, and compares their S-parameters.

    /usr/bin/python3 bench/openems.py build/release/undula [THREADS]

It needs Debian's python3-openems and python3-h5py.
"""

import contextlib
import os
import re
import subprocess
import sys
import tempfile
import time
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from CSXCAD import ContinuousStructure
from numpy.typing import NDArray
from openEMS import openEMS

# openEMS 0.0.35 still uses these names.
vars(np).update(float=float, int=int, complex=complex)

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
SIDE = 160
STEPS = 2040
CUBE = """
unit = "mm"
mesh = {{ size = {side}, cell = 1 }}
boundaries.all = "{wall}"
run.steps = {steps}
materials.glass.permittivity = 4
object = [{{ shape = "sphere", material = "glass", center = 0, radius = 40 }}]
source = [{{ type = "dipole", at = [-50, 0, 0.5], direction = "z", waveform.frequency = "10 GHz" }}]
"""


class Race:
    def __init__(self, command: str, threads: int, folder: Path) -> None:
        self.command = os.path.abspath(command)
        self.threads = threads
        self.folder = folder

    def undula(self, scene: Path) -> tuple[str, float]:
        """What it prints, and its seconds."""
        arguments = ["fdtd", scene, "-o", self.folder / "out.h5", "--device", "cpu"]
        start = time.perf_counter()
        text = subprocess.check_output([self.command, *arguments, f"--threads={self.threads}"])
        return text.decode(), time.perf_counter() - start

    @contextlib.contextmanager
    def logged(self) -> Iterator[None]:
        sys.stdout.flush()
        saved = [os.dup(1), os.dup(2)]
        with open(self.folder / "log", "w") as log:
            os.dup2(log.fileno(), 1)
            os.dup2(log.fileno(), 2)
            try:
                yield
            finally:
                for number, stream in enumerate(saved, 1):
                    os.dup2(stream, number)

    def peer(self, solver: Any) -> tuple[str, float]:
        start = time.perf_counter()
        with self.logged(), contextlib.chdir(self.folder):
            solver.Run(str(self.folder / "peer"), cleanup=True, numThreads=self.threads)
        return (self.folder / "log").read_text(), time.perf_counter() - start

    def cube(self, wall: str, peers_wall: str) -> None:
        scene = self.folder / "cube.toml"
        scene.write_text(CUBE.format(side=SIDE, wall=wall, steps=STEPS))
        number, prefix = re.findall(r"at ([\d.]+) (.)cell-steps", self.undula(scene)[0])[0]
        ours = float(number) * {"M": 1, "G": 1e3}[prefix]
        solver = openEMS(NrTS=STEPS, EndCriteria=1e-30)
        solver.SetGaussExcite(10e9, 5e9)
        solver.SetBoundaryCond([peers_wall] * 6)
        structure = with_mesh(solver, [np.arange(SIDE + 1.0) - SIDE / 2] * 3)
        structure.AddMaterial("glass", epsilon=4).AddSphere([0, 0, 0], 40)
        structure.AddExcitation("dipole", 0, [0, 0, 1]).AddBox([-50, 0, 0], [-50, 0, 1])
        theirs = float(re.findall(r"^Speed: ([\d.]+) MCells/s", self.peer(solver)[0], re.M)[-1])
        print(f"{wall}: {ours:.0f} Mcell-steps/s, openEMS {theirs:.0f}: {ours / theirs:.1f} times")

    def microstrip(self, name: str) -> None:
        path = EXAMPLES / f"{name}.toml"
        seconds = self.undula(path)[1]
        with h5py.File(self.folder / "out.h5") as results:
            lines = [1e3 * results["mesh"][axis][:] for axis in "xyz"]
            frequencies = results["ports/frequency"][:]
            ours = np.abs(results["ports/s"][:, :, 0])
            first = results["runs/port1"] if "runs" in results else results
            steps = round(first["energy/time"][-1] / results["mesh/time_step"][()])
        scene = tomllib.loads(path.read_text())
        # Its own test of the energy comes only every few seconds, and a charge can keep it waiting.
        solver = openEMS(NrTS=steps, EndCriteria=1e-30)
        solver.SetGaussExcite(10.5e9, 9.5e9)
        solver.SetBoundaryCond(["PML_10"] * 4 + ["PEC", "PML_10"])
        structure = with_mesh(solver, lines)

        # openEMS wants the very same numbers for a sheet and for its mesh line.
        def snapped(point: list[float]) -> list[float]:
            clipped = np.clip(point, -1e3, 1e3)
            return [own[np.abs(own - x).argmin()] for own, x in zip(lines, clipped, strict=True)]

        metal = structure.AddMetal("metal")
        substrate = structure.AddMaterial("substrate", epsilon=2.2)
        for box in scene["object"]:
            is_metal = box["material"] == "pec"
            (metal if is_metal else substrate).AddBox(
                snapped(box["from"]), snapped(box["to"]), priority=int(is_metal)
            )
        ports = []
        for number, port in enumerate(scene["port"]):
            start, stop = snapped(port["from"]), snapped(port["to"])
            start[2], stop[2] = stop[2], start[2]
            if port["axis"].startswith("-"):
                start[1], stop[1] = stop[1], start[1]
            length = abs(stop[1] - start[1])
            shifts = {"FeedShift": 0.5 * length, "MeasPlaneShift": 0.9 * length}
            ports.append(
                solver.AddMSLPort(
                    number + 1,
                    metal,
                    start,
                    stop,
                    "y",
                    "z",
                    excite=-1 if number == 0 else 0,
                    priority=1,
                    **shifts,
                )
            )
        log, peers_seconds = self.peer(solver)
        for port in ports:
            port.CalcPort(str(self.folder / "peer"), frequencies, ref_impedance=50)
        theirs = np.abs([port.uf_ref / ports[0].uf_inc for port in ports]).T
        print(f"{name}: {seconds:.1f} s for {len(ports)} run(s) of {steps} steps")
        print(f"  openEMS takes {peers_seconds:.1f} s for one")
        print(f"  |S| differs by up to {np.abs(ours - theirs).max():.3f}")
        for label, s in ("Undula", ours), ("openEMS", theirs):
            print(f"  {label}: {features(frequencies, s[:, -1], len(ports) > 1)}")


def with_mesh(solver: Any, lines: list[NDArray[np.float64]]) -> Any:
    structure = ContinuousStructure()
    solver.SetCSX(structure)
    structure.GetGrid().SetDeltaUnit(1e-3)
    for axis, own in zip("xyz", lines, strict=True):
        structure.GetGrid().SetLines(axis, own)
    return structure


def features(frequencies: NDArray[np.float64], s: NDArray[np.float64], is_filter: bool) -> str:
    """The dips from 6.5 to 9 GHz, each by a parabola through its square, and a filter's edge."""
    ghz = frequencies / 1e9
    found = []
    for i in np.flatnonzero((ghz > 6.5) & (ghz < 9) & (s < 0.5)):
        if s[i - 1] > s[i] < s[i + 1]:
            a, b, _ = np.polyfit(ghz[i - 1 : i + 2], s[i - 1 : i + 2] ** 2, 2)
            found.append(f"dip at {-b / (2 * a):.3f} GHz")
    if is_filter:
        i = int(np.argmax(s**2 < 0.5))
        found.append(f"3 dB down at {np.interp(0.5, s[[i, i - 1]] ** 2, ghz[[i, i - 1]]):.3f} GHz")
    return ", ".join(found)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        cores = int(sys.argv[2]) if len(sys.argv) > 2 else len(os.sched_getaffinity(0))
        race = Race(sys.argv[1], cores, Path(scratch))
        race.microstrip("patch")
        race.microstrip("lowpass")
        race.cube("pec", "PEC")
        race.cube("absorber", "PML_10")
