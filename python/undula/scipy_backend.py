"""Runs `scipy.fft` on Undula: `scipy.fft.set_backend(undula.scipy_backend)`.

Long doubles and the Hankel transforms are declined, so SciPy's next backend takes them.
"""

from typing import Any

from . import fft
from ._request import LongDoubleError

__ua_domain__ = "numpy.scipy.fft"


def __ua_function__(method: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if method.__name__ not in fft.__all__:
        return NotImplemented
    try:
        return getattr(fft, method.__name__)(*args, **kwargs)
    except LongDoubleError:
        return NotImplemented
