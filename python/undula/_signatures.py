"""SciPy's signatures, each written once for all the functions that share it."""

from typing import Any

from ._arrays import Array
from ._execute import transform
from ._request import as_tuple

_SHARED = """

    The arguments are those of `scipy.fft.{name}`, but `overwrite_x` has no effect and `workers`
    defaults to as many cores as pay. `out` receives the result, and may be the input. A GPU array
    is transformed where it lies, on its framework's current stream. A host array runs on `device`,
    or else on UNDULA_DEVICE, or else on the CPU. The result is of the same kind as the input.
    """


class _Function:
    def __init__(self, name: str, kind: str, inverse: bool, summary: str) -> None:
        self.__name__ = name
        self.__doc__ = summary + _SHARED.format(name=name)
        self._kind = kind
        self._inverse = inverse

    def __reduce__(self) -> str:
        return self.__name__

    def __repr__(self) -> str:
        return f"<function undula.fft.{self.__name__}>"

    __module__ = "undula.fft"


def _refuse_plan() -> None:
    raise NotImplementedError("plan= is not supported; call an undula.fft.Plan instead")


def _one_size(n: int | None) -> tuple[int] | None:
    if n is not None and n < 1:
        raise ValueError(f"invalid number of data points ({n}) specified")
    return None if n is None else (n,)


class OneAxis(_Function):
    def __call__(
        self,
        x: Array,
        n: int | None = None,
        axis: int = -1,
        norm: str | None = None,
        overwrite_x: bool = False,
        workers: int | None = None,
        *,
        plan: None = None,
        out: Array = None,
        device: str | None = None,
    ) -> Array:
        if plan is not None:
            _refuse_plan()
        return transform(
            (self._kind, self._inverse, _one_size(n), axis, norm, None, workers, device), x, out
        )


class AnyAxes(_Function):
    def __call__(
        self,
        x: Array,
        s: Any = None,
        axes: Any = None,
        norm: str | None = None,
        overwrite_x: bool = False,
        workers: int | None = None,
        *,
        plan: None = None,
        out: Array = None,
        device: str | None = None,
    ) -> Array:
        if plan is not None:
            _refuse_plan()
        return transform(
            (self._kind, self._inverse, as_tuple(s), as_tuple(axes), norm, None, workers, device),
            x,
            out,
        )


class TwoAxes(AnyAxes):
    def __call__(
        self,
        x: Array,
        s: Any = None,
        axes: Any = (-2, -1),
        norm: str | None = None,
        overwrite_x: bool = False,
        workers: int | None = None,
        *,
        plan: None = None,
        out: Array = None,
        device: str | None = None,
    ) -> Array:
        return super().__call__(
            x, s, axes, norm, overwrite_x, workers, plan=plan, out=out, device=device
        )


def _typed(kind: str, number: int) -> str:
    if number not in (1, 2, 3, 4):
        raise ValueError(f"invalid {kind.upper()} type {number!r}; it must be 1, 2, 3 or 4")
    return f"{kind}{int(number)}"


class TypedOneAxis(_Function):
    def __call__(
        self,
        x: Array,
        type: int = 2,
        n: int | None = None,
        axis: int = -1,
        norm: str | None = None,
        overwrite_x: bool = False,
        workers: int | None = None,
        orthogonalize: bool | None = None,
        *,
        out: Array = None,
        device: str | None = None,
    ) -> Array:
        kind = _typed(self._kind, type)
        return transform(
            (kind, self._inverse, _one_size(n), axis, norm, orthogonalize, workers, device), x, out
        )


class TypedAnyAxes(_Function):
    def __call__(
        self,
        x: Array,
        type: int = 2,
        s: Any = None,
        axes: Any = None,
        norm: str | None = None,
        overwrite_x: bool = False,
        workers: int | None = None,
        orthogonalize: bool | None = None,
        *,
        out: Array = None,
        device: str | None = None,
    ) -> Array:
        kind = _typed(self._kind, type)
        return transform(
            (
                kind,
                self._inverse,
                as_tuple(s),
                as_tuple(axes),
                norm,
                orthogonalize,
                workers,
                device,
            ),
            x,
            out,
        )
