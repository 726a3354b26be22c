"""The table and the annotated video, and what no output may overwrite."""

import csv
import os
import resource

import cv2
import numpy as np
import pytest

from driver_monitor import InputError
from driver_monitor.camera.video import video_length
from driver_monitor.views.outputs import Outputs
from tests.support import (
    assert_refused,
    command,
    demo_frames,
    json_lines,
    scene,
    write_image,
    write_video,
)


def read_table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def flat(value, name):
    if isinstance(value, dict):
        return {k: v for key in value for k, v in flat(value[key], f"{name}.{key}").items()}
    return {name: str(value)}


def test_the_table_says_what_the_lines_say(tmp_path, monkeypatch):
    monkeypatch.setenv("DM_FACE__PUBLISH_LANDMARKS", "true")
    clip = write_video(tmp_path / "a.mp4", [*demo_frames()[70:72], scene()], fps=10)
    line = json_lines(command("analyze", clip, "--output", "-").stdout)[1]
    assert command("analyze", clip, "--output", tmp_path / "a.CSV").returncode == 0
    _, row, empty = read_table(tmp_path / "a.CSV")
    face = line["face"]
    face["box"] = dict(zip(["x", "y", "width", "height"], face["box"], strict=True))
    face["landmarks"] = {n: {"x": x, "y": y} for n, (x, y) in enumerate(face["landmarks"])}
    expected = {"seq": "1", "source": str(clip), "frame": "1", "time_s": "0.1", "status": "ok"}
    for part in ("face", "emotion", "head", "eyes", "drowsiness", "attention", "events"):
        expected |= flat(line[part], part)
    assert row == expected
    assert (empty["status"], empty["face.box.x"], empty["emotion.label"]) == ("no_face", "", "")


def test_a_name_stays_text_in_a_spreadsheet(tmp_path):
    plain = ["été 1.png", 'a,"b";c.png']
    risky = ["=1+1.png", "+1.png", "-1.png", "@A1.png", "\t=1.png", "a\r\n=1.png"]
    for name in plain + risky:
        write_image(tmp_path / name, np.zeros((8, 8), np.uint8))
    write_video(tmp_path / "a.mp4", demo_frames()[:1]).rename(tmp_path / "2027-01-02")
    command("analyze", "--output", "t.csv", "--", *plain, *risky, "2027-01-02", cwd=tmp_path)
    names = [row["source"] for row in read_table(tmp_path / "t.csv")]
    assert names == plain + [f"./{name}" for name in [*risky, "2027-01-02"]]
    assert (tmp_path / "t.csv").read_bytes().startswith("\ufeff".encode())


def test_the_video_has_each_frame_with_its_landmarks_and_the_lines_have_none(tmp_path):
    clip = write_video(tmp_path / "a.mp4", [scene((420, 240, 200))] * 3 + [scene()], fps=12)
    still = write_image(tmp_path / "tall.png", scene((150, 300, 200), shape=(601, 301)))
    video = tmp_path / os.fsdecode(b"%02d caf\xe9.MP4")
    result = command("analyze", clip, still, "--output", "-", "--video-out", video, "--jobs", 2)
    assert (result.returncode, result.stderr) == (0, "")
    assert set(json_lines(result.stdout)[0]["face"]) == {"box", "quality"}
    assert video_length(video) == (5, 12)
    capture = cv2.VideoCapture(str(video.rename(tmp_path / "out.mp4")))
    frames = [capture.read()[1] for _ in range(5)]
    assert {frame.shape for frame in frames} == {(480, 640, 3)}
    # The inputs are grey, so colour is annotation: the panel on the left, and the face's.
    coloured = [np.ptp(frame, axis=2) > 50 for frame in frames]
    assert coloured[0][:, :160].any()
    assert not coloured[3][:, 170:].any()
    for index, x in ((0, 420), (4, 320)):
        assert 170 + np.nonzero(coloured[index][:, 170:])[1].mean() == pytest.approx(x, abs=15)


def test_the_video_of_a_turned_camera_is_upright(tmp_path, monkeypatch):
    monkeypatch.setenv("DM_CAMERA__ROTATION_DEG", "90")
    image = write_image(tmp_path / "a.png", np.rot90(scene((420, 240, 200))))
    assert command("analyze", image, "--video-out", tmp_path / "out.mp4").returncode == 0
    frame = cv2.VideoCapture(str(tmp_path / "out.mp4")).read()[1]
    assert frame.shape == (480, 640, 3)
    assert 170 + np.nonzero(np.ptp(frame[:, 170:], axis=2) > 50)[1].mean() == pytest.approx(
        420, abs=15
    )


def test_a_video_that_does_not_fit_on_the_disk_is_reported(tmp_path):
    clip = write_video(tmp_path / "a.mp4", demo_frames()[:3])

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    result = command("analyze", clip, "--video-out", tmp_path / "b.mp4", preexec_fn=limit)
    assert_refused(result, "cannot write", "--video-out")


@pytest.mark.parametrize(
    ("paths", "words"),
    [
        (("hard.jsonl", None, None), "the input"),
        (("input.json", None, None), "the input"),
        ((None, "soft.html", None), "the input"),
        ((None, "other.mp4", None), "another kind"),
        ((None, None, "sub/../clip.mp4"), "the input"),
        ((None, None, "missing.mp4"), "the input"),
        ((None, None, "other.mp4"), "may be a recording"),
        (("both.html", "both.html", None), "overwrite --output"),
        (("old.csv", "no/report.html", None), "cannot write no/report.html"),
        (("sub", None, None), "cannot write sub"),
        ((None, None, "out.gif"), "must end in"),
        ((None, None, None), "nothing to write"),
    ],
)
def test_a_harmful_or_useless_output_is_refused_before_any_work(tmp_path, paths, words):
    for name in ("clip.mp4", "other.mp4", "input.json", "old.csv"):
        (tmp_path / name).write_text("precious")
    (tmp_path / "sub").mkdir()
    (tmp_path / "hard.jsonl").hardlink_to(tmp_path / "clip.mp4")
    (tmp_path / "soft.html").symlink_to("clip.mp4")
    before = {path: path.is_file() and path.read_text() for path in tmp_path.iterdir()}
    inputs = [tmp_path / name for name in ("clip.mp4", "input.json", "missing.mp4")]
    with pytest.raises(InputError) as refusal:
        Outputs(*(name and tmp_path / name for name in paths)).check(inputs)
    assert words in str(refusal.value).replace(f"{tmp_path}/", "")
    assert {path: path.is_file() and path.read_text() for path in tmp_path.iterdir()} == before
