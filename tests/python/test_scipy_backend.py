import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.fft
import undula


def test_scipys_own_tests_pass_with_undula_as_the_only_backend(tmp_path):
    modules = [
        f"scipy.fft.tests.test_{name}" for name in ("basic", "real_transforms", "multithreading")
    ]
    path = os.pathsep.join([str(Path(__file__).parent), str(Path(undula.__file__).parents[1])])
    result = subprocess.run(
        [
            sys.executable,
            "-m",
            "pytest",
            "-q",
            "-p",
            "scipy_on_undula",
            "-p",
            "no:cacheprovider",
            "--pyargs",
            *modules,
        ],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": path},
        capture_output=True,
        text=True,
        check=False,
    )
    print(result.stdout[-3000:])
    assert result.returncode == 0, result.stderr
    served, declined = re.search(
        r"served (\d+) calls and declined \[(.*)\]", result.stdout
    ).groups()
    assert int(served) > 10000
    assert set(declined.split()) <= {np.dtype(np.longdouble).name, np.dtype(np.clongdouble).name}


def test_long_double_is_declined_and_never_narrowed():
    x = np.ones(8, np.longdouble)
    with pytest.raises(TypeError, match="long double"):
        undula.fft.fft(x)
    with scipy.fft.set_backend(undula.scipy_backend):
        assert scipy.fft.fft(x).dtype == np.clongdouble
