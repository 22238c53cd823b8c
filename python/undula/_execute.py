"""Plans a request for the arrays at hand, and runs it."""

import math
from collections.abc import Hashable
from typing import Any

from . import _cache, _core
from ._arrays import JAX, Array, NumPy, family_of, is_row_major, row_major
from ._request import (
    NUMBER_TYPES,
    Request,
    axes_and_shape,
    checked_norm,
    native_dtype,
    thread_count,
    working_dtype,
)

# A window on the input, a weight on the output and a spectrum, each of which may be None.
Factors = tuple[Any, Any, Any]


def named(choices: Any, name: str, what: str) -> Any:
    if name not in choices.__members__:
        raise ValueError(f"{what} must be one of {', '.join(choices.__members__)}, not {name!r}")
    return choices[name]


def device_for(family: NumPy, x: Array, asked: str | None) -> str:
    place = family.place(x)
    if place is None:
        return asked or _core.preferred_device()
    if asked not in (None, "auto", "cuda", place):
        raise ValueError(f"the array is on {place}, and cannot be transformed on {asked}")
    return place


def check_out(family: NumPy, out: Array, x: Array, shape: tuple[int, ...], dtype: str) -> None:
    if family is JAX:
        raise TypeError("JAX arrays cannot be changed, so out= cannot be used with them")
    if family_of(out) is not family or family.place(out) != family.place(x):
        raise TypeError("out must be of the same kind as the input, and on the same device")
    if tuple(out.shape) != shape or family.dtype(out) != dtype:
        raise ValueError(
            f"out must be {dtype} of shape {shape}, "
            f"not {family.dtype(out)} of shape {tuple(out.shape)}"
        )
    if family.accept(out) is not out:
        raise ValueError("out must be aligned, in native byte order, and not a conjugated view")
    if not getattr(getattr(out, "flags", None), "writeable", True):
        raise ValueError("out is read-only")


def row_major_out(family: NumPy, out: Array, x: Array, shape: tuple[int, ...], dtype: str) -> Array:
    """The caller's, checked, or else a new one."""
    if out is None:
        return family.empty(shape, dtype, x)
    check_out(family, out, x, shape, dtype)
    if not is_row_major(family, out):
        raise ValueError("out must be contiguous and row-major")
    return out


def _multiplier(family: NumPy, factor: Array, shape: list[int], name: str) -> Any:
    if factor is None:
        return None
    missing = len(shape) - factor.ndim
    sizes = [1] * missing + list(factor.shape)
    if missing < 0 or any(size not in (1, full) for size, full in zip(sizes, shape, strict=True)):
        raise ValueError(
            f"the {name} of shape {tuple(factor.shape)} does not broadcast to {tuple(shape)}"
        )
    strides = (0,) * missing + family.strides(factor)
    return _core.Multiplier(
        "complex" in family.dtype(factor),
        [0 if size == 1 else stride for size, stride in zip(sizes, strides, strict=True)],
    )


class Shapes:
    """What a request makes of an input."""

    def __init__(
        self, request: Request, stored: tuple[int, ...], dtype: str, convolves: bool
    ) -> None:
        self.source = NUMBER_TYPES[dtype]
        if request.iq:
            if self.source.is_complex or stored[-1:] != (2,):
                raise ValueError("I/Q samples must be real numbers whose last axis has length 2")
            self.source = self.source._replace(is_complex=True)
            stored = stored[:-1]
        if request.kind == "real_to_complex" and self.source.is_complex:
            raise TypeError("x must be a real sequence")
        self.stored = list(stored)
        self.axes, self.shape = axes_and_shape(request, stored)
        self.half = list(self.shape)
        if request.kind in ("real_to_complex", "complex_to_real"):
            self.half[self.axes[-1]] = self.shape[self.axes[-1]] // 2 + 1
        gives_half = request.kind == "real_to_complex" and not convolves
        self.out_shape = tuple(self.half if gives_half else self.shape)
        # A transform from real to real takes the two parts of complex numbers as one more batch.
        self.by_parts = request.is_real_to_real and self.source.is_complex
        gives_complex = request.result == "values" and (
            gives_half or request.kind == "complex" or self.by_parts
        )
        self.out_dtype = request.out_dtype or native_dtype(gives_complex, self.source.precision)
        target = NUMBER_TYPES.get(self.out_dtype)
        if (
            target is None
            or target.precision != self.source.precision
            or target.is_complex > gives_complex
        ):
            raise ValueError(f"{self.out_dtype} cannot hold this transform of {dtype}")
        self.out_element = target.element
        self.out_in_pairs = gives_complex and not target.is_complex
        self.allocated = self.out_shape + (2,) * self.out_in_pairs


class Prepared:
    """A plan for arrays of one shape, layout and type."""

    def __init__(
        self,
        request: Request,
        family: NumPy,
        x: Array,
        shapes: Shapes,
        out: Array,
        in_place: bool,
        factors: Factors,
        converted_to: str | None,
    ) -> None:
        self.family = family
        self.converted_to = converted_to
        self.shape = shapes.allocated
        self.dtype = shapes.out_dtype
        self.plan: _core.Plan | None = None
        self.held_bytes = 0
        norm = checked_norm(request.norm)
        threads = thread_count(request.workers)
        if 0 in shapes.stored:
            return
        in_strides = in_elements(family.strides(x), request.iq)
        out_strides = in_elements(
            row_major(self.shape) if out is None else family.strides(out), shapes.out_in_pairs
        )
        shape, stored, out_shape = shapes.shape, shapes.stored, list(shapes.out_shape)
        if shapes.by_parts:
            if request.iq or request.result != "values" or any(f is not None for f in factors):
                raise ValueError(f"nothing can be fused to {request.kind} of complex numbers")
            shape, stored, out_shape = [*shape, 2], [*stored, 2], [*out_shape, 2]
            in_strides, out_strides = (
                [2 * s for s in strides] + [1] for strides in (in_strides, out_strides)
            )
        window, weight, spectrum = factors
        transform = _core.Transform(
            shape,
            shapes.axes,
            _core.Precision[shapes.source.precision],
            _core.Direction.inverse if request.inverse else _core.Direction.forward,
            _core.Norm[norm],
            in_place,
            _core.Kind[request.kind],
            _core.Layout(
                in_strides,
                stored,
                _core.Element[shapes.source.element],
                None,
                _multiplier(family, window, stored, "window"),
                not shapes.source.is_complex,
            ),
            _core.Layout(
                out_strides,
                out_shape,
                _core.Element[shapes.out_element],
                None,
                _multiplier(family, weight, out_shape, "weight"),
                False,
            ),
            named(_core.Result, request.result, "result"),
            request.is_orthogonal,
            _multiplier(family, spectrum, shapes.half, "spectrum"),
        )
        effort = named(_core.Effort, request.effort, "effort")
        self.plan = _core.Plan(transform, device_for(family, x, request.device), effort, threads)
        # Tables take up to a few times the longest axis.
        self.held_bytes = 64 * max((shape[axis] for axis in shapes.axes), default=0)
        try:
            self.held_bytes += self.plan.workspace_bytes()
        except MemoryError:  # The batch goes through the device in chunks.
            self.held_bytes += min(_cache.MOST_BYTES, math.prod(shape))

    def run(self, x: Array, out: Array = None, factors: Factors | tuple[()] = ()) -> Array:
        family = self.family
        if self.plan is None:
            if out is None:
                return family.zeros(self.shape, self.dtype, x)
            out[...] = 0
            return out
        if out is None:
            out = family.empty(self.shape, self.dtype, x)
        export = family.export
        extras = [None if f is None else export(f) for f in factors] if factors else ()
        if self.plan.execute(export(x), export(out), family.stream(x), *extras):
            _cache.keep_for_graph(self)
        return family.finish(out)


def in_elements(strides: tuple[int, ...], in_pairs: bool) -> list[int]:
    if not in_pairs:
        return list(strides)
    if strides[-1] != 1 or any(stride % 2 for stride in strides[:-1]):
        raise ValueError("the two numbers of each I/Q sample must lie side by side")
    return [stride // 2 for stride in strides[:-1]]


def prepare(
    request: Request,
    family: NumPy,
    x: Array,
    out: Array,
    factors: Factors,
    reads_integers: bool = False,
    key: Hashable = None,
) -> tuple[Prepared, Array, Factors]:
    """The plan, with the input and the factors as it needs them.

    It is cached under `key`, if that is given.
    """
    dtype = working_dtype(family.dtype(x), reads_integers)
    converted_to = None
    if dtype != family.dtype(x):
        dtype = converted_to = "float32" if family is JAX else dtype
        x = family.convert(x, dtype, x)
    precision = NUMBER_TYPES[dtype].precision
    window, weight, spectrum = (
        None
        if f is None
        else family.convert(f, native_dtype("complex" in _dtype_of(f), precision), x)
        for f in factors
    )
    factors = (window, weight, spectrum)
    shapes = None
    in_place = False
    if out is not None:
        shapes = Shapes(request, tuple(x.shape), dtype, spectrum is not None)
        check_out(family, out, x, shapes.allocated, shapes.out_dtype)
        relation = _core.relation(family.export(x), family.export(out))
        in_place = (
            relation == "same start"
            and family.signature(x) == family.signature(out)
            and request.result == "values"
        )
        if relation != "apart" and not in_place:
            x = family.copy(x)
        window, weight, spectrum = (
            f
            if f is None or _core.relation(family.export(f), family.export(out)) == "apart"
            else family.copy(f)
            for f in factors
        )
        factors = (window, weight, spectrum)
    arrays = tuple(None if a is None else family.signature(a) for a in (x, out, *factors))
    key = key or (family, request, arrays, in_place, device_for(family, x, request.device))
    prepared = _cache.find(key) or _cache.add(
        key,
        lambda: Prepared(
            request,
            family,
            x,
            shapes or Shapes(request, tuple(x.shape), dtype, spectrum is not None),
            out,
            in_place,
            factors,
            converted_to,
        ),
    )
    return prepared, x, factors


def _dtype_of(x: Any) -> str:
    family = family_of(x)
    return working_dtype(family.dtype(family.accept(x)), True)


def transform(arguments: tuple[Any, ...], x: Any, out: Array = None, spectrum: Any = None) -> Array:
    """`arguments` are the first fields of a Request, which takes long to make."""
    family = family_of(x)
    is_usual = out is None and spectrum is None
    if is_usual and family.is_plain(x):
        key = (family, arguments, family.signature(x), _core.preferred_device())
        prepared = _cache.find(key)
        if prepared is None:
            ready = family.accept(x)
            prepared, x, _ = prepare(
                Request(*arguments),
                family,
                ready,
                None,
                (None,) * 3,
                key=key if ready is x else None,
            )
        elif prepared.converted_to is not None:
            x = family.convert(x, prepared.converted_to, x)
        return prepared.run(x)
    x = family.accept(x)
    if family.needs_gradient(x):
        from . import _gradients  # It imports PyTorch.

        return _gradients.transform(Request(*arguments), x, out)
    prepared, x, factors = prepare(Request(*arguments), family, x, out, (None, None, spectrum))
    return prepared.run(x, out, factors)
