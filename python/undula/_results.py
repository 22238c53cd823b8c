"""Named arrays, as they come from C++."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Its path, unit, shape and axes, whether it is complex, and its real numbers.
Dataset = tuple[str, str, list[int], list[str], bool, NDArray[Any]]


def array_of(dataset: Dataset) -> NDArray[Any]:
    _, _, shape, _, is_complex, numbers = dataset
    return (numbers.view(f"c{2 * numbers.itemsize}") if is_complex else numbers).reshape(shape)


class Results(Mapping[str, NDArray[Any]]):
    """Arrays by their paths, such as "probes/feed/ez", with their `units` and `axes`."""

    def __init__(self, *datasets: Dataset) -> None:
        self.units: dict[str, str] = {}
        self.axes: dict[str, list[str]] = {}
        self._pieces: dict[str, list[NDArray[Any]]] = {}
        for dataset in datasets:
            self._take(dataset)

    def _take(self, dataset: Dataset) -> None:
        path, unit, _, axes, _, _ = dataset
        self.units[path] = unit
        self.axes[path] = [axis or path for axis in axes]
        self._pieces.setdefault(path, []).append(array_of(dataset))

    def __getitem__(self, path: str) -> NDArray[Any]:
        if path not in self._pieces:
            raise KeyError(f"there is no result {path!r}, only {', '.join(self)}")
        pieces = self._pieces[path]
        if len(pieces) > 1:
            pieces[:] = [np.concatenate(pieces)]
        return pieces[0]

    def __iter__(self) -> Iterator[str]:
        return iter(self._pieces)

    def __len__(self) -> int:
        return len(self._pieces)
