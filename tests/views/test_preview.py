"""The real command, as a browser and other programs see it."""

import base64
import http.client
import json
import re
import signal
import socket
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import cv2
import numpy as np
import pytest
from selenium.webdriver.support.wait import WebDriverWait

from driver_monitor.expression.emotions import EMOTIONS
from tests.support import assert_refused, command, scene, started, write_image


@contextmanager
def previewing(source, **options):
    with started("preview", "--source", source, "--port", 0, **options) as process:
        yield process, urlsplit(process.stdout.readline().split()[-1])


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    image = write_image(tmp_path_factory.mktemp("preview") / "a.png", scene((320, 240, 200)))
    with previewing(image) as (_, address):
        yield address


def get(address, path, host=None):
    with closing(http.client.HTTPConnection(address.netloc, timeout=30)) as connection:
        connection.request("GET", path, headers={"Host": address.netloc if host is None else host})
        answer = connection.getresponse()
        return answer.status, answer.headers, answer.read()


def text_of(browser, selector):
    return browser.execute_script(
        "return document.querySelector(arguments[0])?.innerText", selector
    )


def wait_for(browser, selector, words):
    WebDriverWait(browser, 60, 0.1).until(lambda _: words in (text_of(browser, selector) or ""))


def test_the_page_shows_the_face_and_loads_nothing_from_outside(browser, address):
    browser.get(address.geturl())
    wait_for(browser, ".bar.chosen", "happiness")
    wait_for(browser, "#advice", "Nothing to change")
    wait_for(browser, "#source", "not a live camera")
    assert text_of(browser, "#eyes").startswith("open")
    assert re.fullmatch(r"\d+°( left| right)?", text_of(browser, "#yaw"))
    bars = dict(
        browser.execute_script(
            "return [...document.querySelectorAll('.bar')].map((bar) => [bar.firstChild.innerText,"
            " bar.querySelector('.groove div').offsetWidth])"
        )
    )
    assert (tuple(bars), max(bars, key=bars.get)) == (EMOTIONS, "happiness")

    # The camera's picture is grey, so whatever has colour on the screen was drawn over it.
    shot = browser.find_element("id", "picture").screenshot_as_png
    picture = cv2.imdecode(np.frombuffer(shot, np.uint8), cv2.IMREAD_COLOR)
    rows, columns = np.nonzero(np.ptp(picture, axis=2) > 60)
    assert len(rows) > 500
    middle = columns.mean() / picture.shape[1], rows.mean() / picture.shape[0]
    assert middle == pytest.approx((0.5, 0.56), abs=0.06)  # About at the nose's tip.

    loaded = browser.execute_script("return performance.getEntriesByType('resource')")
    assert {urlsplit(entry["name"]).netloc for entry in loaded} == {address.netloc}
    assert browser.get_log("browser") == []


def test_the_page_gives_advice_and_shows_no_old_state_once_the_preview_ends(
    browser, tmp_path, runtime
):
    image = write_image(tmp_path / "far.png", scene((320, 240, 88)))
    with previewing(image, cwd=runtime) as (process, address):
        browser.get(address.geturl())
        wait_for(browser, "#advice", "too small")
        process.send_signal(signal.SIGINT)
        assert (process.wait(30), process.stderr.read()) == (0, "")
    wait_for(browser, "#advice", "does not answer")
    assert not browser.find_element("id", "picture").is_displayed()
    assert (text_of(browser, "#drowsiness"), text_of(browser, "#bars")) == ("unknown", "")
    assert (list(runtime.iterdir()), list(tmp_path.iterdir())) == ([], [image])


def test_a_camera_that_cannot_be_had_is_waited_for_and_the_page_says_what_to_do(
    browser, monkeypatch
):
    monkeypatch.setenv("DM_CAMERA__COMMAND", '["false"]')
    monkeypatch.setenv("DM_CAMERA__FORMAT", "GREY")
    with previewing("command") as (process, address):
        browser.get(address.geturl())
        wait_for(browser, "#advice", "systemctl stop driver-monitor")
        assert text_of(browser, "#status") == "camera lost"
        fault, advice = process.stderr.readline(), process.stderr.readline()
        assert fault.removeprefix("driver-monitor: ").strip() in text_of(browser, "#advice")
        assert "systemctl stop driver-monitor" in advice


def test_the_picture_needs_the_printed_key(browser, address):
    for query in ("", "?key=", f"?{address.query}x", "?key=%C3%A9"):
        assert get(address, f"/state{query}")[0] == 403
    browser.get(f"http://{address.netloc}/")
    wait_for(browser, "#advice", "whole address")


@pytest.mark.parametrize("host", ["example.com", "localhost.example.com", "127.0.0.1.example", ""])
def test_another_host_name_is_refused(address, host):
    for path in ("/", f"/state?{address.query}"):
        assert get(address, path, host)[0] == 403


def test_a_tunnel_may_use_another_port_and_nothing_is_cached(address):
    picture = None
    while not picture:
        status, headers, body = get(address, f"/state?{address.query}", "localhost:9000")
        assert (status, headers["Cache-Control"]) == (200, "no-store")
        picture = json.loads(body)["picture"]
    assert base64.b64decode(picture.partition(",")[2]).startswith(b"\xff\xd8")
    assert get(address, "/../server.py")[0] == 404


def test_it_listens_on_loopback_only(address):
    sockets = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
    listening = [row[1] for row in sockets if row[3] == "0A"]
    port = f":{address.port:04X}"
    assert [local for local in listening if local.endswith(port)] == [f"0100007F{port}"]


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert_refused(command("preview", "--source", "demo", "--port", port), port, "--port")
