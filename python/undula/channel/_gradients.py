"""Gradients of a frequency response for PyTorch.

With A the adjoint sum and G the gradient of H, the gains get A G, the delays get
Re(2 pi i conj(gains) A (f G)), and the frequencies get Re(-2 pi i conj(G) H(gains delays)).
"""

import math
from typing import Any

import numpy as np
import torch

from ._inputs import taps
from ._response import Request, respond


class _Response(torch.autograd.Function):  # type: ignore[misc,unused-ignore]
    @staticmethod
    def forward(context: Any, request: Request, frequencies: Any, gains: Any, delays: Any) -> Any:
        context.request = request._replace(check_finite=False)
        context.save_for_backward(frequencies, gains, delays)
        return respond(request, gains.detach(), None if delays is None else delays.detach())

    @staticmethod
    @torch.autograd.function.once_differentiable  # type: ignore[untyped-decorator,unused-ignore]
    def backward(context: Any, gradient: Any) -> Any:
        request = context.request
        frequencies, gains, delays = context.saved_tensors
        paths = gains.shape[-1] if delays is None else max(gains.shape[-1], delays.shape[-1])
        back = request._replace(adjoint_paths=paths)
        real = gradient.real.dtype
        of_frequencies = of_gains = of_delays = None
        if context.needs_input_grad[1]:
            times = delays
            if delays is None:
                times = (
                    torch.arange(paths).to(gains.real) + request.first_tap
                ) / request.sample_rate
            slopes = respond(request, gains * times.to(real), delays)
            each = 2 * math.pi * (gradient.conj() * slopes).imag
            of_frequencies = each.sum_to_size(frequencies.shape).to(frequencies)
        if context.needs_input_grad[2]:
            of_gains = respond(back, gradient, delays).sum_to_size(gains.shape)
        if context.needs_input_grad[3]:
            weighted = respond(back, gradient * frequencies.to(gradient.device, real), delays)
            each = -2 * math.pi * (gains.conj() * weighted).imag
            of_delays = each.sum_to_size(delays.shape).to(delays.dtype)
        return None, of_frequencies, of_gains, of_delays


def response(request: Request, frequencies: Any, gains: Any, delays: Any) -> Any:
    if not torch.is_tensor(frequencies):
        frequencies = torch.tensor(np.frombuffer(request.frequencies))
    if not torch.is_tensor(gains) and not torch.is_tensor(delays):
        gains = torch.as_tensor(np.asarray(gains), device=frequencies.device)
    _, gains, delays = taps(gains, delays)
    result = _Response.apply(request._replace(normalized_axes=()), frequencies, gains, delays)
    if not request.normalized_axes:
        return result
    axes = request.normalized_axes
    norm = torch.linalg.vector_norm(result, dim=axes, keepdim=True)
    count = math.prod(result.shape[axis] for axis in axes)
    return result * (math.sqrt(count) / torch.where(norm > 0, norm, math.sqrt(count)))
