"""Electromagnetic fields by the finite-difference time-domain method.

A scene has the tables and keys of a scene file, which docs/scenes.md lists.
"""

from __future__ import annotations

import os
import tomllib
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from . import _core, _results
from ._core import Outline, Progress, Report
from ._toml import to_toml

__all__ = ["Outline", "Progress", "Report", "Results", "Scene", "load", "outline", "run"]

PathLike = str | os.PathLike[str]


class Scene(dict[str, Any]):
    """The tables of a scene file. Each method adds one, and returns the scene.

    `from_` stands for the key `from`, and `file` may be an array.
    """

    folder = Path()

    def _add(self, table: str, **keys: Any) -> Scene:
        self.setdefault(table, []).append(keys)
        return self

    def add_material(self, name: str, **keys: Any) -> Scene:
        self.setdefault("materials", {})[name] = keys
        return self

    def add_object(self, shape: str, **keys: Any) -> Scene:
        return self._add("object", shape=shape, **keys)

    def add_lumped(self, **keys: Any) -> Scene:
        return self._add("lumped", **keys)

    def add_source(self, type: str, **keys: Any) -> Scene:
        return self._add("source", type=type, **keys)

    def add_port(self, type: str, **keys: Any) -> Scene:
        return self._add("port", type=type, **keys)

    def add_monitor(self, type: str, name: str, **keys: Any) -> Scene:
        return self._add("monitor", type=type, name=name, **keys)


def load(path: PathLike) -> Scene:
    """Reads a scene file, to change it before it is run."""
    scene = Scene(tomllib.loads(Path(path).read_text(encoding="utf-8-sig")))
    scene.folder = Path(path).resolve().parent
    return scene


class Results(_results.Results):
    """Arrays by their paths, and how the run went."""

    report: Report


def _checked(scene: Mapping[str, Any] | PathLike) -> _core.Scene:
    if not isinstance(scene, Mapping):
        return _core.read_scene(scene)
    text, arrays = to_toml(scene, ("file",))
    return _core.parse_scene(text, getattr(scene, "folder", Path()), arrays)


def _name(path: PathLike | None) -> str:
    return "" if path is None else os.fspath(path)


def outline(scene: Mapping[str, Any] | PathLike, *, pictures: PathLike | None = None) -> Outline:
    """Checks a scene or a scene file without stepping, and draws its slices if asked."""
    return _core.outline(_checked(scene), _name(pictures))


def run(
    scene: Mapping[str, Any] | PathLike,
    *,
    device: str = "auto",
    output: PathLike | None = None,
    pictures: PathLike | None = None,
    keep: bool = True,
    progress: Callable[[Progress], bool | None] | None = None,
    checkpoint: PathLike | None = None,
    checkpoint_seconds: float = 600,
    threads: int = 0,
    steps_per_pass: int = 0,
    measure: bool = False,
    memory_bytes: int = 0,
) -> Results:
    """Runs a scene or a scene file.

    `output` gets the files that `undula fdtd` writes, and with `keep=False` the results go only
    there. If `progress` returns False or raises, as Ctrl-C does, the run saves itself in
    `checkpoint` and stops; the same call then goes on from there.
    """
    results = Results()
    options = _core.RunOptions(
        threads, steps_per_pass, measure, memory_bytes, _name(checkpoint), checkpoint_seconds
    )
    take = results._take if keep else None
    results.report = _core.run_scene(
        _checked(scene), device, options, progress, take, _name(output), _name(pictures)
    )
    for warning in results.report.outline.warnings:
        warnings.warn(warning, stacklevel=2)
    return results
