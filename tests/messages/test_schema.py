import json
import re
from pathlib import Path

import pytest
from pydantic import ValidationError

from driver_monitor import DriverState, to_vss

MANUAL = (Path(__file__).parents[2] / "docs/message.md").read_text()


def state(status="ok", drowsiness="alert", attention="attentive", eyes="open", away_s=0):
    fields = {
        "status": status,
        "eyes": eyes and {"state": eyes},
        "drowsiness": {"level": drowsiness},
        "attention": {"level": attention, "away_s": away_s},
    }
    return DriverState.model_validate_json(json.dumps(fields))


def test_the_manuals_example_has_every_field():
    example = json.loads(re.search(r"```json\n(.*?)```", MANUAL, re.DOTALL)[1])
    assert json.loads(DriverState(**example).model_dump_json()) == example


def test_a_newer_publishers_level_reads_as_unknown():
    read = state(drowsiness="dazed", attention="on the phone", eyes="half")
    assert {read.drowsiness.level, read.attention.level, read.eyes.state} == {"unknown"}
    with pytest.raises(ValidationError):
        state(drowsiness=3)


def test_an_older_publishers_message_says_nothing_of_the_driver():
    read = DriverState.model_validate_json('{"status": "ok", "face": null, "emotion": null}')
    assert (read.drowsiness.level, read.attention.level, read.eyes) == ("unknown", "unknown", None)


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
