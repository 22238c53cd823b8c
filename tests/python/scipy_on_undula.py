"""A pytest plugin that makes Undula SciPy's only FFT backend, and counts the calls it gets."""

import multiprocessing
import threading

import pytest
import scipy.fft
import undula


class CountingBackend:
    __ua_domain__ = undula.scipy_backend.__ua_domain__
    lock = threading.Lock()
    served = 0
    declined_types = set()

    @classmethod
    def __ua_function__(cls, method, args, kwargs):
        result = undula.scipy_backend.__ua_function__(method, args, kwargs)
        with cls.lock:
            if result is NotImplemented:
                cls.declined_types.add(args[0].dtype.name)
                pytest.skip("long double is declined")
            cls.served += 1
        return result


scipy.fft.set_global_backend(CountingBackend, only=True)
# SciPy's tests start their worker processes from a server, which needs the backend too.
multiprocessing.set_forkserver_preload([__name__])


def pytest_terminal_summary(terminalreporter):
    declined = " ".join(sorted(CountingBackend.declined_types))
    terminalreporter.write_line(
        f"Undula served {CountingBackend.served} calls and declined [{declined}]"
    )
