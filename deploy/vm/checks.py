"""Checks the installed service against the kernel's `vivid` camera, inside the virtual machine."""

import os
import shutil
import signal
import subprocess
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np

from driver_monitor import DriverState, InputError, PublisherSilentError, Settings, Subscriber
from driver_monitor.camera.formats import ENCODINGS
from driver_monitor.camera.sources import open_source
from driver_monitor.camera.v4l2 import offered_formats

UNIT = "driver-monitor"
SETTINGS = Path("/etc/driver-monitor/settings.toml")
DROP_INS = Path("/etc/systemd/system/driver-monitor.service.d")
CAMERA = "/dev/v4l/by-id/vivid"
SMALL = "[camera]\nwidth = 320\nheight = 180\nfps = 10\n"
PATIENCE_S = 90  # Emulation is slow, so times are printed and not judged.
RECEIVE = """
import sys
from driver_monitor import PublisherSilentError, Subscriber
try:
    print(Subscriber().receive(5).origin)
except PublisherSilentError:
    print("silence")
"""


def run(*command: object, check: bool = True) -> str:
    """What a program prints."""
    result = subprocess.run(
        [str(word) for word in command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    assert not (check and result.returncode), result.stdout
    return result.stdout.strip()


def unit(name: str) -> str:
    """One of the unit's properties."""
    return run("systemctl", "show", "--value", "-p", name, UNIT)


def control(setting: str) -> None:
    """Set one of vivid's controls."""
    run("v4l2-ctl", "-d", CAMERA, "-c", setting)


def restart(settings: str) -> None:
    """Start the service afresh with other settings."""
    SETTINGS.write_text(settings)
    run("systemctl", "restart", UNIT)


def wait_for(status: str, subscriber: Subscriber | None = None, *, after: str = "") -> DriverState:
    """The next message with this status that is not of the run `after`."""
    deadline_s = time.monotonic() + PATIENCE_S
    with subscriber or Subscriber() as listening:
        while time.monotonic() < deadline_s:
            with suppress(PublisherSilentError):
                state = listening.receive()
                if state.status == status and state.run_id != after:
                    return state
    raise AssertionError(f"no {status} came")


@contextmanager
def recovery(status: str) -> Iterator[Callable[[], None]]:
    """Cause a fault, call what this gives to wait for its status, and put the fault right."""
    before = wait_for("no_face")

    def wait() -> None:
        began_s = time.monotonic()
        wait_for(status)
        print(f"    {status} after {time.monotonic() - began_s:.1f} s")

    yield wait
    assert wait_for("no_face").run_id == before.run_id, "the daemon was restarted"


def a_camera_that_is_missing_at_boot_is_waited_for() -> None:
    """The first start, with the settings as they were installed."""
    lost = wait_for("camera_lost")
    assert unit("StatusText") == "the camera is lost"
    rules = Path("/etc/udev/rules.d/99-vivid.rules")
    rules.write_text('SUBSYSTEM=="video4linux", SYMLINK+="v4l/by-id/vivid"\n')
    run("udevadm", "control", "--reload")
    run("modprobe", "vivid", "node_types=0x1", "num_inputs=1", "input_types=0")
    assert wait_for("no_face").run_id == lost.run_id
    assert run("journalctl", "-u", UNIT, "-p", "warning").count("there is no camera") == 1


def only_the_group_may_subscribe() -> None:
    """The same program, as a member and as a stranger."""
    for groups, expected in (f"--groups={UNIT}", "camera"), ("--clear-groups", "silence"):
        user = "setpriv", "--reuid=nobody", "--regid=nogroup", groups
        assert run(*user, sys.executable, "-c", RECEIVE) == expected


def the_daemon_is_confined() -> None:
    """Seen from its own namespaces."""
    process = Path("/proc", unit("MainPID"))
    assert process.joinpath("status").owner() == UNIT
    assert os.statvfs(process / "root/opt").f_flag & os.ST_RDONLY
    assert process.joinpath("ns/net").readlink() != Path("/proc/self/ns/net").readlink()
    assert Path(f"/sys/fs/cgroup{unit('ControlGroup')}/memory.max").read_text().strip() != "max"


def each_format_reaches_a_subscriber() -> None:
    """With the format read back by v4l2-ctl. vivid has no MJPEG."""
    assert set(ENCODINGS) - set(offered_formats(Path(CAMERA))) == {"MJPEG"}
    for name, encoding in ENCODINGS.items():
        if name != "MJPEG":
            restart(f'source = "{CAMERA}"\n{SMALL}format = "{name}"\n')
            wait_for("no_face")
            granted = run("v4l2-ctl", "-d", CAMERA, "--get-fmt-video")
            assert f"'{encoding.fourcc.decode()}'" in granted, granted
            print(f"    {name}")


def each_format_gives_the_same_picture() -> None:
    """Colour bars. vivid gives each family of formats its own range and weights for luma."""
    run("systemctl", "stop", UNIT)
    pictures = {}
    try:
        for name in ENCODINGS:
            camera = {"width": 320, "height": 180, "fps": 10, "format": name}
            try:
                source = open_source(Settings(source=CAMERA, camera=camera), print)
            except InputError as error:
                print(f"    {error}")
                continue
            with closing(source):
                pictures[name] = source.next_frame(PATIENCE_S).pixels[-20:].astype(int)
            time.sleep(1)
    finally:
        run("systemctl", "start", UNIT)
    assert set(ENCODINGS) - set(pictures) == {"MJPEG"}
    for name, picture in pictures.items():
        bars = picture[0, 20::40]
        print(f"    {name} has the bars {bars}")
        assert np.all(np.diff(bars) < 0)
        assert np.abs(bars[[0, -1]] - [191, 0]).max() <= 16  # 75% white, and black.
        assert np.all(picture == picture[0])


def a_second_user_of_the_camera_is_told_so() -> None:
    """And the service goes on."""
    before = wait_for("no_face")
    assert "is busy" in run("driver-monitor", "doctor", "--config", "/dev/null", check=False)
    assert wait_for("no_face").run_id == before.run_id


def a_disconnected_camera_comes_back() -> None:
    """vivid stays away until every program has closed it, so the daemon must let go too."""
    with recovery("camera_lost") as wait, Path(CAMERA).open("rb"):
        run("v4l2-ctl", "-d", CAMERA, "-c", "disconnect=1", check=False)
        wait()
    assert "has stopped (No such device)" in run("journalctl", "-u", UNIT)


def a_hung_camera_comes_back() -> None:
    """It stays open, and gives no frames."""
    with recovery("camera_lost") as wait:
        control("percentage_of_dropped_buffers=100")
        wait()
        control("percentage_of_dropped_buffers=0")


def a_frozen_camera_is_lost_and_a_black_one_is_blocked() -> None:
    """Without its clock in the picture, vivid repeats one frame."""
    with recovery("camera_lost") as wait:
        try:
            control("osd_text_mode=2")
            wait()
            control("test_pattern=5")
            wait_for("camera_blocked")
        finally:
            control("test_pattern=0,osd_text_mode=0")


def it_is_restarted_after_sigkill_and_sigstop() -> None:
    """Only the watchdog can notice the second."""
    for number in (signal.SIGKILL, signal.SIGSTOP):
        before, began_s = wait_for("no_face"), time.monotonic()
        os.kill(int(unit("MainPID")), number)
        wait_for("no_face", after=before.run_id)
        print(f"    back {time.monotonic() - began_s:.0f} s after {number.name}")
    assert run("journalctl", "-u", UNIT).count("Watchdog timeout") == 1


def onnxruntime_works_under_the_unit() -> None:
    """The service is ready only once the network has read a face."""
    restart(f'source = "{CAMERA}"\nclassifier = "fused"\nonnx.threads = 2\n{SMALL}')
    wait_for("no_face")


def stopping_is_announced() -> None:
    """And it ends with 0."""
    with Subscriber(newest_only=False) as subscriber:
        subscriber.receive(PATIENCE_S)
        run("systemctl", "stop", "--no-block", UNIT)
        wait_for("stopped", subscriber)
    run("systemctl", "stop", UNIT)
    assert (unit("Result"), unit("ExecMainStatus")) == ("success", "0")


def the_drop_ins_allow_a_camera_program_and_tcp() -> None:
    """As each board would have them. This shows that they load, and nothing about the board."""
    allowed = SETTINGS.with_name("allowed")
    allowed.mkdir()
    run("driver-monitor", "keys", SETTINGS.with_name("monitor"), "/root/adas")
    shutil.chown(SETTINGS.with_name("monitor.key_secret"), UNIT)
    shutil.copy("/root/adas.key", allowed)
    program = [
        "v4l2-ctl", "-d", CAMERA, "--stream-mmap", "--stream-to=-", "--silent",
        "--set-fmt-video=width={width},height={height},pixelformat=GREY",
    ]  # fmt: skip
    settings = (
        f'source = "command"\nendpoint = "tcp://*:5555"\n{SMALL}command = {program}\n'
        '[curve]\nsecret_key = "monitor.key_secret"\nallowed_keys = "allowed"\n'
    )
    keys = {"server_key": SETTINGS.with_name("monitor.key"), "secret_key": "/root/adas.key_secret"}
    try:
        for names in ("tcp", "tcp pi-camera", "tcp jetson-camera cuda"):
            shutil.rmtree(DROP_INS, ignore_errors=True)
            DROP_INS.mkdir()
            for name in names.split():
                shutil.copy(f"/mnt/bundle/systemd/drop-ins/{name}.conf", DROP_INS)
            run("systemctl", "daemon-reload")
            assert not run("systemd-analyze", "verify", "--man=no", f"{UNIT}.service")
            restart(settings)
            wait_for("no_face", Subscriber("tcp://127.0.0.1:5555", **keys))
    finally:
        shutil.rmtree(DROP_INS)
        run("systemctl", "daemon-reload")
        restart(f'source = "{CAMERA}"\n{SMALL}')


CHECKS = [
    a_camera_that_is_missing_at_boot_is_waited_for,
    only_the_group_may_subscribe,
    the_daemon_is_confined,
    each_format_reaches_a_subscriber,
    each_format_gives_the_same_picture,
    a_second_user_of_the_camera_is_told_so,
    a_disconnected_camera_comes_back,
    a_hung_camera_comes_back,
    a_frozen_camera_is_lost_and_a_black_one_is_blocked,
    it_is_restarted_after_sigkill_and_sigstop,
    onnxruntime_works_under_the_unit,
    stopping_is_announced,
    the_drop_ins_allow_a_camera_program_and_tcp,
]


def main() -> None:
    """Run every check, since a boot is dear."""
    failed = 0
    for check in CHECKS:
        print(check.__name__.replace("_", " ").capitalize())
        try:
            check()
        except Exception:
            failed += 1
            traceback.print_exc()
            print(run("journalctl", "-n", "25", "-u", UNIT))
    print(f"{len(CHECKS) - failed} passed, {failed} failed")
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
