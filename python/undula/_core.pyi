import enum
from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from typing import Any

import numpy as np
import numpy.typing as npt

from ._results import Dataset

__version__: str

class DeviceInfo:
    id: str
    name: str
    driver: str
    is_gpu: bool
    has_float64: bool
    units: int
    memory_bytes: int

def devices() -> list[DeviceInfo]: ...
def preferred_device() -> str: ...
def prefer_huge_pages(array: object, /) -> None: ...
def relation(a: object, b: object) -> str: ...
def wait(device: str, /) -> None: ...

Precision = enum.Enum("Precision", "float32 float64")
Element = enum.Enum("Element", "native float16 bfloat16 int16 int8 uint8")
Kind = enum.Enum(
    "Kind",
    "complex real_to_complex complex_to_real dct1 dct2 dct3 dct4 dst1 dst2 dst3 dst4 "
    "hartley real_to_halfcomplex halfcomplex_to_real",
)
Direction = enum.Enum("Direction", "forward inverse")
Norm = enum.Enum("Norm", "backward ortho forward none")
Result = enum.Enum("Result", "values magnitude power")
Effort = enum.Enum("Effort", "estimate measure exhaustive")

class Multiplier:
    def __init__(self, is_complex: bool, strides: Sequence[int], /) -> None: ...

class Layout:
    def __init__(
        self,
        strides: Sequence[int],
        shape: Sequence[int],
        element: Element,
        imaginary_offset: int | None,
        multiplier: Multiplier | None,
        is_real: bool,
    ) -> None: ...

class Transform:
    def __init__(
        self,
        shape: Sequence[int],
        axes: Sequence[int],
        precision: Precision,
        direction: Direction,
        norm: Norm,
        in_place: bool,
        kind: Kind,
        input: Layout,
        output: Layout,
        result: Result,
        orthogonal: bool,
        spectrum: Multiplier | None,
    ) -> None: ...

class Plan:
    def __init__(
        self, transform: Transform, device: str, effort: Effort, threads: int, /
    ) -> None: ...
    def execute(
        self,
        x: object,
        out: object,
        stream: int,
        window: object = None,
        weight: object = None,
        spectrum: object = None,
    ) -> bool: ...
    def describe(self) -> str: ...
    def source(self) -> str: ...
    def workspace_bytes(self) -> int: ...

class RaggedPlan:
    def __init__(
        self,
        offsets: npt.NDArray[np.int64],
        precision: Precision,
        direction: Direction,
        norm: Norm,
        device: str,
        threads: int,
        /,
    ) -> None: ...
    def execute(self, x: object, out: object, stream: int) -> bool: ...
    def describe(self) -> str: ...

class Scene: ...

class Outline:
    cells: list[int]
    smallest_cell: list[float]
    largest_cell: list[float]
    time_step: float
    steps: int
    runs: int
    least_bytes: int
    best_bytes: int
    frequency: float
    cells_per_wavelength: float
    warnings: list[str]

class Progress:
    step: int
    steps: int
    run: int
    runs: int
    cell_steps_per_second: float
    seconds_left: float
    decay: float

class Report:
    outline: Outline
    is_complete: bool
    schedule: str
    building_seconds: float
    stepping_seconds: float
    cell_steps: float

class RunOptions:
    def __init__(
        self,
        threads: int,
        steps_per_pass: int,
        measure: bool,
        memory_bytes: int,
        checkpoint: str,
        checkpoint_seconds: float,
        /,
    ) -> None: ...

def parse_scene(text: str, folder: PathLike[str], arrays: Mapping[str, object], /) -> Scene: ...
def read_scene(path: str | PathLike[str], /) -> Scene: ...
def outline(scene: Scene, pictures: str, /) -> Outline: ...
def run_scene(
    scene: Scene,
    device: str,
    options: RunOptions,
    progress: Callable[[Progress], bool | None] | None,
    take: Callable[..., None] | None,
    output: str,
    pictures: str,
) -> Report: ...

class ResponsePlan:
    @staticmethod
    def dense(
        frequencies: object,
        shape: Sequence[int],
        gain_strides: Sequence[int],
        delay_strides: Sequence[int],
        precisions: Sequence[Precision],
        sample_rate: float,
        first_tap: int,
        normalized_axes: Sequence[int],
        adjoint: bool,
        device: str,
        threads: int,
        checks_delays: bool,
        /,
    ) -> ResponsePlan: ...
    @staticmethod
    def ragged(
        frequencies: object,
        path_offsets: object,
        antenna_pairs: object,
        allocations: object,
        precisions: Sequence[Precision],
        device: str,
        threads: int,
        checks_delays: bool,
        /,
    ) -> ResponsePlan: ...
    def execute(self, gains: object, delays: object, out: object, stream: int) -> bool: ...
    def describe(self) -> str: ...

def ragged_layout(
    frequencies: object, path_offsets: object, antenna_pairs: object, allocations: object, /
) -> tuple[int, npt.NDArray[np.int64]]: ...

class Schedule:
    def __init__(
        self,
        layers: int,
        precoders: object,
        subband_size: int,
        allocation: object,
        own: object,
        beta: object,
        /,
    ) -> None: ...

class SinrPlan:
    def __init__(
        self,
        frequencies: object,
        shape: Sequence[int],
        serving: object,
        noise: object,
        shares_delays: bool,
        precisions: Sequence[Precision],
        device: str,
        threads: int,
        /,
    ) -> None: ...
    def execute(
        self,
        gains: object,
        delays: object,
        schedule: Schedule,
        sinr: object,
        effective: object,
        stream: int,
    ) -> None: ...

class Polarization(enum.Enum):
    vertical = ...
    horizontal = ...
    dual = ...
    cross = ...

class AntennaArray:
    def __init__(
        self,
        rows: int,
        columns: int,
        polarization: Polarization,
        is_directional: bool,
        /,
        *spacings_and_angles: float,
    ) -> None: ...

class Draw:
    def __init__(self, links: int, seed: int, first_link: int, precision: Precision, /) -> None: ...

class Fading:
    @staticmethod
    def tapped(
        profile: str,
        delay_spread: float,
        doppler: float,
        antennas: Sequence[int],
        level: str,
        receive: object,
        transmit: object,
        draw: Draw,
        device: str,
        threads: int,
        /,
    ) -> Fading: ...
    @staticmethod
    def clustered(
        profile: str,
        delay_spread: float,
        carrier: float,
        station: AntennaArray,
        terminal: AntennaArray,
        velocity: Sequence[float],
        is_uplink: bool,
        draw: Draw,
        device: str,
        threads: int,
        /,
    ) -> Fading: ...
    def shape(self) -> list[int]: ...
    def delays(self) -> list[float]: ...
    def generate(self, times: object, out: object, stream: int) -> None: ...

class Scenario: ...

class Network:
    slot: int
    def __init__(self, scenario: Scenario, device: str, threads: int, /) -> None: ...
    def shape(self) -> list[int]: ...
    def noise(self) -> float: ...
    def drop(self) -> list[Dataset]: ...
    def step(self, schedule: Schedule, /) -> Dataset: ...
    def sinr(self) -> Dataset: ...
    def serving_response(self, frequencies: object, /) -> Dataset: ...
    def gains(self) -> Dataset: ...
    def delays(self) -> Dataset: ...

def parse_scenario(
    text: str, folder: PathLike[str], arrays: Mapping[str, object], /
) -> Scenario: ...
def read_scenario(path: str | PathLike[str], /) -> Scenario: ...
def simulate(scenario: Scenario, device: str, threads: int, output: str, /) -> list[Dataset]: ...

Mode: Any
Trend: Any
Scaling: Any
Method: Any

class Samples:
    def __init__(
        self, shape: Sequence[int], is_complex: bool, strides: Sequence[int], element: Element, /
    ) -> None: ...

class Window:
    def __init__(self, name: str, values: Sequence[float], /) -> None: ...
    def sampled(self, count: int, is_periodic: bool, /) -> list[float]: ...

class _Fields:
    """Takes the fields of its C++ namesake, in their order."""

    def __init__(self, *fields: object) -> None: ...

class Convolution(_Fields): ...
class Spectra(_Fields): ...
class PulseCompression(_Fields): ...
class RangeDoppler(_Fields): ...
class Cfar(_Fields): ...
class Radar(_Fields): ...

class Noise(_Fields):
    channels: int
    correlation: list[list[complex]]
    row_power: list[float]

class _SignalPlan:
    def __init__(self, description: _Fields, device: str, threads: int, /) -> None: ...
    def result_shape(self) -> list[int]: ...
    def workspace_bytes(self) -> int: ...
    def execute(self, *arrays_and_stream: object) -> bool: ...

class ConvolutionPlan(_SignalPlan): ...
class PulseCompressor(_SignalPlan): ...
class SpectraPlan(_SignalPlan): ...

class RangeDopplerPlan(_SignalPlan):
    def noise(self) -> Noise: ...

class CfarPlan:
    def __init__(
        self,
        shape: Sequence[int],
        cfar: Cfar,
        noise: Noise,
        precision: Precision,
        device: str,
        threads: int,
        /,
    ) -> None: ...
    def detect(self, powers: object, stream: int) -> bytes: ...
    def workspace_bytes(self) -> int: ...

class RadarChain:
    def __init__(
        self, map: RangeDoppler, cfar: Cfar, radar: Radar, device: str, threads: int, /
    ) -> None: ...
    def detect(self, samples: object, map: object, stream: int) -> bytes: ...
    def map_shape(self) -> list[int]: ...
    def ranges(self) -> list[float]: ...
    def velocities(self) -> list[float]: ...

Decomposition: Any

class DistributedPlan:
    def __init__(self, *fields: object) -> None: ...
    def boxes(self) -> list[tuple[list[int], list[int]]]: ...
    def device(self) -> str: ...
    def refuse(self, cause: str, /) -> None: ...
    def execute(self, x: object, out: object, stream: int) -> None: ...
    def describe(self) -> str: ...
