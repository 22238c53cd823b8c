"""Gradients for PyTorch. Every transform is linear, so going back applies its adjoint."""

from collections.abc import Callable
from typing import Any

import torch

from . import _execute
from ._request import Request, axes_and_shape, checked_norm

# The inverse under this norm has the factor that the transform itself has.
ADJOINT_NORMS = {"backward": "forward", "ortho": "ortho", "forward": "backward"}


class _Linear(torch.autograd.Function):  # type: ignore[misc,unused-ignore]
    @staticmethod
    def forward(context: Any, x: Any, apply: Any, adjoint: Any) -> Any:
        context.adjoint = adjoint
        context.is_complex = x.is_complex()
        return apply(x.detach())

    @staticmethod
    def backward(context: Any, gradient: Any) -> Any:
        result = context.adjoint(gradient)
        return result if context.is_complex else result.real, None, None


def linear(x: Any, apply: Callable[[Any], Any], adjoint: Callable[[Any], Any], out: Any) -> Any:
    if out is not None:
        raise ValueError("out= cannot be used with a tensor that requires gradients")
    return _Linear.apply(x, apply, adjoint)


def _weighted(x: Any, axis: int, where: Any, weight: float) -> Any:
    weights = torch.ones(x.shape[axis], dtype=x.real.dtype, device=x.device)
    weights[where] = weight
    return x * weights.reshape([-1] + [1] * (x.ndim - 1 - axis))


def _resized(x: Any, shape: tuple[int, ...]) -> Any:
    changes = [side for have, want in zip(x.shape, shape, strict=True) for side in (want - have, 0)]
    return torch.nn.functional.pad(x, changes[::-1]) if any(changes) else x


def _end_weights(request: Request) -> tuple[list[int], list[int]]:
    """The inputs that the orthogonal form multiplies by sqrt(2), and the outputs it divides."""
    kind = request.kind
    if kind == "dct1":
        return [0, -1], [0, -1]
    if kind[-1] not in "23":
        return [], []
    end = [0 if kind.startswith("dct") else -1]
    return (end, []) if kind.endswith("3") != request.inverse else ([], end)


def transform(request: Request, x: Any, out: Any) -> Any:
    stored = tuple(x.shape)
    axes, shape = axes_and_shape(request, stored)
    norm = checked_norm(request.norm)
    back = request._replace(
        kind={"real_to_complex": "complex", "complex_to_real": "real_to_complex"}.get(
            request.kind, request.kind
        ),
        inverse=not request.inverse,
        sizes=tuple(shape[axis] for axis in axes),
        axes=tuple(axes),
        norm=ADJOINT_NORMS[norm],
        orthogonal=True,
    )
    inputs, outputs = ([], []) if request.is_orthogonal else _end_weights(request)

    def adjoint(gradient: Any) -> Any:
        for axis in axes if outputs else []:
            gradient = _weighted(gradient, axis, outputs, 2**0.5)
        result = _execute.transform(tuple(back), gradient)
        for axis in axes if inputs else []:
            result = _weighted(result, axis, inputs, 2**-0.5)
        if request.kind == "complex_to_real":  # These frequencies stood for their negatives too.
            result = _weighted(result, axes[-1], slice(1, (shape[axes[-1]] + 1) // 2), 2)
        return _resized(result, stored)

    return linear(x, lambda plain: _execute.transform(tuple(request), plain), adjoint, out)
