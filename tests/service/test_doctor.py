import os

import numpy as np
import pytest

from driver_monitor import MonitorError, Settings, load_settings
from driver_monitor.service.checkup import Checkup
from driver_monitor.service.libraries import check_library
from tests.support import ProgramCamera, command, listen, scene, started, until, with_noise


def check(subject, settings, *, of_service=False):
    return dict(Checkup(settings, of_service=of_service).checks())[subject]()


def test_a_sound_installation_passes(tmp_path):
    camera = ProgramCamera(tmp_path)
    camera.show(*with_noise(scene(shape=camera.SHAPE)))
    result = command("doctor", "--config", camera.config)
    assert result.returncode == 0, result.stdout
    subjects = {line.split()[1] for line in result.stdout.splitlines()}
    assert subjects >= {"cv2", "dlib", "settings", "models", "service", "endpoint", "source"}
    assert "gives 320×240" in result.stdout


def test_every_failure_is_listed_with_its_fix(tmp_path):
    (tmp_path / "own.toml").write_text("emotion.model = 'own.toml'")
    flags = "--source", "97", "--endpoint", "tcp://0.0.0.0:5555", "--config", tmp_path / "own.toml"
    result = command("doctor", *flags)
    failures = [line for line in result.stdout.splitlines() if line.startswith("FAIL")]
    assert (result.returncode, result.stderr) == (1, "")
    for line, fix in zip(failures, ["copy it again", "make keys", "plug it in"], strict=True):
        assert fix in line


def test_two_opencvs_are_noticed(tmp_path, monkeypatch):
    (tmp_path / "opencv_python-4.10.0.dist-info").mkdir()
    (tmp_path / "opencv_python-4.10.0.dist-info/METADATA").write_text("Name: opencv-python\n")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(MonitorError, match="pip uninstall opencv-python opencv-python-headless"):
        check_library("cv2")


@pytest.mark.parametrize(
    ("module", "cause"),
    [
        ("__version__ = '19.4.0'", r"19\.4\.0 is older than"),
        ("raise ImportError('libX11.so.6 is missing')", "libX11.* pip install"),
        (
            "import os, resource; resource.setrlimit(resource.RLIMIT_CORE, (0, 0)); "
            "os.kill(os.getpid(), 4)",
            "this CPU lacks",
        ),
    ],
)
def test_a_library_that_is_old_or_does_not_load_is_named(tmp_path, monkeypatch, module, cause):
    (tmp_path / "dlib.py").write_text(module)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with pytest.raises(MonitorError, match=cause):
        check_library("dlib")


def test_a_covered_lens_and_a_failing_program_are_noticed(tmp_path):
    camera = ProgramCamera(tmp_path)
    with pytest.raises(MonitorError, match="no cameras available"):
        check("source", load_settings(camera.config))
    camera.show(np.zeros(camera.SHAPE, np.uint8))
    with pytest.raises(MonitorError, match="uncover the lens"):
        check("source", load_settings(camera.config))


def test_a_running_daemon_is_asked_about_its_camera_and_is_not_disturbed(endpoint):
    with listen(endpoint) as subscriber, started("run", "--source", "97", "--endpoint", endpoint):
        before = until(subscriber, "camera_lost")[-1]
        checks = dict(Checkup(Settings(endpoint=endpoint), of_service=False).checks())
        assert "a daemon publishes" in checks["endpoint"]()
        with pytest.raises(MonitorError, match="lost its camera"):
            checks["source"]()
        named = command("doctor", "--endpoint", endpoint, "--source", "missing.mp4")
        assert "missing.mp4" in named.stdout
        with listen(endpoint) as newcomer:
            assert newcomer.receive(30).run_id == before.run_id


@pytest.mark.parametrize(
    ("active", "enabled", "subject", "fix"),
    [
        ("failed", "enabled", "service", "journalctl"),
        ("active", "disabled", "service", "systemctl enable"),
        ("active", "enabled", "endpoint", "usermod -aG driver-monitor"),
    ],
)
def test_the_services_state_is_read(tmp_path, monkeypatch, endpoint, active, enabled, subject, fix):
    lines = f"LoadState=loaded ActiveState={active} SubState=dead UnitFileState={enabled}"
    (tmp_path / "systemctl").write_text(f"#!/bin/sh\nprintf '%s\\n' {lines}\n")
    (tmp_path / "systemctl").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    with pytest.raises(MonitorError, match=fix):
        check(subject, Settings(endpoint=endpoint), of_service=True)
