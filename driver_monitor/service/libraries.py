"""Checks the installed libraries without loading them here, since a bad one may crash."""

import re
import signal
import subprocess
import sys
from importlib import metadata

from driver_monitor.errors import MonitorError

# Each module, with the name of its package in this project's requirements.
LIBRARIES = {
    "numpy": "numpy",
    "cv2": "opencv-python-headless",
    "dlib": "dlib-bin",
    "zmq": "pyzmq",
    "msgspec": "msgspec",
}
_REINSTALL = "in the checkout, run pip install --constraint constraints.txt ."


def check_library(module: str) -> str:
    """A library's version, if it is installed once, loads and is new enough."""
    package = LIBRARIES[module]
    if len(rivals := _providers(package)) > 1:
        raise MonitorError(
            f"{' and '.join(rivals)} overwrite each other's files: "
            f"run pip uninstall {' '.join(rivals)}, and then pip install {package}"
        )
    code = f"import {module}; print({module}.__version__)"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, cwd="/")
    if result.returncode == -signal.SIGILL:
        raise MonitorError(
            f"{package} needs instructions that this CPU lacks: build it from source "
            "(for dlib, run pip uninstall dlib-bin, and then pip install dlib)"
        )
    if result.returncode:
        reason = (result.stderr.strip().splitlines() or ["it crashes"])[-1]
        raise MonitorError(f"it does not load ({reason}): {_REINSTALL}")
    version, least = result.stdout.split()[-1], _least_version(package)
    if _numbers(version) < _numbers(least):
        raise MonitorError(f"{version} is older than {least}: {_REINSTALL}")
    return version


def _providers(package: str) -> list[str]:
    """The installed builds of a library, such as `opencv-python` and `opencv-contrib-python`."""
    builds = re.compile(rf"{package.partition('-')[0]}(-bin|(-contrib)?-python(-headless)?)?")
    names = {(found.metadata["Name"] or "").replace("_", "-") for found in metadata.distributions()}
    return sorted(filter(builds.fullmatch, names))


def _least_version(package: str) -> str:
    requirements = " ".join(metadata.requires("driver-monitor") or [])
    found = re.search(rf"(?<![\w-]){package}>=([\d.]+)", requirements)
    return found[1] if found else "0"


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]
