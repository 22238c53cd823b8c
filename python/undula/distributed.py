"""Transforms of arrays that are spread over the ranks of an mpi4py communicator."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _core
from ._arrays import Array, family_of, packed
from ._execute import named, row_major_out
from ._request import NUMBER_TYPES, checked_norm, native_dtype, thread_count

__all__ = ["Plan"]

Box = tuple[slice, ...]


def _ends(box: Sequence[slice] | None, shape: Sequence[int]) -> Any:
    if box is None:
        return None
    if len(box) != len(shape) or any(part.step not in (None, 1) for part in box):
        raise ValueError(f"a box is {len(shape)} slices without steps, not {box}")
    lows, highs, _ = zip(
        *(part.indices(size) for part, size in zip(box, shape, strict=True)), strict=True
    )
    return lows, highs


class Plan:
    """An FFT over all axes of an array of `shape`, of which each rank holds a box.

    `dtype` is that of the signal: a real one makes this `rfftn`, or with `inverse` its `irfftn`.
    A box is a slice for each axis. By default the first axis is split evenly. `transposed` leaves
    the output split along other axes, which saves an exchange. All ranks must make every call.
    """

    def __init__(
        self,
        comm: Any,
        shape: Sequence[int],
        dtype: Any = "complex128",
        *,
        inverse: bool = False,
        norm: str | None = None,
        in_box: Sequence[slice] | None = None,
        out_box: Sequence[slice] | None = None,
        transposed: bool = False,
        decomposition: str = "auto",
        effort: str = "estimate",
        workers: int | None = None,
        device: str | None = None,
    ) -> None:
        signal = NUMBER_TYPES.get(np.dtype(dtype).name)
        if signal is None or signal.element != "native":
            raise TypeError(f"dtype must be float32, float64 or their complex kinds, not {dtype}")
        spectrum = shape if signal.is_complex else [*shape[:-1], shape[-1] // 2 + 1]
        shapes = (spectrum, shape) if inverse else (shape, spectrum)
        real_kind = "complex_to_real" if inverse else "real_to_complex"
        self._plan = _core.DistributedPlan(
            comm.py2f(),
            shape,
            _core.Kind["complex" if signal.is_complex else real_kind],
            _core.Precision[signal.precision],
            _core.Direction.inverse if inverse else _core.Direction.forward,
            _core.Norm[checked_norm(norm)],
            [_ends(in_box, shapes[0]), _ends(out_box, shapes[1])],
            bool(transposed),
            named(_core.Decomposition, decomposition, "decomposition"),
            device or _core.preferred_device(),
            named(_core.Effort, effort, "effort"),
            thread_count(workers),
        )
        boxes: list[Box] = [tuple(map(slice, *ends)) for ends in self._plan.boxes()]
        self.in_box, self.out_box = boxes
        self.in_shape, self.out_shape = (
            tuple(max(0, part.stop - part.start) for part in box) for box in boxes
        )
        self.in_dtype = native_dtype(signal.is_complex or inverse, signal.precision)
        self.out_dtype = native_dtype(signal.is_complex or not inverse, signal.precision)
        #: Where this rank's GPU arrays must be.
        self.device = self._plan.device()

    def __call__(self, x: Array, out: Array = None) -> Array:
        family = family_of(x)
        try:
            x = packed(family, family.accept(x))
            if (tuple(x.shape), family.dtype(x)) != (self.in_shape, self.in_dtype):
                raise ValueError(
                    f"this rank's input must be {self.in_dtype} of shape {self.in_shape}, "
                    f"not {family.dtype(x)} of shape {tuple(x.shape)}"
                )
            if family.place(x) not in (None, self.device) or family.needs_gradient(x):
                raise ValueError(
                    f"the input must be on {self.device} or the host, without gradients"
                )
            out = row_major_out(family, out, x, self.out_shape, self.out_dtype)
        except Exception as error:
            self._plan.refuse(str(error))  # The others would wait for ever.
            raise
        self._plan.execute(family.export(x), family.export(out), family.stream(x))
        return family.finish(out)

    def __str__(self) -> str:
        return self._plan.describe()
