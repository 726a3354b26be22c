"""The daemon in its own process, as a subscriber sees it."""

import json
import signal
from itertools import pairwise

import pytest
import zmq

from driver_monitor.expression.emotions import EMOTIONS
from tests.support import (
    assert_refused,
    command,
    demo_frames,
    json_lines,
    listen,
    scene,
    started,
    until,
    write_image,
    write_video,
)


@pytest.fixture
def clip(tmp_path):
    return write_video(tmp_path / "clip.mp4", demo_frames()[70:100], fps=20)


def test_a_recording_plays_at_its_own_rate_and_ends_with_stopped(clip, endpoint):
    with (
        listen(endpoint) as subscriber,
        started("run", "--source", clip, "--endpoint", endpoint) as daemon,
    ):
        states = until(subscriber, "stopped")
        assert daemon.wait(10) == 0
    read = [state for state in states if state.status == "ok"]
    assert len(read) >= 25
    assert {state.emotion.label for state in read} == {"happiness"}
    assert {(state.run_id, state.origin) for state in states} == {(states[0].run_id, "recording")}
    assert all(second.seq == first.seq + 1 for first, second in pairwise(states))
    assert all(state.capture_ns <= state.publish_ns for state in read)
    assert read[-1].capture_ns - read[0].capture_ns >= (len(read) - 3) * 50e6


def test_any_language_reads_a_message_with_one_recv(clip, endpoint):
    with zmq.Context() as context, context.socket(zmq.SUB) as socket:
        socket.conflate, socket.rcvtimeo, socket.linger = True, 30_000, 0
        socket.subscribe(b"")
        socket.connect(endpoint)
        with started("run", "--source", clip, "--endpoint", endpoint, "--loop"):
            while (message := json.loads(*socket.recv_multipart()))["status"] != "ok":
                pass
    assert set(message) == set(json.loads(command("schema").stdout)["properties"])
    assert (message["schema_version"], message["valid_for_ms"]) == (1, 1000)
    assert set(message["face"]) == {"box", "quality"}
    assert list(message["emotion"]["probabilities"]) == list(EMOTIONS)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_loop_goes_on_until_a_signal(tmp_path, endpoint, number):
    image = write_image(tmp_path / "face.png", scene((320, 240, 200)))
    with (
        listen(endpoint) as subscriber,
        started("run", "--source", image, "--endpoint", endpoint, "--loop") as daemon,
    ):
        assert len({until(subscriber, "ok")[-1].capture_ns for _ in range(10)}) == 10
        daemon.send_signal(number)
        until(subscriber, "stopped")
        assert (daemon.wait(10), daemon.stderr.read()) == (0, "")


def test_a_busy_endpoint_is_refused_and_a_crashed_daemons_is_reclaimed(endpoint):
    arguments = "run", "--source", "demo", "--endpoint", endpoint, "--loop"
    with listen(endpoint) as subscriber:
        with started(*arguments):
            first = subscriber.receive(30).run_id
            assert_refused(command(*arguments), "in use", "--endpoint")
            with listen(endpoint) as newcomer:
                assert newcomer.receive(30).run_id == first
        with started(*arguments):
            while subscriber.receive(30).run_id == first:
                pass


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_watch_finds_the_daemon_and_marks_a_recording(flags):
    with (
        started("watch", "--until-stopped", *flags) as watch,
        started("run", "--source", "demo", "--loop") as daemon,
    ):
        lines = [watch.stdout.readline()]
        while lines[-1] and "neutral" not in lines[-1]:
            lines.append(watch.stdout.readline())
        daemon.terminate()
        rest = watch.stdout.read()
        assert watch.wait(10) == 0
    if flags:
        assert json_lines(rest)[-1]["status"] == "stopped"
    else:
        assert lines[-1] == "[RECORDING, not a live camera] ok: neutral\n"


def test_watch_says_when_nobody_publishes(endpoint):
    with started("watch", "--endpoint", endpoint) as watch:
        assert watch.stdout.readline().startswith("unknown: no message came")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("missing.mp4", None, "no file"),
        ("empty.mp4", b"", "empty"),
        ("notes.txt", b"words\n" * 999, "not a video"),
        ("broken.png", b"\x89PNG\r\n\x1a\n" + bytes(99), "not an image"),
        ("", None, "holds no images"),
    ],
)
def test_a_bad_source_gets_one_line(tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    assert_refused(command("run", "--source", tmp_path / name), tmp_path / name, cause)


def test_a_device_that_is_no_camera_gets_one_line():
    assert_refused(command("run", "--source", "/dev/null"), "no V4L2 camera")


def test_a_recordings_unlit_frames_are_dropped_too(tmp_path, endpoint):
    frames = [frame // (1 if n % 3 == 0 else 30) for n, frame in enumerate(demo_frames()[:24])]
    with (
        listen(endpoint) as subscriber,
        started("run", "--source", write_video(tmp_path / "a.mp4", frames), "--endpoint", endpoint),
    ):
        states = until(subscriber, "stopped")
    assert {state.status for state in states} - {"starting", "stopped"} == {"ok"}
    assert len({state.capture_ns for state in states} - {None}) <= 8


def test_a_bad_setting_or_model_gets_one_line(tmp_path):
    assert_refused(command("run", "--classifier", "magic"), "classifier", "wrf")
    assert_refused(command("run", "--config", tmp_path / "none.toml"), "none.toml")
    (tmp_path / "own.toml").write_text("emotion.model = 'own.toml'")
    assert_refused(command("run", "--config", tmp_path / "own.toml"), "damaged")


def test_one_bad_image_does_not_stop_a_folder(tmp_path, endpoint):
    for index in range(20):
        write_image(tmp_path / f"{index}.png", demo_frames()[index])
    (tmp_path / "3.png").write_bytes((tmp_path / "3.png").read_bytes()[:5000])
    with (
        listen(endpoint) as subscriber,
        started("run", "--source", tmp_path, "--endpoint", endpoint) as daemon,
    ):
        assert until(subscriber, "stopped")[-1].seq == 20
        assert daemon.wait(10) == 2
        assert ["3.png" in line for line in daemon.stderr] == [True]


def test_real_drivers_and_clips_reach_a_subscriber(data, runtime):
    for source in [data / "kmu-fed", *sorted((data / "clips").iterdir())]:
        endpoint = f"ipc://{runtime}/{source.stem}.sock"
        with (
            listen(endpoint) as subscriber,
            started("run", "--source", source, "--endpoint", endpoint),
        ):
            states = [subscriber.receive(30) for _ in range(40)]
        assert {state.status for state in states[1:]} == {
            "no_face" if source.stem == "no-face" else "ok"
        }
