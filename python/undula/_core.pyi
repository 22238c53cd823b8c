import enum
from collections.abc import Callable, Mapping, Sequence
from os import PathLike

import numpy as np
import numpy.typing as npt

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
