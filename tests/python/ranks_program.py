"""Run by mpirun: transforms over the ranks agree with NumPy's. The argument names the device."""

import sys

import numpy as np
import pytest
from mpi4py import MPI
from undula.distributed import Plan

WORLD = MPI.COMM_WORLD
DEVICE = sys.argv[1]


def compare(comm, shape, dtype, **options):
    random = np.random.default_rng(1)
    is_real = np.dtype(dtype).kind == "f"
    whole = random.normal(size=shape) + (0 if is_real else 1j * random.normal(size=shape))
    spectrum = (np.fft.rfftn if is_real else np.fft.fftn)(whole)
    forward = Plan(comm, shape, dtype, device=DEVICE, **options)
    back = Plan(
        comm,
        shape,
        dtype,
        inverse=True,
        in_box=forward.out_box,
        out_box=forward.in_box,
        device=DEVICE,
    )
    bound = 30 * np.finfo(dtype).eps
    found = forward(whole[forward.in_box].astype(dtype))
    assert comm.allreduce(found.size) == spectrum.size
    np.testing.assert_allclose(found, spectrum[forward.out_box], 0, bound * whole.size**0.5)
    np.testing.assert_allclose(back(found), whole[forward.in_box], 0, bound)


compare(WORLD, (9, 10, 12), "float32", decomposition="pencils", transposed=True)
compare(WORLD, (600,), "complex128")
if DEVICE == "cpu" or "--all" in sys.argv:
    own = slice(WORLD.rank**2, None if WORLD.rank + 1 == WORLD.size else (WORLD.rank + 1) ** 2)
    compare(WORLD, (31, 17), "complex64", in_box=(slice(None), own))
    compare(WORLD, (2, 5, 3), "float64")
    compare(WORLD, (130, 128, 126), "complex128")
    compare(WORLD, (3 << 19,), "complex64")
    compare(WORLD.Split(WORLD.rank % 2), (20, 24), "float64")

# One rank's mistake is raised on all.
plan = Plan(WORLD, (12, 12), device=DEVICE)
with pytest.raises(ValueError, match="input must be complex128 of shape"):
    plan(np.zeros((1, 1) if WORLD.rank + 1 == WORLD.size else plan.in_shape, complex))
