import json
import time
from contextlib import closing
from itertools import pairwise

import pytest

from driver_monitor import InputError, PublisherSilentError, Settings, Subscriber
from driver_monitor.service.replay import Replay
from tests.support import (
    assert_refused,
    command,
    demo_frames,
    json_lines,
    listen,
    started,
    until,
    write_video,
)

ASLEEP = {"status": "ok", "drowsiness": {"level": "sleep"}, "attention": {"level": "attentive"}}


@pytest.fixture
def record(tmp_path):
    def record(*lines, encoding="utf-8", newline="\n"):
        text = "".join(json.dumps(line) + newline for line in lines)
        (tmp_path / "drive.jsonl").write_bytes(text.encode(encoding))
        return tmp_path / "drive.jsonl"

    return record


def test_an_analyzed_drive_is_published_at_its_pace_with_fresh_times(tmp_path, endpoint):
    clip, drive = write_video(tmp_path / "a.mp4", demo_frames()[70:90], 20), tmp_path / "a.jsonl"
    command("analyze", clip, "--output", drive, check=True)
    began_ns = time.monotonic_ns()
    with (
        listen(endpoint) as subscriber,
        Subscriber(endpoint) as strict,
        started("run", "--replay", drive, "--endpoint", endpoint) as daemon,
    ):
        states = [state for state in until(subscriber, "stopped") if state.status == "ok"]
        assert daemon.wait(10) == 0
        with pytest.raises(PublisherSilentError, match="from a replay"):
            strict.receive(0.1)
    recorded = json_lines(drive.read_text())
    assert [state.as_dict()["emotion"] for state in states] == [
        line["emotion"] for line in recorded
    ]
    assert {state.origin for state in states} == {"replay"}
    assert states[0].run_id != recorded[0]["run_id"]
    assert all(began_ns < state.capture_ns <= state.publish_ns for state in states)
    assert states[-1].capture_ns - states[0].capture_ns >= 17 * 50e6


def test_a_watched_drive_loops_as_one_run_and_a_gap_holds_the_alarm(record, endpoint):
    drive = record(
        {"status": "starting", "publish_ns": 5 * 10**9},
        ASLEEP | {"publish_ns": 5 * 10**9, "capture_ns": 1, "events": {"microsleeps": 1}},
        ASLEEP | {"publish_ns": 6 * 10**9, "capture_ns": 2, "events": {"microsleeps": 2}},
        {"status": "stopped", "publish_ns": 6 * 10**9},
    )
    with (
        listen(endpoint) as subscriber,
        started("run", "--replay", drive, "--endpoint", endpoint, "--loop") as daemon,
    ):
        states = until(subscriber, "camera_lost") + until(subscriber, "ok")
        states += until(subscriber, "camera_lost")
        daemon.terminate()
        stopped = until(subscriber, "stopped")[-1]
        assert daemon.wait(10) == 0
    statuses = [state.status for state in states]
    assert not {"starting", "stopped"} & set(statuses[statuses.index("ok") :])
    assert all(b.seq == a.seq + 1 for a, b in pairwise(states))
    assert [states[-1].events.microsleeps, stopped.attention.level] == [3, "unknown"]
    assert (stopped.drowsiness.level, stopped.drowsiness.held) == ("sleep", True)


def test_a_file_saved_on_windows_plays_and_emotion_can_be_left_out(record):
    emotion = {"classifier": "wrf", "label": "fear", "probabilities": {}, "smoothed": {}}
    path = record(ASLEEP | {"emotion": emotion}, encoding="utf-8-sig", newline="\r\n\r\n")
    with closing(Replay(path, Settings(emotion={"enabled": False}))) as replay:
        state = replay.next_state(5)
        assert (state.drowsiness.level, state.emotion) == ("sleep", None)
        with pytest.raises(EOFError):
            replay.next_state(5)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "cannot read"),
        (b"\n", "no messages"),
        (b'{"status": "stopped"}', "no messages"),
        (b"\xff" * 10**6, "line 1 .* is not a message"),
        (b'\n{"status": "fine"}', "line 2 .*'fine'.*status"),
        (b'{"status": "ok", "head": {"yaw_deg": NaN}}', "line 1 .*invalid character .byte 37"),
    ],
    ids=["missing", "empty", "only the end", "binary", "bad status", "NaN"],
)
def test_a_bad_recording_is_named(tmp_path, content, cause):
    if content:
        (tmp_path / "drive.jsonl").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        Replay(tmp_path / "drive.jsonl", Settings(loop=True))


def test_a_recording_that_is_cut_short_plays_up_to_there(record, endpoint):
    drive = record(ASLEEP, ASLEEP, ASLEEP)
    drive.write_bytes(drive.read_bytes()[:-9])
    with (
        listen(endpoint) as subscriber,
        started("run", "--replay", drive, "--endpoint", endpoint) as daemon,
    ):
        assert [state.status for state in until(subscriber, "stopped")].count("ok") == 2
        assert daemon.wait(10) == 2
        assert "line 3" in daemon.stderr.read()


def test_a_replay_has_no_source(record):
    assert_refused(command("run", "--replay", record(ASLEEP), "--source", "demo"), "one of them")


def test_the_images_of_a_folder_are_one_recording_and_the_next_folder_is_another(record):
    drive = record(
        *(
            ASLEEP
            | {"source": f"{folder}/{frame}.png", "frame": frame, "capture_ns": frame * 10**8}
            | {"events": {"microsleeps": min(frame, 1)}}
            for folder in "ab"
            for frame in range(3)
        )
    )
    with closing(Replay(drive, Settings())) as replay:
        states = [replay.next_state(5) for _ in range(6)]
    assert [state.events.microsleeps for state in states] == [0, 1, 1, 1, 2, 2]


@pytest.mark.parametrize(
    ("recorded", "expected"), [([0, 1, 0], [0, 1, 1, 1, 2, 2]), ([4, 4, 5], [4, 4, 5, 5, 5, 6])]
)
def test_totals_never_fall_and_a_lap_adds_only_its_own_events(record, recorded, expected):
    drive = record(*({"status": "ok", "events": {"yawns": count}} for count in recorded))
    with closing(Replay(drive, Settings(loop=True))) as replay:
        assert [replay.next_state(5).events.yawns for _ in expected] == expected
