"""What Linux says about the computer."""

import os
import platform
from contextlib import suppress
from pathlib import Path

from driver_monitor.bench.report import Board

# The vector instructions that NumPy, OpenCV, dlib and onnxruntime choose their code by.
_FEATURES = {
    "sse4_2", "avx", "avx2", "fma", "avx512f", "avx512_vnni",
    "neon", "asimd", "asimdhp", "asimddp", "sve", "sve2",
}  # fmt: skip
_ARM_CORES = {
    "0xd03": "Cortex-A53", "0xd07": "Cortex-A57", "0xd08": "Cortex-A72",
    "0xd0b": "Cortex-A76", "0xd42": "Cortex-A78AE",
}  # fmt: skip
# A Raspberry Pi's firmware sets these bits while they hold, and 16 places higher once they did.
_PI_FLAGS = ("under-voltage", "frequency capped", "throttled", "soft temperature limit")
_CPU = "sys/devices/system/cpu/cpu0"


def read_board(root: Path = Path("/")) -> Board:
    """The board as it is now. Read it after the work, so that its heat shows."""
    pairs = (line.partition(":") for line in (_text(root / "proc/cpuinfo") or "").splitlines())
    cpu = {name.strip(): value.strip() for name, _, value in pairs}
    temperatures = _texts(root, "sys/class/thermal/thermal_zone*/temp")
    max_khz = _text(root / _CPU / "cpufreq/scaling_max_freq")
    return Board(
        model=_text(root / "proc/device-tree/model")
        or _text(root / "sys/class/dmi/id/product_name"),
        machine=platform.machine(),
        cpu=_ARM_CORES.get(cpu.get("CPU part", "")) or cpu.get("model name"),
        cores=len(os.sched_getaffinity(0)),
        features=sorted(_FEATURES.intersection(cpu.get("flags", cpu.get("Features", "")).split())),
        governor=_text(root / _CPU / "cpufreq/scaling_governor"),
        max_mhz=int(max_khz) / 1000 if max_khz else None,
        # Some Jetsons have a zone for the power chip, which always says 100 °C.
        temperature_c=max((int(t) / 1000 for t in temperatures if t != "100000"), default=None),
        throttling=_throttling(root),
    )


def _throttling(root: Path) -> list[str] | None:
    signs: dict[str, bool] = {}
    for text in _texts(root, "sys/devices/platform/soc*/*firmware/get_throttled"):
        for bit, name in enumerate(_PI_FLAGS):
            signs[f"{name} now"] = bool(int(text, 16) >> bit & 1)
            signs[f"{name} since boot"] = bool(int(text, 16) >> (16 + bit) & 1)
    if count := _text(root / _CPU / "thermal_throttle/core_throttle_count"):
        signs["throttled since boot"] = count != "0"
    for device in sorted(root.glob("sys/class/thermal/cooling_device*")):
        if "cpu" in (kind := _text(device / "type") or ""):
            signs[f"{kind} slows the CPU now"] = _text(device / "cur_state") not in (None, "0")
    return [name for name, holds in signs.items() if holds] if signs else None


def _texts(root: Path, pattern: str) -> list[str]:
    return [text for path in root.glob(pattern) if (text := _text(path))]


def _text(path: Path) -> str | None:
    # A sensor that is switched off refuses the read, which Python may report as a TypeError.
    with suppress(OSError, TypeError):
        return path.read_text(errors="replace").strip("\0\n ")
    return None
