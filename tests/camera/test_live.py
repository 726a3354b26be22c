"""A real OpenCV capture on a named pipe stands in for a camera: its frames come when they come."""

import os
import threading
import time
from contextlib import closing

import cv2
import numpy as np
import pytest

from driver_monitor import InputError
from driver_monitor.camera.live import LiveCamera
from driver_monitor.messages.publisher import Publisher
from driver_monitor.service.daemon import serve
from tests.support import listen, scene, until


class PipeCamera:
    def __init__(self, path):
        self.path, self.writer = path, None
        os.mkfifo(path)

    def plug_in(self, first):
        self.writer = os.fdopen(os.open(self.path, os.O_RDWR), "wb", buffering=0)
        self.writer.write(b"YUV4MPEG2 W160 H120 F30:1 Cmono\n")
        self.show(first)

    def show(self, picture):
        self.writer.write(b"FRAME\n" + picture.tobytes())

    def open(self):
        if self.writer.closed:
            raise InputError("unplugged")
        return cv2.VideoCapture(str(self.path), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])


@pytest.fixture
def camera(tmp_path):
    camera = PipeCamera(tmp_path / "camera.y4m")
    yield camera
    camera.writer.close()


def test_a_slow_reader_gets_only_the_newest_frame(camera):
    camera.plug_in(np.zeros((120, 160), np.uint8))
    with closing(LiveCamera(camera.open)) as source:
        for shade in (50, 100, 150, 200):
            camera.show(np.full((120, 160), shade, np.uint8))
        deadline = time.monotonic() + 10
        while source.dropped_frames < 4 and time.monotonic() < deadline:
            time.sleep(0.01)
        assert source.next_frame(1).pixels.mean() == 200
        assert source.dropped_frames == 4
        assert source.next_frame(0.05) is None


def test_subscribers_hear_of_a_lost_camera_and_of_its_return(camera, endpoint, monitor):
    face, stop = scene((80, 64, 70), shape=(120, 160)), threading.Event()
    camera.plug_in(face)
    with (
        closing(Publisher(endpoint)) as publisher,
        closing(LiveCamera(camera.open)) as source,
        listen(endpoint) as subscriber,
    ):
        daemon = threading.Thread(target=serve, args=(source, monitor, publisher, stop))
        daemon.start()
        try:
            subscriber.receive(10)
            camera.show(face)
            assert until(subscriber, "ok")[-1].origin == "camera"
            camera.writer.close()
            lost = until(subscriber, "camera_lost")[-1]
            assert (lost.capture_ns, lost.face, lost.emotion) == (None, None, None)
            assert subscriber.receive(5).status == "camera_lost"
            camera.plug_in(face)
            assert until(subscriber, "ok")[-1].emotion.label == "happiness"
        finally:
            stop.set()
            daemon.join()
        assert until(subscriber, "stopped")[-1].face is None
