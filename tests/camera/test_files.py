import shutil
import subprocess

import numpy as np
import pytest

from driver_monitor import InputError
from driver_monitor.camera.images import find_images, read_image
from driver_monitor.camera.video import read_video
from tests.support import demo_frames, scene, write_image, write_video


@pytest.mark.parametrize(
    "stems",
    [
        ["cam-1700000000.05", "cam-1700000000.1", "cam-1700000000.15", "cam-1700000001"],
        ["0.05", "0.1", "0.15", "2", "10.0"],
        ["20240101120000.1", "20240101120000.2", "20240101120000.10", "20240101120000.11"],
        ["0.05", "0.10", "0.15", "0.20"],
        ["take1.2", "take1.10", "take2.1"],
    ],
)
def test_times_in_names_are_decimals_and_counters_are_not(tmp_path, stems):
    for stem in stems:
        (tmp_path / f"{stem}.png").touch()
    assert [path.stem for path in find_images(tmp_path)] == stems


def test_images_are_found_at_any_depth_in_natural_order(tmp_path):
    names = ["a b/frame2.PNG", "a b/frame10.png", "é/1.jpg"]
    for name in [*names, "._frame1.png", ".cache/1.png"]:
        write_image(tmp_path / name, np.zeros((4, 4), np.uint8))
    (tmp_path / "notes.txt").touch()
    assert find_images(tmp_path) == [tmp_path / name for name in names]


@pytest.mark.parametrize("bits", [8, 10, 12, 16])
def test_a_deep_image_reads_like_its_8_bit_self(tmp_path, bits):
    picture = scene((320, 240, 200))
    deep = picture.astype(np.uint16) << (bits - 8)
    deep[9, 9], picture[9, 9] = 65535, 255  # A hot pixel.
    assert np.array_equal(read_image(write_image(tmp_path / "deep.png", deep)), picture)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".pgm", ".tif"])
@pytest.mark.parametrize("kept", [0, 0.5])
def test_an_image_that_is_cut_short_is_refused(tmp_path, suffix, kept):
    path = write_image(tmp_path / f"cut{suffix}", scene())
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    with pytest.raises(InputError, match="cut short"):
        read_image(path)


@pytest.mark.parametrize(
    ("name", "codec"), [("50% é.mp4", "mp4v"), ("a%02d.avi", "MJPG"), ("a.mkv", "FFV1")]
)
def test_a_video_gives_each_frame_at_its_time(tmp_path, name, codec):
    path = write_video(tmp_path / f"clip{name[-4:]}", demo_frames()[:10], 25, codec).rename(
        tmp_path / name
    )
    frames = list(read_video(path))
    assert [frame.capture_ns for frame in frames] == pytest.approx(np.arange(10) * 4e7, abs=1e6)
    assert np.abs(frames[9].pixels.astype(int) - demo_frames()[9]).mean() < 4


@pytest.mark.parametrize(
    ("name", "codec"), [("a.mp4", "mp4v"), ("a.avi", "MJPG"), ("a.mkv", "MJPG")]
)
def test_a_video_that_is_cut_short_is_reported(tmp_path, name, codec):
    path = write_video(tmp_path / name, demo_frames()[:60], codec=codec)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match="cut short"):
        list(read_video(path))


@pytest.mark.parametrize("name", ["notes.txt", "notes.mp4"])
def test_text_is_not_a_video(tmp_path, name):
    (tmp_path / name).write_text("Drove to the coast.\n" * 500)
    with pytest.raises(InputError, match="not a video"):
        list(read_video(tmp_path / name))


@pytest.mark.parametrize("link", ["a", "z"])
def test_a_link_beside_its_folder_adds_nothing(tmp_path, link):
    write_image(tmp_path / "monday/1.png", np.zeros((4, 4), np.uint8))
    (tmp_path / link).symlink_to("monday")
    assert find_images(tmp_path) == [tmp_path / "monday/1.png"]


def test_a_linked_folder_is_read_and_a_circle_of_links_ends(tmp_path):
    write_image(tmp_path / "elsewhere/1.png", np.zeros((4, 4), np.uint8))
    (tmp_path / "set").mkdir()
    (tmp_path / "set/sad").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "elsewhere/back").symlink_to(tmp_path / "set")
    assert find_images(tmp_path / "set") == [tmp_path / "set/sad/1.png"]


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")
@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts"])
def test_a_longer_sound_track_does_not_make_a_video_cut_short(tmp_path, suffix):
    silent, path = write_video(tmp_path / "silent.mp4", demo_frames()[:15]), tmp_path / f"a{suffix}"
    sound = ["-f", "lavfi", "-i", "sine=d=3"]
    subprocess.run(["ffmpeg", "-v", "error", "-i", silent, *sound, path], check=True)
    assert len(list(read_video(path))) == 15


def test_a_damaged_spot_loses_only_its_own_frames(tmp_path):
    path = write_video(tmp_path / "a.avi", demo_frames()[:20], codec="MJPG")
    data = bytearray(path.read_bytes())
    start = data.index(b"\xff\xd8", len(data) // 2)
    end = data.index(b"\xff\xd9", start)
    data[start:end] = bytes(end - start)
    path.write_bytes(data)
    frames = []
    with pytest.raises(InputError, match="1 of its frames"):
        frames.extend(read_video(path))
    assert len(frames) == 19
