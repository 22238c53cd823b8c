"""What differs between NumPy, CuPy, PyTorch and JAX. None of the last three is imported here."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core

Array = Any


class NumPy:
    """Also the model for the others."""

    @property
    def module(self) -> Any:
        return np

    def accept(self, x: Any) -> Array:
        """The array, copied only if its memory cannot be described in whole, native elements."""
        if not isinstance(x, np.ndarray) or isinstance(x, np.ma.MaskedArray):
            x = np.asarray(x)
        if x.dtype.kind not in "biufc":
            return x.astype(float)
        size = x.itemsize
        if not x.dtype.isnative or not x.flags.aligned or any(step % size for step in x.strides):
            return x.astype(x.dtype.newbyteorder("="), order="C")
        return x

    def is_plain(self, x: Any) -> bool:
        """Whether its signature says all that there is to know of it."""
        return type(x) is np.ndarray and x.flags.aligned

    def dtype(self, x: Array) -> str:
        return str(x.dtype.name)

    def strides(self, x: Array) -> tuple[int, ...]:
        return tuple(step // x.itemsize for step in x.strides)

    def place(self, x: Array) -> str | None:
        """The device that holds the array, or None for the host."""
        return None

    def signature(self, x: Array) -> tuple[Any, ...]:
        """Equal for arrays that one plan serves."""
        return x.shape, x.strides, x.dtype

    def convert(self, x: Any, dtype: str, like: Array) -> Array:
        """Anything as an array of this kind, on the device of `like`."""
        return self.accept(np.asarray(x, dtype))

    def copy(self, x: Array) -> Array:
        return x.copy()

    def empty(self, shape: tuple[int, ...], dtype: str, like: Array) -> Array:
        return np.empty(shape, dtype)

    def zeros(self, shape: tuple[int, ...], dtype: str, like: Array) -> Array:
        out = self.empty(shape, dtype, like)
        out[...] = 0
        return out

    def export(self, x: Array) -> Any:
        """Something that DLPack can take the memory from."""
        return x

    def stream(self, x: Array) -> int:
        return 0

    def finish(self, out: Array) -> Array:
        return out

    def on_host(self, x: Array) -> Array:
        return np.asarray(x)

    def needs_gradient(self, x: Any) -> bool:
        return False


class CuPy(NumPy):
    @property
    def module(self) -> Any:
        return sys.modules["cupy"]

    def accept(self, x: Array) -> Array:
        return x

    def is_plain(self, x: Any) -> bool:
        return True

    def place(self, x: Array) -> str | None:
        return f"cuda:{x.device.id}"

    def signature(self, x: Array) -> tuple[Any, ...]:
        return x.shape, x.strides, x.dtype, x.data.device_id

    def convert(self, x: Any, dtype: str, like: Array) -> Array:
        with like.device:
            return self.module.asarray(x, dtype)

    def empty(self, shape: tuple[int, ...], dtype: str, like: Array) -> Array:
        with like.device:
            return self.module.empty(shape, dtype)

    def export(self, x: Array) -> Any:
        return x.__dlpack__(stream=-1)  # The work goes on the current stream, so nothing need wait.

    def stream(self, x: Array) -> int:
        return int(self.module.cuda.get_current_stream(x.data.device_id).ptr)

    def on_host(self, x: Array) -> Array:
        return x.get()


class PyTorch(NumPy):
    @property
    def module(self) -> Any:
        return sys.modules["torch"]

    def accept(self, x: Array) -> Array:
        if not (x.is_cuda or x.is_cpu):
            raise TypeError(f"tensors on {x.device} are not supported; use the CPU or CUDA")
        return x.resolve_conj().resolve_neg()

    def is_plain(self, x: Any) -> bool:
        return not (x.requires_grad or x.is_conj() or x.is_neg())

    def dtype(self, x: Array) -> str:
        return str(x.dtype).removeprefix("torch.")

    def strides(self, x: Array) -> tuple[int, ...]:
        return tuple(x.stride())

    def place(self, x: Array) -> str | None:
        return f"cuda:{x.device.index}" if x.is_cuda else None

    def signature(self, x: Array) -> tuple[Any, ...]:
        return x.shape, x.stride(), x.dtype, x.device

    def convert(self, x: Any, dtype: str, like: Array) -> Array:
        torch = self.module
        return self.accept(torch.as_tensor(x, dtype=getattr(torch, dtype), device=like.device))

    def copy(self, x: Array) -> Array:
        return x.clone()

    def empty(self, shape: tuple[int, ...], dtype: str, like: Array) -> Array:
        out = self.module.empty(shape, dtype=getattr(self.module, dtype), device=like.device)
        if not like.is_cuda and out.nbytes >= 1 << 22:  # As NumPy does.
            _core.prefer_huge_pages(self.export(out))
        return out

    def export(self, x: Array) -> Any:
        return self.module.utils.dlpack.to_dlpack(x.detach() if x.requires_grad else x)

    def stream(self, x: Array) -> int:
        return int(self.module.cuda.current_stream(x.device).cuda_stream) if x.is_cuda else 0

    def finish(self, out: Array) -> Array:
        # Autograd must learn of the write, in case it has saved this tensor.
        self.module.autograd.graph.increment_version(out)
        return out

    def on_host(self, x: Array) -> Array:
        return x.detach().cpu().numpy()

    def needs_gradient(self, x: Any) -> bool:
        return bool(getattr(x, "requires_grad", False) and self.module.is_grad_enabled())


class Jax(NumPy):
    """JAX keeps its streams to itself, so we wait for its work, and it waits for ours."""

    @property
    def module(self) -> Any:
        return sys.modules["jax"].numpy

    def has_float64(self) -> bool:
        return bool(sys.modules["jax"].config.jax_enable_x64)

    def accept(self, x: Array) -> Array:
        if isinstance(x, sys.modules["jax"].core.Tracer):
            raise TypeError("Undula cannot run inside jax.jit, jax.grad or jax.vmap")
        return x

    def strides(self, x: Array) -> tuple[int, ...]:
        return row_major(x.shape)

    def place(self, x: Array) -> str | None:
        kind, number = x.__dlpack_device__()
        return None if kind == 1 else f"cuda:{number}"

    def signature(self, x: Array) -> tuple[Any, ...]:
        return x.shape, x.dtype, x.device

    def convert(self, x: Any, dtype: str, like: Array) -> Array:
        return self.module.asarray(x, dtype, device=like.device)

    def empty(self, shape: tuple[int, ...], dtype: str, like: Array) -> Array:
        if self.place(like) is None:
            return np.empty(shape, dtype)
        return self.module.empty(shape, dtype, device=like.device)

    def zeros(self, shape: tuple[int, ...], dtype: str, like: Array) -> Array:
        return self.module.zeros(shape, dtype, device=like.device)

    def export(self, x: Array) -> Any:
        return x if isinstance(x, np.ndarray) else x.block_until_ready().__dlpack__()

    def finish(self, out: Array) -> Array:
        if isinstance(out, np.ndarray):
            jax = sys.modules["jax"]
            return jax.device_put(out, jax.devices("cpu")[0], may_alias=True)
        if place := self.place(out):
            _core.wait(place)
        return out


NUMPY = NumPy()
JAX = Jax()
_OTHERS = (("cupy", "ndarray", CuPy()), ("torch", "Tensor", PyTorch()), ("jax", "Array", JAX))


def family_of(x: Any) -> NumPy:
    if type(x) is not np.ndarray:
        for module, name, family in _OTHERS:
            if isinstance(x, getattr(sys.modules.get(module), name, ())):
                return family
    return NUMPY


def row_major(shape: tuple[int, ...]) -> tuple[int, ...]:
    strides = [1] * len(shape)
    for axis in range(len(shape) - 1, 0, -1):
        strides[axis - 1] = strides[axis] * shape[axis]
    return tuple(strides)


def on_host(x: Any) -> NDArray[Any]:
    return np.asarray(family_of(x).on_host(x))


def is_row_major(family: NumPy, x: Array) -> bool:
    steps = zip(x.shape, family.strides(x), row_major(tuple(x.shape)), strict=True)
    return 0 in x.shape or all(size == 1 or step == wanted for size, step, wanted in steps)


def packed(family: NumPy, x: Array) -> Array:
    if is_row_major(family, x):
        return x
    copy = family.empty(tuple(x.shape), family.dtype(x), x)
    copy[...] = x
    return copy
