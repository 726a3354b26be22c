import os

import pytest

from tests.support import (
    assert_refused,
    command,
    demo_frames,
    json_lines,
    scene,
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


def test_one_unreadable_file_is_reported_and_the_others_are_done(tmp_path):
    good = write_image(tmp_path / os.fsdecode(b"caf\xe9.png"), scene((320, 240, 200)))
    (tmp_path / "bad.mp4").write_bytes(bytes(1000))
    lines, result = analyze(tmp_path / "bad.mp4", good)
    assert_refused(result, "bad.mp4")
    assert [line["status"] for line in lines] == ["ok"]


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
