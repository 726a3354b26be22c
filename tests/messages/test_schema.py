import json
import re
from pathlib import Path

import pytest

from driver_monitor import DriverState, to_vss
from driver_monitor.messages.json_schema import json_schema

MANUAL = (Path(__file__).parents[2] / "docs/message.md").read_text()


def state(status="ok", drowsiness="alert", attention="attentive", eyes="open", away_s=0):
    fields = {
        "status": status,
        "eyes": eyes and {"state": eyes},
        "drowsiness": {"level": drowsiness},
        "attention": {"level": attention, "away_s": away_s},
    }
    return DriverState.from_json(json.dumps(fields))


def test_the_manuals_example_has_every_field():
    example = json.loads(re.search(r"```json\n(.*?)```", MANUAL, re.DOTALL)[1])
    assert json.loads(DriverState.of(**example).to_json()) == example


def test_a_newer_publishers_level_reads_as_unknown():
    read = state(drowsiness="dazed", attention="on the phone", eyes="half")
    assert {read.drowsiness.level, read.attention.level, read.eyes.state} == {"unknown"}
    with pytest.raises(ValueError, match=r"drowsiness\.level"):
        state(drowsiness=3)


def test_an_older_publishers_message_says_nothing_of_the_driver():
    read = DriverState.from_json('{"status": "ok", "face": null, "emotion": null}')
    assert (read.drowsiness.level, read.attention.level, read.eyes) == ("unknown", "unknown", None)


def test_whole_numbers_that_another_tool_wrote_with_a_point_are_read():
    read = DriverState.from_json('{"status": "ok", "capture_ns": 81.0, "publish_ns": 1.2e16}')
    assert (read.capture_ns, read.publish_ns) == (81, 12 * 10**15)


def test_the_schema_gives_the_levels_as_strings_in_rising_order():
    level = json_schema()["$defs"]["Drowsiness"]["properties"]["level"]
    assert level["type"] == "string"
    assert level["enum"][:5] == ["alert", "drowsy", "microsleep", "sleep", "unresponsive"]


def test_the_schema_limits_a_tuple_in_words_that_every_draft_knows():
    box = json_schema()["$defs"]["FaceReading"]["properties"]["box"]
    assert (box["minItems"], box["maxItems"], "items" in box) == (4, 4, False)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"", "truncated"),
        (b"[]", "object"),
        (b'{"status": "ok", "eyes": ["open"]}', "eyes"),
        (b'{"status": "dozing"}', "status"),
        (b'{"status": "ok", "attention": {"away_s": -1}}', "away_s"),
        (b'{"status": "ok", "attention": {"away_s": "inf"}}', "away_s"),
        (b'{"status": "ok", "attention": {"away_s": 1e999}}', "too large"),
        (b'{"status": "ok", "run_id": "\xff"}', "(?i)utf-8"),
        pytest.param(b'{"newer": ' + b"[" * 10**6, "nested", id="nested"),
    ],
)
def test_what_is_no_message_is_refused_with_the_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        DriverState.from_json(text)


def test_an_angle_that_is_no_number_makes_no_state():
    head = {"yaw_deg": float("nan"), "pitch_deg": 0.0, "roll_deg": 0.0}
    with pytest.raises(ValueError, match="yaw_deg"):
        DriverState.of(status="ok", head=head)


@pytest.mark.parametrize(
    ("given", "signals"),
    [
        (state(), [0, 0, 100, True, False, False]),
        (state(away_s=0.4), [0, 0, 100, False, False, False]),
        (state(drowsiness="sleep", eyes="closed"), [90, 0, 10, False, True, False]),
        (state(attention="distracted"), [0, 100, 0, False, True, False]),
        (state(drowsiness="unknown", eyes="unknown"), [None, 0, None, None, False, False]),
        (state("no_face", "unknown", "unknown", None), [None, None, None, None, False, False]),
        (state("camera_lost", "drowsy", "unknown", None), [50, None, 50, None, True, True]),
    ],
)
def test_the_vss_signals_follow_the_manual(given, signals):
    paths = re.findall(r"^\| `(Vehicle\.[\w.]+)`", MANUAL, re.MULTILINE)
    assert to_vss(given) == dict(zip(paths, signals, strict=True))
