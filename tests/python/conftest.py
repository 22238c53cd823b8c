import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
COMMAND = os.environ.get("UNDULA_COMMAND", str(ROOT / "build/release/undula"))
BUILD = Path(COMMAND).parent


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["UNDULA_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))
    os.environ.pop("UNDULA_DEVICE", None)


@pytest.fixture(scope="session")
def command():
    def run(*arguments, status=0, **options):
        # Python's copy of the environment, since an OpenCL loader may have cut up this process's.
        result = subprocess.run(
            [COMMAND, *map(str, arguments)],
            capture_output=True,
            check=False,
            env=os.environ,
            **options,
        )
        result.stderr = result.stderr.decode()
        assert result.returncode == status, result.stderr
        return result

    return run


@pytest.fixture(params=["cpu", "cuda", "opencl-gpu", "opencl-cpu"])
def device(request, command):
    """The name of a device of each kind. GPUs are listed before the CPU, and the others after."""
    names = [line.split()[0] for line in command("devices").stdout.decode().splitlines()[::2]]
    cut = names.index("cpu")
    family, _, kind = request.param.partition("-")
    for name in names[cut:] if "cpu" in (family, kind) else names[:cut]:
        if name.startswith(family):
            return name
    pytest.skip(f"there is no {request.param} device")


@pytest.fixture
def reference_data():
    if "UNDULA_REFERENCE_DATA" not in os.environ:
        pytest.skip("UNDULA_REFERENCE_DATA is not set")
    return Path(os.environ["UNDULA_REFERENCE_DATA"])
