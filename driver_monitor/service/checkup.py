"""Tries the models, the cameras, the endpoint and the service. It changes nothing."""

import os
import subprocess
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import get_args

from driver_monitor.camera.excerpt import first_frames, refuse
from driver_monitor.camera.picture import is_featureless
from driver_monitor.camera.sources import open_source
from driver_monitor.camera.v4l2 import offered_formats
from driver_monitor.config import Settings
from driver_monitor.errors import MonitorError
from driver_monitor.messages.client import PublisherSilentError, Subscriber
from driver_monitor.messages.curve import read_allowed, read_pair
from driver_monitor.messages.endpoints import SERVICE_ENDPOINT, is_local, user_endpoint
from driver_monitor.messages.publisher import Publisher, check_endpoint, check_unused
from driver_monitor.messages.schema import DriverState, Origin
from driver_monitor.monitor import Monitor

_UNIT = "driver-monitor.service"
_LOG = f"journalctl -u {_UNIT}"
_SAMPLE_S = 1.0
_BLOCKED = "the picture shows nothing: uncover the lens, and check the emitter"


class Checkup:
    """Each check says what it found, or raises `MonitorError` with the fix."""

    def __init__(self, settings: Settings, *, of_service: bool, source_named: bool = False) -> None:
        self._settings, self._of_service, self._source_named = settings, of_service, source_named
        self._endpoint = settings.endpoint or (SERVICE_ENDPOINT if of_service else user_endpoint())
        self._unit = _unit_properties()
        self._service_runs = of_service and self._unit.get("ActiveState") == "active"
        self._heard: DriverState | None = None

    def checks(self) -> Iterator[tuple[str, Callable[[], str]]]:
        """Each with its subject. Run them in this order."""
        yield "models", self._models
        for device in sorted(Path("/dev").glob("video[0-9]*")):
            yield "camera", partial(_describe_camera, device)
        yield "service", self._service
        yield "endpoint", self._publishing
        yield "source", partial(_try_source, self._settings) if self._source_named else self._source

    def _models(self) -> str:
        settings = self._settings
        Monitor(settings).self_test()
        emotion = settings.classifier if settings.emotion.enabled else "emotion off"
        return f"they pass the self-test, with {emotion}"

    def _service(self) -> str:
        unit = self._unit
        if unit.get("LoadState") != "loaded":
            return "not installed; deploy/install.sh installs it"
        if unit["ActiveState"] != "active":
            raise MonitorError(
                f"it is {unit['ActiveState']} ({unit['SubState']}): read {_LOG}, "
                f"and run systemctl restart {_UNIT}"
            )
        if unit["UnitFileState"] != "enabled":
            raise MonitorError(f"it will not start at boot: run systemctl enable {_UNIT}")
        return f"running, after {unit['NRestarts']} restarts; {unit['StatusText']}"

    def _publishing(self) -> str:
        endpoint, curve = self._endpoint, self._settings.curve
        path = check_endpoint(endpoint, curve)
        if path and self._service_runs and not os.access(path, os.W_OK):
            raise MonitorError(
                f"this user cannot open {path}: run sudo usermod -aG driver-monitor $USER, "
                "and log in again"
            )
        if curve.secret_key and curve.allowed_keys:
            read_pair(curve.secret_key)
            read_allowed(curve.allowed_keys)
            if self._service_runs:
                return f"{endpoint} has whole keys; only a subscriber's key can try it"
        elif is_local(endpoint):
            subscriber = Subscriber(endpoint, origins=get_args(Origin))
            with subscriber, suppress(PublisherSilentError):
                self._heard = subscriber.receive()
            if self._heard:
                return f"a daemon publishes from a {self._heard.origin} on {endpoint}"
        if self._service_runs:
            raise MonitorError(f"the service says nothing on {endpoint}: read {_LOG}")
        if path is None:
            Publisher(endpoint, curve).close()
        else:  # Binding would leave a lock, which under sudo the daemon could not open.
            check_unused(path)
            if self._settings.endpoint and not os.access(path.parent, os.W_OK):
                raise MonitorError(f"cannot write in {path.parent}: choose another --endpoint")
        return f"{endpoint} is free"

    def _source(self) -> str:
        if (heard := self._heard) and heard.origin == "camera":  # That daemon holds the camera.
            if heard.status == "camera_blocked":
                raise MonitorError(_BLOCKED)
            if heard.status == "camera_lost":
                log = _LOG if self._of_service else "what it prints"
                raise MonitorError(
                    f"the daemon has lost its camera: check the cable, and read {log}"
                )
            return (
                f"the daemon reads {heard.health.fps:.0f} frames a second, and says {heard.status}"
            )
        if self._service_runs:
            return "left to the service, which holds it"
        return _try_source(self._settings)


def _describe_camera(device: Path) -> str:
    formats = ", ".join(offered_formats(device)) or "no pictures"
    links = [str(link) for link in Path("/dev/v4l").glob("by-*/*") if link.resolve() == device]
    return f"{device} offers {formats}" + "".join(f"; also at {link}" for link in sorted(links))


def _try_source(settings: Settings) -> str:
    times_ns, blank = [], True
    with closing(open_source(settings, refuse)) as source:
        for frame in first_frames(source, _SAMPLE_S):
            times_ns.append(frame.capture_ns)
            height, width = frame.pixels.shape
            blank = blank and is_featureless(frame.pixels)
    if not times_ns or (source.origin == "camera" and len(times_ns) < 2):
        raise MonitorError(
            f"{settings.source} gives no new frames: check its cable, power and settings"
        )
    if blank:
        raise MonitorError(_BLOCKED)
    fps = (len(times_ns) - 1) * 1e9 / max(1, times_ns[-1] - times_ns[0])
    return f"{settings.source} gives {width}×{height} at {fps:.0f} frames a second"


def _unit_properties() -> dict[str, str]:
    """Nothing, where there is no systemd."""
    names = "LoadState,ActiveState,SubState,UnitFileState,NRestarts,StatusText"
    try:
        shown = subprocess.run(["systemctl", "show", "-p", names, _UNIT], capture_output=True)
    except FileNotFoundError:
        return {}
    return dict(line.split("=", 1) for line in shown.stdout.decode().splitlines())
