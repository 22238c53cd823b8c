"""Plans that the caller keeps."""

from typing import Any

import numpy as np

from . import _cache, _core
from ._arrays import Array, family_of
from ._execute import check_out, device_for, prepare
from ._request import (
    NUMBER_TYPES,
    Request,
    as_tuple,
    checked_norm,
    native_dtype,
    thread_count,
    working_dtype,
)

_KINDS = {
    "fft": ("complex", False),
    "ifft": ("complex", True),
    "rfft": ("real_to_complex", False),
    "irfft": ("complex_to_real", True),
    "hfft": ("complex_to_real", False),
    "ihfft": ("real_to_complex", True),
    **{
        prefix + name: (name, prefix == "i")
        for name in ("dct1", "dct2", "dct3", "dct4", "dst1", "dst2", "dst3", "dst4", "hartley")
        for prefix in ("", "i")
    },
    "halfcomplex": ("real_to_halfcomplex", False),
    "ihalfcomplex": ("real_to_halfcomplex", True),
}


class Plan:
    """A transform made ready for arrays like `x`, which is neither read nor kept.

    `kind` is fft, rfft, hfft, dct1 to dct4, dst1 to dst4, hartley or halfcomplex, with an i in
    front for the inverse. `s`, `axes`, `norm`, `workers` and `device` are as in `fftn`. `effort` is
    estimate, measure or exhaustive.

    These are fused into the transform. `window` multiplies the input and `weight` the output; both
    broadcast. `result` is values, magnitude or power. `out_dtype` may be narrow, and if it is real
    while the result is complex, the output gains a last axis of length 2. With `iq`, the input has
    such an axis. Inputs of int8, uint8, int16, float16 and bfloat16 are read as they are, into
    float32 arithmetic.
    """

    def __init__(
        self,
        x: Array,
        kind: str = "fft",
        s: Any = None,
        axes: Any = None,
        norm: str | None = None,
        *,
        effort: str = "estimate",
        window: Array = None,
        weight: Array = None,
        result: str = "values",
        out_dtype: Any = None,
        iq: bool = False,
        orthogonalize: bool | None = None,
        workers: int | None = None,
        device: str | None = None,
    ) -> None:
        if kind not in _KINDS:
            raise ValueError(f"kind must be one of {', '.join(_KINDS)}, not {kind!r}")
        if out_dtype is not None:
            name = str(out_dtype).removeprefix("torch.")
            out_dtype = name if name in NUMBER_TYPES else np.dtype(out_dtype).name
        self._request = Request(
            *_KINDS[kind],
            as_tuple(s),
            as_tuple(axes),
            norm,
            orthogonalize,
            workers,
            device,
            result,
            out_dtype,
            iq,
            effort,
        )
        self._family = family = family_of(x)
        x = family.accept(x)
        self._prepared, ready, self._factors = prepare(
            self._request, family, x, None, (window, weight, None), True
        )
        self._signature = family.signature(x)
        self._converts = ready is not x

    def __call__(self, x: Array, out: Array = None) -> Array:
        """Transforms an array of the planned kind, shape, strides and type."""
        family = family_of(x)
        x = family.accept(x)
        if family is not self._family or family.signature(x) != self._signature:
            raise ValueError(
                f"the plan is for arrays like {self._signature}, not {family.signature(x)}"
            )
        if family.needs_gradient(x):
            raise ValueError(
                "a Plan gives no gradients; use the functions of undula.fft, or detach"
            )
        prepared, factors = self._prepared, self._factors
        if out is not None or self._converts:
            prepared, x, factors = prepare(self._request, family, x, out, factors, True)
        return prepared.run(x, out, factors)

    def __str__(self) -> str:
        """The plan as a tree."""
        return self._prepared.plan.describe() if self._prepared.plan else "nothing to transform\n"


def host_offsets(offsets: Any) -> Any:
    values = family_of(offsets).on_host(offsets)
    if values.ndim != 1 or values.dtype.kind not in "iu":
        raise ValueError("offsets must be a list of integers")
    return np.ascontiguousarray(values, np.int64)


class RaggedPlan:
    """`ragged` for fixed offsets, which it then need not read on every call."""

    def __init__(
        self,
        x: Array,
        offsets: Any,
        inverse: bool = False,
        norm: str | None = None,
        *,
        workers: int | None = None,
        device: str | None = None,
    ) -> None:
        family = family_of(x)
        x = family.accept(x)
        offsets = host_offsets(offsets)
        if x.ndim != 1:
            raise ValueError(f"a ragged batch is one-dimensional, not of shape {tuple(x.shape)}")
        if offsets.size == 0 or offsets[0] != 0 or offsets[-1] != len(x):
            raise ValueError(f"offsets must run from 0 to the array's length, {len(x)}")
        precision = NUMBER_TYPES[working_dtype(family.dtype(x), False)].precision
        self._dtype = native_dtype(True, precision)
        self._likeness = (tuple(x.shape), family.dtype(x), family.place(x))
        self._plan = _core.RaggedPlan(
            offsets,
            _core.Precision[precision],
            _core.Direction.inverse if inverse else _core.Direction.forward,
            _core.Norm[checked_norm(norm)],
            device_for(family, x, device),
            thread_count(workers),
        )
        self.held_bytes = 64 * offsets.size + 64 * int(np.diff(offsets).max(initial=0))

    def __call__(self, x: Array, out: Array = None) -> Array:
        family = family_of(x)
        x = family.accept(x)
        if (tuple(x.shape), family.dtype(x), family.place(x)) != self._likeness:
            raise ValueError(f"the plan is for arrays like {self._likeness}")
        if family.needs_gradient(x):
            raise ValueError("a RaggedPlan gives no gradients; use undula.fft.ragged, or detach")
        x = family.convert(x, self._dtype, x)
        if out is None:
            out = family.empty(tuple(x.shape), self._dtype, x)
        else:
            check_out(family, out, x, tuple(x.shape), self._dtype)
            if len(x) > 1 and family.strides(out) != (1,):
                raise ValueError("out must be contiguous")
        if (
            family.strides(x) != (1,)
            or _core.relation(family.export(x), family.export(out)) == "overlapping"
        ):
            x = family.copy(x)
        if self._plan.execute(family.export(x), family.export(out), family.stream(x)):
            _cache.keep_for_graph(self)
        return family.finish(out)

    def __str__(self) -> str:
        return self._plan.describe()
