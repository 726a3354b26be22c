import os
import pty
import signal
import subprocess
import time
from contextlib import suppress

import cv2
import pytest

from driver_monitor.camera.video import read_video
from tests.support import (
    COMMAND,
    assert_refused,
    command,
    demo_frames,
    json_lines,
    scene,
    started,
    write_image,
    write_video,
)


def analyze(*arguments):
    result = command("analyze", *arguments, "--output", "-")
    return json_lines(result.stdout), result


def test_each_frame_gets_a_line_and_each_recording_starts_afresh(tmp_path):
    smile = write_video(tmp_path / "smile.mp4", demo_frames()[70:80], fps=10)
    calm = write_video(tmp_path / "calm.mp4", demo_frames()[:5])
    assert command("analyze", smile, calm, "--output", tmp_path / "out.jsonl").returncode == 0
    lines = json_lines((tmp_path / "out.jsonl").read_text())
    assert [(line["source"], line["frame"]) for line in lines] == [
        *((str(smile), index) for index in range(10)),
        *((str(calm), index) for index in range(5)),
    ]
    assert [line["capture_ns"] for line in lines[:10]] == list(range(0, 10**9, 10**8))
    assert [line["emotion"]["label"] for line in lines] == ["happiness"] * 10 + ["neutral"] * 5


def test_images_are_stills_unless_fps_makes_them_a_recording(tmp_path):
    for name, expression in (("deep/2.png", "happiness"), ("deep/10.png", "surprise")):
        write_image(tmp_path / name, scene((320, 240, 200), expression=expression))
    stills, _ = analyze(tmp_path)
    assert [line["emotion"]["label"] for line in stills] == ["happiness", "surprise"]
    assert stills[1]["emotion"]["smoothed"] == stills[1]["emotion"]["probabilities"]
    sequence, _ = analyze(tmp_path, "--fps", 50)
    assert [(line["frame"], line["capture_ns"]) for line in sequence] == [(0, 0), (1, 20_000_000)]
    assert sequence[1]["emotion"]["label"] == "happiness"


def test_it_says_when_frames_are_too_far_apart_for_an_alarm(tmp_path, monkeypatch):
    write_image(tmp_path / "1.png", scene((320, 240, 200)))
    lines, result = analyze(tmp_path, "--fps", 1)
    assert (result.returncode, len(lines)) == (0, 1)
    assert "stream.max_gap_s above 1" in result.stderr
    monkeypatch.setenv("DM_STREAM__MAX_GAP_S", "1.5")
    assert analyze(tmp_path, "--fps", 1)[1].stderr == ""


def test_one_unreadable_file_is_reported_and_the_others_are_done(tmp_path):
    good = write_image(tmp_path / os.fsdecode(b"caf\xe9.png"), scene((320, 240, 200)))
    (tmp_path / "bad.mp4").write_bytes(bytes(1000))
    lines, result = analyze(tmp_path / "bad.mp4", good)
    assert_refused(result, "bad.mp4")
    assert [line["status"] for line in lines] == ["ok"]


@pytest.mark.parametrize(("flags", "fps"), [([], 30), (["--fps", 10], 10)])
def test_a_raw_stream_is_timed_by_the_rate_that_is_given(tmp_path, flags, fps):
    (tmp_path / "drive.MJPEG").write_bytes(cv2.imencode(".jpg", scene())[1].tobytes() * 4)
    lines, result = analyze(tmp_path / "drive.MJPEG", *flags)
    assert [line["capture_ns"] * fps / 1e9 for line in lines] == pytest.approx([0, 1, 2, 3])
    assert (result.returncode, "give --fps" in result.stderr) == (0, not flags)


def test_a_video_that_is_only_named_like_a_raw_stream_keeps_its_times(tmp_path):
    clip = write_video(tmp_path / "a.mp4", [scene()] * 3, 10).rename(tmp_path / "a.h264")
    lines, result = analyze(clip)
    assert ([line["capture_ns"] for line in lines], result.stderr) == ([0, 10**8, 2 * 10**8], "")


def test_a_users_own_folder_may_be_called_demo(tmp_path):
    write_image(tmp_path / "demo/1.png", scene())
    result = command("analyze", "./demo/", "--output", "-", cwd=tmp_path)
    assert [line["source"] for line in json_lines(result.stdout)] == ["demo/1.png"]


def test_a_folders_videos_are_analysed_too(tmp_path):
    write_video(tmp_path / "a.avi", demo_frames()[:3], codec="MJPG")
    write_image(tmp_path / "b.jpg", scene())
    assert [line["status"] for line in analyze(tmp_path)[0]] == ["ok"] * 3 + ["no_face"]


@pytest.mark.parametrize("output", ["clip.mp4", "other.mp4", "link.jsonl"])
def test_the_output_never_overwrites_a_recording(tmp_path, output):
    clip = write_video(tmp_path / "clip.mp4", demo_frames()[:3])
    (tmp_path / "other.mp4").write_bytes(clip.read_bytes())
    (tmp_path / "link.jsonl").symlink_to(clip)
    before = clip.read_bytes()
    assert_refused(command("analyze", clip, "--output", tmp_path / output), "--output")
    assert (tmp_path / output).read_bytes() == before


def test_a_mistyped_input_leaves_the_last_output_alone(tmp_path):
    (tmp_path / "out.jsonl").write_text("earlier\n")
    assert_refused(
        command("analyze", tmp_path / "typo.mp4", "--output", tmp_path / "out.jsonl"), "typo"
    )
    assert (tmp_path / "out.jsonl").read_text() == "earlier\n"


def test_an_output_that_cannot_be_written_is_named(tmp_path):
    assert_refused(
        command("analyze", "demo", "--output", tmp_path / "no/out.jsonl"), "cannot write"
    )


def test_a_folder_as_people_have_it_is_one_recording_in_order(tmp_path):
    names = ["frame1.PNG", "frame2.Jpg", "frame3 extra/é.png", "frame10.png"]
    folder = tmp_path / "Fahrt nach Köln"
    for name in names:
        write_image(folder / name, scene((320, 240, 200)))
    for stray in (".DS_Store", "._frame1.PNG", "Thumbs.db", "notes.txt"):
        (folder / stray).write_bytes(bytes(100))
    lines, result = analyze(folder, "--fps", 10)
    assert (result.returncode, result.stderr) == (0, "")
    read = [(line["source"], line["capture_ns"] // 10**8, line["status"]) for line in lines]
    order = [(0, 0), (1, 1), (3, 2), (2, 0)]
    assert read == [(str(folder / names[name]), tenths, "ok") for name, tenths in order]


def test_an_output_in_an_input_folder_does_not_overwrite_what_is_there(tmp_path):
    clip = write_video(tmp_path / "clip.mp4", demo_frames()[:3])
    before = clip.read_bytes()
    assert_refused(command("analyze", tmp_path, "--video-out", clip), "the input")
    assert clip.read_bytes() == before


def test_jobs_change_nothing_but_the_time_taken(tmp_path):
    for index, length in enumerate([60, 3, 10, 1]):
        write_video(tmp_path / f"{index}.mp4", demo_frames()[60 : 60 + length])
        write_image(tmp_path / f"{index}.png", scene((320, 240, 120 + 20 * index)))
    (tmp_path / "2 bad.mp4").write_bytes(bytes(1000))

    def outcome(jobs):
        lines, result = analyze(tmp_path, "--jobs", jobs, "--report", tmp_path / "report.html")
        assert_refused(result, "2 bad.mp4")
        assert len({line.pop("run_id") for line in lines}) == 1
        times = {"publish_ns": 0, "unix_ms": 0}
        return [line | times for line in lines], (tmp_path / "report.html").read_text()

    alone = outcome(1)
    assert [line["seq"] for line in alone[0]] == list(range(78))
    assert outcome(3) == alone


def test_a_bad_model_is_named_once_by_many_jobs(tmp_path, monkeypatch):
    monkeypatch.setenv("DM_EMOTION__MODEL", str(tmp_path / "missing.npz"))
    assert_refused(analyze("demo", "demo", "--jobs", 2)[1], "missing.npz")


def start_long_run(tmp_path, *arguments):
    inputs = ["demo"] * 200
    output = tmp_path / "out.jsonl"
    return started("analyze", *inputs, "--output", output, *arguments, start_new_session=True)


def wait_for_lines(process, tmp_path, number=20):
    output = tmp_path / "out.jsonl"
    while not output.exists() or output.read_bytes().count(b"\n") < number:
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.02)


def finished_lines(tmp_path):
    lines = json_lines((tmp_path / "out.jsonl").read_text())
    assert [line["seq"] for line in lines] == list(range(len(lines)))
    assert len(lines) >= 20
    return lines


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupted_run_finishes_every_output_with_what_it_has(tmp_path, number):
    report, video = tmp_path / "report.html", tmp_path / "out.mp4"
    with start_long_run(tmp_path, "--report", report, "--video-out", video) as process:
        wait_for_lines(process, tmp_path)
        process.send_signal(number)
        assert process.wait(60) == 1
        assert "interrupted" in process.stderr.read()
    assert sum(1 for _ in read_video(video)) == len(finished_lines(tmp_path))
    assert "interrupted" in report.read_text()


def test_a_report_says_so_when_another_output_cut_it_short(tmp_path):
    report = tmp_path / "report.html"
    with started("analyze", *["demo"] * 200, "--output", "-", "--report", report) as process:
        for _ in range(20):
            process.stdout.readline()
        process.stdout.close()
        assert process.wait(60) == 1
    assert "not complete" in report.read_text()


def test_ctrl_c_keeps_the_lines_of_every_job(tmp_path):
    with start_long_run(tmp_path, "--jobs", 2) as process:
        wait_for_lines(process, tmp_path, 250)  # Most of the first recording.
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(60) == 1
        assert len(process.stderr.readlines()) == 1
    assert [line["frame"] for line in finished_lines(tmp_path)].count(0) >= 2


def test_a_killed_run_keeps_whole_lines_and_leaves_no_job_behind(tmp_path):
    with start_long_run(tmp_path, "--jobs", 2) as process:
        wait_for_lines(process, tmp_path)
        process.kill()
        assert process.communicate(timeout=60) == ("", "")  # The jobs hold these pipes too.
    finished_lines(tmp_path)


def test_a_job_that_dies_is_reported(tmp_path):
    with start_long_run(tmp_path, "--jobs", 2) as process:
        wait_for_lines(process, tmp_path)
        jobs = subprocess.check_output(["pgrep", "--parent", str(process.pid)]).split()
        os.kill(int(jobs[-1]), signal.SIGKILL)
        assert process.wait(60) == 1
        assert "demo.mp4 died" in process.stderr.read()
    finished_lines(tmp_path)


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_a_terminal_gets_a_progress_bar_over_all_frames(tmp_path, jobs):
    clip = write_video(tmp_path / "clip.mp4", demo_frames()[:7])
    screen, terminal = pty.openpty()
    arguments = ["analyze", clip, clip, "--output", tmp_path / "out.csv", "--jobs", jobs]
    environment = os.environ | {"TQDM_MININTERVAL": "0", "TQDM_NCOLS": "80", "TQDM_NROWS": "24"}
    with subprocess.Popen([*COMMAND, *arguments], stderr=terminal, env=environment):
        os.close(terminal)
        shown = b""
        with os.fdopen(screen, "rb", buffering=0) as file, suppress(OSError):  # At the end: EIO.
            while True:
                shown += file.read(4096)
    assert b" 7/14 " in shown
    assert b" 14/14 " in shown
