"""The report of scripted drives, and of real files in a real browser."""

import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from driver_monitor import Settings
from driver_monitor.messages.schema import AnalyzedFrame
from driver_monitor.service.batch import Recording, Result
from driver_monitor.views.clock import clock
from driver_monitor.views.report import Report
from driver_monitor.views.summary import MAX_COLUMNS, MAX_EPISODES, Summary
from tests.support import command, demo_frames, scene, write_image, write_video


def moment(status="ok", label="neutral", drowsiness="alert", attention="attentive", yawn=False):
    emotion = {"classifier": "wrf", "label": label, "probabilities": {}, "smoothed": {}}
    return AnalyzedFrame.of(
        source="drive",
        frame=0,
        status=status,
        emotion=emotion if status == "ok" else None,
        eyes={"state": "closed" if "sleep" in drowsiness else "open"} if status == "ok" else None,
        drowsiness={"level": drowsiness, "yawning": yawn},
        attention={"level": attention},
    )


CALM, ABSENT = moment(), moment("no_face", drowsiness="unknown", attention="unknown")


def drive(script, fps):
    """The frames of (seconds, state) pairs. A state of None is a gap in the recording."""
    index = 0
    for length_s, state in script:
        for _ in range(round(length_s * fps)):
            if state:
                state.capture_ns = round(index * 1e9 / fps)
                yield state
            index += 1


def summarise(script, fps=10):
    summary = Summary(fps, max_gap_s=0.6)
    for state in drive(script, fps):
        summary.add(state)
    summary.finish()
    return summary


def episodes(summary):
    return sorted((round(e.start_s, 3), e.length_s, e.name) for e in summary.episodes)


@pytest.mark.parametrize("fps", [2, 30])
def test_a_drives_episodes_are_the_same_at_any_rate(fps):
    script = [
        (10, CALM),
        (2, moment(drowsiness="microsleep")),
        (1, moment(drowsiness="sleep")),
        (2, moment("no_face", drowsiness="sleep")),
        (5, CALM),
        (0.5, moment(label="fear")),
        (3, moment(label="happiness")),
        (0.5, moment(yawn=True)),
        (0.5, ABSENT),
        (4, moment(attention="distracted")),
    ]
    assert episodes(summarise(script, fps)) == [
        (10, 5, "sleep"),
        (13, 2, "no reading"),
        (20.5, 3, "happiness"),
        (23.5, 0.5, "yawn"),
        (24.5, 4, "distracted"),
    ]


def test_a_gap_between_frames_is_time_without_a_reading():
    summary = summarise([(3, CALM), (0.3, None), (2.7, CALM), (4, None), (10, CALM)])
    assert summary.totals["picture", "no frames"] == pytest.approx(4)
    assert summary.totals["picture", "read"] == pytest.approx(16)
    assert episodes(summary) == [(6, 4, "no reading")]


def test_an_alarm_that_stands_across_a_gap_is_one_episode():
    asleep = moment(drowsiness="sleep")
    summary = summarise([(1, asleep), (2, None), (1, asleep)])
    assert episodes(summary) == [(0, 4, "sleep"), (1, 2, "no reading")]


@given(st.lists(st.tuples(st.integers(1, 90), st.sampled_from([CALM, ABSENT])), min_size=1))
def test_the_columns_hold_all_of_the_time(script):
    summary = summarise(script, fps=1)
    assert summary.length_s == pytest.approx(sum(length_s for length_s, _ in script))
    absent_s = sum(length_s for length_s, state in script if state is ABSENT)
    assert sum(c.get(("picture", "no face"), 0) for c in summary.columns) == pytest.approx(absent_s)
    assert len(summary.columns) <= MAX_COLUMNS


def test_a_ten_hour_report_is_small_and_shows_its_one_microsleep(tmp_path):
    busy = [(7, CALM), (3, moment(label="happiness")), (2, moment(attention="distracted"))] * 1500
    path, recording = tmp_path / "report.html", Recording([Path("drive/0.png")], fps=1)
    report = Report(path, Settings(), [])
    for state in drive([*busy, (1, moment(drowsiness="microsleep")), *busy], fps=1):
        report.add(Result(recording, state))
    report.close()
    page = path.read_text()
    assert len(page) < 100_000
    assert f"The {MAX_EPISODES} gravest of 6,001" in page
    assert re.search(r"<td>5:00:00.0</td><td>1.0 s</td><td>.*?</span>microsleep</td>", page)
    width = float(re.search(r'viewBox="0 0 ([\d.]+)', page)[1])
    start = re.search(r'd="M(\d+) 0h\d+v32H\d+z"[^>]*><title>microsleep', page)[1]
    assert int(start) / width == pytest.approx(0.5, abs=0.005)


@pytest.mark.parametrize(("time_s", "text"), [(3.44, "0:03.4"), (3599.96, "1:00:00.0")])
def test_times_are_rounded_before_they_are_split(time_s, text):
    assert clock(time_s) == text


def test_the_report_stands_alone_and_keeps_names_as_text(browser, tmp_path):
    name = "<img src=x onerror=alert(1)> & {é}"
    frames = demo_frames()[70:85] + [scene()] * 5
    write_video(tmp_path / "a.mp4", frames, fps=10).rename(tmp_path / f"{name}.mp4")
    write_image(tmp_path / f"{name}.png", scene((320, 240, 200), expression="surprise"))
    inputs = [f"{name}.mp4", f"{name}.png", f"{name}.avi"]
    assert command("analyze", *inputs, "--report", "r.html", cwd=tmp_path).returncode == 2
    browser.get((tmp_path / "r.html").as_uri())
    warning, video, stills = (s.text for s in browser.find_elements("tag name", "section"))
    assert f"there is no file at {name}.avi" in warning
    assert video.startswith(f"{name}.mp4")
    assert "no reading (no face 25.0%)\n25.0%" in video
    assert "0:00.0 1.5 s happiness" in video
    assert f"{name}.png read surprise open" in stills
    track, smile = (browser.find_element("css selector", s).rect for s in ("svg", "svg path"))
    assert smile["width"] / track["width"] == pytest.approx(0.75, abs=0.01)
    assert browser.find_elements("css selector", "img, script, link") == []
    assert browser.get_log("browser") == []
