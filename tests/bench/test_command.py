import json
import os
import subprocess
import sys
import time
from pathlib import Path

import msgspec
import pytest

from driver_monitor import MonitorError, Settings
from driver_monitor.bench.daemon import time_daemon
from driver_monitor.bench.report import Report, judge
from driver_monitor.expression.catalogue import SUFFIXES
from tests.support import assert_refused, children, scene, started, write_image, write_video

BENCH = "from driver_monitor.cli.bench import main; main()"


def bench(*arguments, program=BENCH):
    command = [sys.executable, "-c", program, "--seconds", "0.4", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    path = tmp_path_factory.mktemp("bench") / "first.json"
    return bench("--json", path, "--fps", "10", "--cpu-budget", "100"), path


def test_it_measures_every_model_stage_and_pace(first):
    result, path = first
    report = Report.read(path)
    assert result.returncode == (0 if report.verdict.fits else 1), result.stderr
    face_models = {"detector", "landmarks", "follower", "verifier", "eyes", "pose"}
    assert set(report.models) == {*face_models, *SUFFIXES}
    assert len({phase.title for phase in report.phases}) == 4
    for phase in report.phases:
        *parts, whole = phase.stages.values()
        assert ("emotion" in phase.stages) == (phase.scene == "tracking")
        assert 0 < sum(part.cpu_ms for part in parts) < whole.cpu_ms
        assert 0 < whole.wall.p50_ms <= whole.wall.p99_ms <= whole.wall.worst_ms
    assert min(report.daemon.cpu_ms, report.daemon.latency.p50_ms, report.daemon.peak_mb) > 0
    assert f"{report.models['wrf'].parameters:,}" in result.stdout
    assert "as published" in result.stdout


def test_a_users_footage_on_the_base_install_over_budget(first, tmp_path):
    clip = write_video(tmp_path / "my drive.mp4", [scene((160, 120, 110), shape=(240, 320))] * 9)
    result = bench(
        *("--source", clip, "--cpu-budget", "0.01", "--json", "-", "--compare", first[1]),
        program=f"import sys; sys.modules['onnxruntime'] = None; {BENCH}",
    )
    report = json.loads(result.stdout)
    assert (result.returncode, report["verdict"]["fits"]) == (1, False)
    assert report["frame_size"] == [320, 240]
    assert "pip install" in report["skipped"]["fused"]
    assert "The frame size was 640×480, and is 320×240." in result.stderr
    assert f"{Report.read(first[1]).daemon.peak_mb:.2f}" in result.stderr


def test_a_cars_settings_with_a_turned_camera_keys_and_no_emotion(tmp_path):
    config = tmp_path / "car.toml"
    config.write_text(
        'source = "command"\nendpoint = "tcp://*:5555"\nemotion.enabled = false\n'
        'camera = {rotation_deg = 90, command = ["cat", "a,b"]}\nface.region = [0.7, 0, 1, 1]\n'
        'curve = {secret_key = "monitor.key_secret", allowed_keys = "allowed"}\n'
    )
    result = bench("--config", config, "--json", "-")
    assert result.stderr == ""
    report = msgspec.json.decode(result.stdout, type=Report)
    assert (report.frame_size, report.classifier) == ((480, 640), None)
    assert "landmarks" in report.phases[0].stages
    assert "emotion" not in report.phases[0].stages


def test_one_picture_at_a_slow_rate_counts_no_heartbeat_as_a_frame(tmp_path):
    picture = write_image(tmp_path / "driver.png", scene((320, 240, 200)))
    result = bench("--source", picture, "--fps", "2", "--seconds", "1", "--json", "-")
    assert 0 < msgspec.json.decode(result.stdout, type=Report).daemon.fps < 3


def test_sigterm_leaves_no_daemon_and_no_frames(tmp_path):
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    with started("--seconds", "0.4", program=[sys.executable, "-c", BENCH], env=environment) as run:
        while not list(tmp_path.glob("*/frames")) or not (daemons := children(run)):
            assert run.poll() is None
            time.sleep(0.02)
        time.sleep(0.1)
        run.terminate()
        assert run.wait(10) == 1
    assert not Path("/proc", daemons[0]).exists()
    assert not list(tmp_path.glob("*/frames"))


def test_the_verdict_weighs_the_dearer_scene_and_the_slow_frames(first):
    report = Report.read(first[1])
    for phase in report.phases:
        phase.stages["whole"].cpu_ms = 10 if phase.scene == "searching" else 5
        phase.stages["whole"].wall.p99_ms = 90 if phase.scene == "searching" else 20
    report.daemon.cpu_ms = 6

    def failures(fps, budget):
        return " ".join(judge(report.phases, report.daemon, fps, budget).failures)

    assert failures(30, 31) == ""
    assert "30.0% of a core" in failures(30, 29)
    assert "p99 is 20.0 ms" in failures(60, 100)


def test_bad_input_is_refused(tmp_path):
    clip = write_video(tmp_path / "empty.mp4", [scene()] * 3)
    before = clip.read_bytes()
    assert_refused(bench("--source", clip), "no face")
    assert_refused(bench("--compare", clip), clip, "not a whole dm-bench report")
    assert_refused(bench("--json", clip), "overwrite")
    assert_refused(bench("--cpu-budget", "nan"), "--cpu-budget")
    assert clip.read_bytes() == before


def test_a_daemon_that_cannot_start_says_why(tmp_path, endpoint):
    with pytest.raises(MonitorError, match=r"the daemon failed: .*no file at .*gone\.mp4"):
        time_daemon(Settings(), tmp_path / "gone.mp4", endpoint, 1)
