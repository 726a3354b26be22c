"""Images and videos as people have them read like a clean one."""

import shutil
import subprocess

import cv2
import numpy as np
import pytest
import tifffile
from PIL import ExifTags, Image

from driver_monitor import InputError
from driver_monitor.camera.images import read_image
from driver_monitor.camera.video import read_video
from tests.support import demo_frames, write_image

needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")
H264 = "-c:v libx264 -qp 0 -preset ultrafast"
OWN_PALETTE = "-vf split[a][b];[a]palettegen=reserve_transparent=0[p];[b][p]paletteuse"


@pytest.fixture(scope="module")
def clean():
    return cv2.resize(demo_frames()[90], (320, 240), interpolation=cv2.INTER_AREA)


def assert_same(picture, clean, levels=0):
    assert (picture.shape, picture.dtype) == (clean.shape, np.uint8)
    assert np.abs(picture.astype(int) - clean).mean() <= levels


def ffmpeg(*arguments):
    subprocess.run(["ffmpeg", "-v", "error", *map(str, arguments)], check=True)


def encode(path, pictures, options):
    """The pictures as a video of 10 frames a second."""
    for index, picture in enumerate(pictures):
        write_image(path.with_name(f"{index}.png"), picture)
    ffmpeg("-r", 10, "-i", path.with_name("%d.png"), "-threads", 1, *options.split(), path)
    return path


@pytest.mark.parametrize("suffix", [".png", ".TIF", ".Bmp"])
def test_a_palette_image_is_read_by_its_colours_and_not_its_indices(tmp_path, clean, suffix):
    image = Image.fromarray(255 - clean)
    image.putpalette(np.repeat(np.arange(255, -1, -1), 3).tolist())
    image.save(tmp_path / f"a{suffix}")
    assert_same(read_image(tmp_path / f"a{suffix}"), clean)


@pytest.mark.parametrize(
    ("mode", "suffix", "alpha"),
    [("RGBA", ".png", 128), ("LA", ".png", 128), ("RGBA", ".webp", 128), ("RGBA", ".tif", 255)],
)
def test_alpha_is_ignored(tmp_path, clean, mode, suffix, alpha):
    image = Image.fromarray(clean).convert(mode)
    image.putalpha(alpha)
    image.save(tmp_path / f"a{suffix}", lossless=True)
    assert_same(read_image(tmp_path / f"a{suffix}"), clean)


@pytest.mark.parametrize(("mode", "name"), [("CMYK", "a.JPG"), ("RGB", "a.jfif"), ("L", "a.pnm")])
def test_other_colour_models_and_endings(tmp_path, clean, mode, name):
    Image.fromarray(clean).convert(mode).save(tmp_path / name, quality=95, progressive=True)
    assert_same(read_image(tmp_path / name), clean, levels=1)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif"])
@pytest.mark.parametrize(("orientation", "turns"), [(3, 2), (6, 1), (8, 3)])
def test_exif_turns_an_image_upright(tmp_path, clean, suffix, orientation, turns):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    Image.fromarray(np.rot90(clean, turns)).save(tmp_path / f"a{suffix}", exif=exif, quality=95)
    assert_same(read_image(tmp_path / f"a{suffix}"), clean, levels=1)


@pytest.mark.parametrize("bits", [10, 12, 16])
@pytest.mark.parametrize(("suffix", "channels"), [(".pgm", 1), (".tif", 1), (".png", 3)])
def test_deep_images_in_each_format(tmp_path, clean, bits, suffix, channels):
    deep = cv2.merge([clean.astype(np.uint16) << (bits - 8)] * channels)
    assert_same(read_image(write_image(tmp_path / f"a{suffix}", deep)), clean)


def test_a_dark_deep_image_whose_depth_cannot_be_told_gives_the_same_reading(tmp_path, monitor):
    dark = demo_frames()[90] // 5
    deep = read_image(write_image(tmp_path / "a.png", dark.astype(np.uint16) << 4))
    read, expected = monitor.process_still(deep), monitor.process_still(dark)
    assert read.emotion.probabilities == pytest.approx(expected.emotion.probabilities, abs=0.05)
    assert read.face.box == pytest.approx(expected.face.box, abs=2)


@needs_ffmpeg
@pytest.mark.parametrize(
    ("name", "options", "levels"),
    [
        ("limited.mp4", f"{H264} -pix_fmt yuv420p", 1.5),
        ("full.MOV", f"{H264} -pix_fmt yuvj420p", 0.5),
        ("ten bits.mkv", "-c:v ffv1 -pix_fmt yuv420p10le", 1.5),
        ("grey.y4m", "-pix_fmt gray", 0),
        ("grey.avi", "-c:v ffv1 -pix_fmt gray", 0),
        ("palette.avi", f"{OWN_PALETTE} -c:v rawvideo", 0),
        ("palette.GIF", OWN_PALETTE, 0),
        ("alpha.mov", "-c:v png -pix_fmt rgba", 0),
    ],
)
def test_each_pixel_format_gives_the_same_greys(tmp_path, clean, name, options, levels):
    first, second = read_video(encode(tmp_path / name, [clean, 255 - clean], options))
    assert_same(first.pixels, clean, levels)
    assert_same(second.pixels, 255 - clean, levels)


@needs_ffmpeg
@pytest.mark.parametrize("bits", [10, 12, 16])
def test_a_deep_video_reads_like_its_8_bit_self_also_when_it_gets_dark(tmp_path, clean, bits):
    pictures = [clean, clean // 8]
    deep = [picture.astype(np.uint16) << (bits - 8) for picture in pictures]
    frames = read_video(encode(tmp_path / "a.mkv", deep, "-c:v ffv1 -pix_fmt gray16le"))
    for frame, picture in zip(frames, pictures, strict=True):
        assert_same(frame.pixels, picture)


@needs_ffmpeg
@pytest.mark.parametrize(
    ("turns", "options"),
    [
        *((turns, f"{H264} -pix_fmt yuv420p") for turns in (1, 2, 3)),
        (1, "-c:v png -pix_fmt gray"),
        (0, f"{H264} -pix_fmt yuv420p -vf scale=iw*3/4:ih,setsar=4/3"),  # Wide pixels, as in HDV.
        (1, f"{H264} -pix_fmt yuv420p -vf scale=iw*3/4:ih,setsar=4/3"),
        (0, f"{H264} -pix_fmt yuv420p -vf scale=iw:ih*3/4,setsar=3/4"),
    ],
)
def test_a_video_has_the_shape_that_a_player_shows(tmp_path, clean, turns, options):
    stored = encode(tmp_path / "stored.mov", [np.rot90(clean, -turns)], options)
    # The track's matrix, as a phone writes it. FFmpeg's versions each have their own flag for it.
    matrices = [
        (np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1 << 14]]) << 16).astype(">i4").tobytes()
        for cos, sin in [(1, 0), (0, 1), (-1, 0), (0, -1)]
    ]
    before, header, track = stored.read_bytes().rpartition(b"tkhd")
    stored.write_bytes(before + header + track.replace(matrices[0], matrices[turns], 1))
    [frame] = read_video(stored)
    assert_same(frame.pixels, clean, levels=3)


@needs_ffmpeg
@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.gif"])
def test_a_variable_frame_rate_keeps_each_frames_time(tmp_path, clean, name):
    path = encode(tmp_path / name, [clean] * 5, "-vf setpts=N*N -vsync passthrough")
    assert [frame.capture_ns / 1e9 for frame in read_video(path)] == [0, 0.1, 0.4, 0.9, 1.6]


def test_a_deep_tiff_with_alpha_is_read(tmp_path, clean):
    deep = clean.astype(np.uint16) * 257
    tifffile.imwrite(tmp_path / "a.tif", np.dstack([deep] * 3 + [deep // 2]), photometric="rgb")
    assert_same(read_image(tmp_path / "a.tif"), clean)


def test_a_deep_grey_tiff_with_extra_samples_is_refused(tmp_path, clean):
    samples = np.dstack([clean, ~clean, ~clean]).astype(np.uint16) * 257
    tifffile.imwrite(tmp_path / "a.tif", samples, photometric="minisblack", planarconfig="contig")
    with pytest.raises(InputError, match="extra samples"):
        read_image(tmp_path / "a.tif")


@pytest.mark.parametrize("form", [{}, {"byteorder": ">"}, {"bigtiff": True}])
@pytest.mark.parametrize(("layout", "gain"), [("miniswhite", 257), ("rgb", 257), ("rgb", 1)])
def test_a_deep_tiff_that_opencv_would_jumble_is_refused(tmp_path, clean, layout, gain, form):
    deep = clean.astype(np.uint16) * gain
    planes = np.stack([deep] * 3) if layout == "rgb" else ~deep
    tifffile.imwrite(
        tmp_path / "a.tif", planes, photometric=layout, planarconfig="separate", **form
    )
    with pytest.raises(InputError, match="save it as PNG"):
        read_image(tmp_path / "a.tif")
    tifffile.imwrite(tmp_path / "b.tif", np.dstack([deep] * 3), photometric="rgb", **form)
    assert_same(read_image(tmp_path / "b.tif"), clean)
