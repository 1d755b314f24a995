"""Whether CUDA can run here, and if not, what is missing."""

import ctypes
import os
import sys
from importlib import import_module
from importlib.util import find_spec

import numpy as np

from .extras import install_command

_DRIVER_LIBRARY = "nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1"
_NOT_INITIALIZED, _NO_DEVICE = 3, 100


def _ask_driver() -> tuple[int, int] | None:
    """The driver's status and its major CUDA version, or None if there is no driver."""
    try:
        driver = ctypes.CDLL(_DRIVER_LIBRARY)
    except OSError:
        return None
    version = ctypes.c_int()
    driver.cuDriverGetVersion(ctypes.byref(version))
    return driver.cuInit(0), version.value // 1000


def _simulated() -> bool:
    return os.environ.get("NUMBA_ENABLE_CUDASIM") == "1"


def _has_extra() -> bool:
    return all(find_spec(package) for package in ("cupy", "numba_cuda"))


def missing_for_cuda() -> str | None:
    """What stops the cuda back end and how to mend it, or None if it can run."""
    if _simulated():
        return None
    status, version = _ask_driver() or (None, 12)
    extra = install_command("cuda13" if version >= 13 else "cuda12")
    missing = []
    if status is None or version < 12:
        missing.append(
            "no NVIDIA driver for CUDA 12 or later is installed (on Ubuntu, run `sudo ubuntu-drivers install`; "
            "in Docker, add `--gpus all`)"
        )
    elif status == _NO_DEVICE:
        missing.append("the driver sees no CUDA device (check `nvidia-smi` and CUDA_VISIBLE_DEVICES)")
    elif status == _NOT_INITIALIZED:
        missing.append("CUDA cannot start in a process forked after its parent used it (use the 'spawn' start method)")
    elif status != 0:
        missing.append(f"the driver failed to start a device, with CUDA error {status} (check `nvidia-smi`)")
    if not _has_extra():
        missing.append(f"the CUDA extra is not installed ({extra})")
    elif np.lib.NumpyVersion(np.__version__) >= "2.5.0":
        missing.append(f"Numba CUDA needs NumPy below 2.5, which the CUDA extra installs ({extra})")
    return ", and ".join(missing) or None


def device_count() -> int:
    """The number of CUDA devices. CUDA must be able to run."""
    return 1 if _simulated() else import_module("cupy").cuda.runtime.getDeviceCount()


def describe_devices() -> list[str]:
    """The name and memory of each CUDA device. CUDA must be able to run."""
    from cupy.cuda import runtime

    devices = map(runtime.getDeviceProperties, range(device_count()))
    return [f"{device['name'].decode()}, {device['totalGlobalMem'] / 2**30:.0f} GiB" for device in devices]
