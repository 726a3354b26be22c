"""Pixel formats and row padding. `make test-vm` tries them on the kernel's own test camera."""

import ctypes
import json
import shutil
import subprocess
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from driver_monitor import InputError, Settings, load_settings
from driver_monitor.camera import videodev
from driver_monitor.camera.command import Command, CommandStream
from driver_monitor.camera.formats import ENCODINGS, Decoder
from driver_monitor.camera.sources import open_source
from tests.support import listen, scene, started, until, with_noise

PICTURE = scene((80, 60, 70), shape=(120, 160))
BOARDS = Path(__file__).parents[2] / "deploy/settings"
needs_gstreamer = pytest.mark.skipif(not shutil.which("gst-launch-1.0"), reason="needs GStreamer")


def as_bytes(rows, padding=0):
    rows = np.ascontiguousarray(rows).reshape(len(rows), -1).view(np.uint8)
    return np.pad(rows, ((0, 0), (0, padding)), constant_values=255).ravel()


@pytest.mark.parametrize("padding", [0, 32])
@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("GREY", PICTURE),
        ("Y10", PICTURE.astype("<u2") << 2),
        ("Y12", PICTURE.astype("<u2") << 4),
        ("Y16", PICTURE.astype("<u2") << 8),
        ("Y16", PICTURE.astype("<u2") << 4),
        ("Y16", PICTURE.astype("<u2") << 2),
        ("YUYV", np.dstack([PICTURE, ~PICTURE])),
        ("UYVY", np.dstack([~PICTURE, PICTURE])),
        ("NV12", np.vstack([PICTURE, ~PICTURE[:60]])),
    ],
)
def test_each_raw_format_gives_the_same_picture(name, rows, padding):
    decode = Decoder(name, PICTURE.shape, rows[0].nbytes + padding)
    assert np.array_equal(decode(as_bytes(rows, padding)), PICTURE)
    assert decode(as_bytes(rows[:100], padding)) is None


def test_a_deep_picture_keeps_its_scale_through_darkness_and_hot_pixels():
    decode, deep = Decoder("Y16", PICTURE.shape, 320), PICTURE.astype("<u2") << 4
    hot = deep.copy()
    hot[2::60, 3] = 65535
    means = [decode(as_bytes(frame)).mean() for frame in (deep, deep // 8, hot, deep)]
    assert means == pytest.approx(PICTURE.mean() * np.array([1, 1 / 8, 1, 1]), abs=0.1)


def test_the_depth_can_be_given():
    decode = Decoder("Y16", PICTURE.shape, 320, bits=12)
    assert decode(as_bytes(np.full(PICTURE.shape, 160, "<u2"))).mean() == 10


def test_mjpeg_is_read_without_the_tables_that_usb_cameras_leave_out():
    whole = data = cv2.imencode(".jpg", cv2.merge([PICTURE] * 3))[1].tobytes()
    while (start := data.find(b"\xff\xc4")) >= 0:
        data = data[:start] + data[start + 2 + int.from_bytes(data[start + 2 : start + 4], "big") :]
    assert len(data) < len(whole) - 400
    decode = Decoder("MJPEG", PICTURE.shape, 0)
    assert cv2.absdiff(decode(np.frombuffer(data, np.uint8)), PICTURE).mean() < 2
    for torn in (b"", whole[: len(whole) // 2], cv2.imencode(".jpg", PICTURE[:60])[1]):
        assert decode(np.frombuffer(torn, np.uint8)) is None


@given(st.sampled_from(list(ENCODINGS)), st.binary(max_size=200))
def test_any_bytes_give_a_frame_or_none(name, data):
    frame = Decoder(name, (4, 6), 12)(np.frombuffer(data, np.uint8))
    assert frame is None or (frame.shape, frame.dtype) == ((4, 6), np.uint8)


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_the_structures_are_the_kernels():
    facts = {name: value for name, value in vars(videodev).items() if name.startswith("VIDIOC_")}
    facts |= {
        "V4L2_BUF_TYPE_VIDEO_CAPTURE": videodev.VIDEO_CAPTURE,
        "V4L2_MEMORY_MMAP": videodev.MEMORY_MMAP,
        "V4L2_FIELD_NONE": videodev.FIELD_NONE,
        "V4L2_BUF_FLAG_ERROR": videodev.BUFFER_ERROR,
    }
    for name, encoding in ENCODINGS.items():
        facts[f"V4L2_PIX_FMT_{name}"] = int.from_bytes(encoding.fourcc, "little")
    for ours, theirs, inside in [
        (videodev.FormatDescription, "fmtdesc", ""),
        (videodev.Format, "format", "fmt.pix."),
        (videodev.BufferRequest, "requestbuffers", ""),
        (videodev.Buffer, "buffer", ""),
    ]:
        facts[f"sizeof(struct v4l2_{theirs})"] = ctypes.sizeof(ours)
        for field in {name for name, _ in ours._fields_} - {"rest", "reserved", "alignment"}:
            member = field if field == "type" else inside + field
            facts[f"offsetof(struct v4l2_{theirs}, {member})"] = getattr(ours, field).offset
    interval = "offsetof(struct v4l2_streamparm, parm.capture.timeperframe)"
    facts[interval] = videodev.StreamParameters.numerator.offset
    program = "#include <stddef.h>\n#include <linux/videodev2.h>\n" + "".join(
        f'_Static_assert({fact} == {value}, "{fact}");\n' for fact, value in facts.items()
    )
    subprocess.run(["cc", "-fsyntax-only", "-xc", "-"], input=program, text=True, check=True)


@needs_gstreamer
@pytest.mark.parametrize("width", [160, 162, 164])
@pytest.mark.parametrize(
    ("name", "caps"),
    [
        ("GREY", "GRAY8"),
        ("Y16", "GRAY16_LE"),
        ("YUYV", "YUY2"),
        ("YUV420", "I420"),
        ("NV12", "NV12"),
    ],
)
def test_gstreamers_padded_rows_stay_in_step(name, caps, width):
    pipeline = (
        f"videotestsrc pattern=checkers-8 num-buffers=3 ! video/x-raw,format={caps},"
        "width={width},height={height} ! fdsink fd={fd}"
    )
    camera = {"command": ["gst-launch-1.0", *pipeline.split()], "format": name}
    command = Command(
        Settings(source="command", camera=camera | {"width": width, "height": 90}).camera
    )
    rows, columns = np.mgrid[:90, :width] // 8
    with closing(CommandStream(command)) as stream:
        for _ in range(3):
            frame = stream.read(60)
            assert np.array_equal(frame != frame[0, 0], (rows + columns) % 2)
        with pytest.raises(InputError, match="has ended"):
            stream.read(60)


@needs_gstreamer
def test_a_face_from_gstreamer_reaches_a_subscriber(tmp_path, endpoint, monkeypatch):
    path = tmp_path / "a face; $(true).raw"  # No shell may see this name.
    path.write_bytes(np.array(with_noise(scene((160, 120, 120), shape=(240, 322)), count=60)))
    pipeline = (
        "! rawvideoparse format=gray8 width={width} height={height} framerate={fps}/1 "
        "plane-strides=<{width}> frame-size=77280 ! videoconvert ! video/x-raw,format=I420 "
        "! fdsink sync=true"
    )
    command = ["gst-launch-1.0", "-q", "filesrc", f"location={path}", *pipeline.split()]
    settings = {"COMMAND": json.dumps(command), "WIDTH": 322, "HEIGHT": 240, "FORMAT": "YUV420"}
    for name, value in settings.items():
        monkeypatch.setenv(f"DM_CAMERA__{name}", str(value))
    with (
        listen(endpoint) as subscriber,
        started("run", "--source", "command", "--endpoint", endpoint),
    ):
        states = [until(subscriber, "ok")[-1] for _ in range(5)]
    assert {(state.origin, state.emotion.label) for state in states} == {("camera", "happiness")}


@needs_gstreamer
def test_gstreamers_own_error_is_passed_on():
    settings = load_settings(BOARDS / "jetson.toml")
    with (
        closing(CommandStream(Command(settings.camera))) as stream,
        pytest.raises(InputError, match='no element "nvarguscamerasrc"'),
    ):
        stream.read(60)


@pytest.fixture
def programs(tmp_path, monkeypatch):
    for name in ("rpicam-vid", "gst-launch-1.0"):
        (tmp_path / name).touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))


@pytest.mark.usefixtures("programs")
def test_a_pis_frame_is_as_long_as_its_padded_planes():
    camera = load_settings(BOARDS / "pi.toml").camera
    assert Command(camera).frame_bytes == 640 * 480 + 2 * 320 * 240
    wider = replace(camera, width=800, stride=832)
    assert Command(wider).frame_bytes == 832 * 480 + 2 * 416 * 240


@pytest.mark.usefixtures("programs")
@pytest.mark.parametrize(
    ("camera", "cause"),
    [
        ({"command": ["missing-program"]}, "no program missing-program"),
        ({"command": ["gst-launch-1.0", "fdsink"]}, "progress among the frames"),
        ({"format": None}, "camera.format"),
        ({"width": 800}, "multiple of 128"),
        ({"stride": 600}, "raise camera.stride"),
        ({"height": 481}, "even"),
        ({"format": "MJPEG"}, "raw frames"),
        ({}, "cannot start rpicam-vid"),
    ],
)
def test_a_command_that_would_give_garbage_is_refused(camera, cause):
    camera = {"command": ["rpicam-vid"], "format": "YUV420"} | camera
    with pytest.raises(InputError, match=cause):
        open_source(Settings(source="command", camera=camera), print)
