import pickle
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace

from driver_monitor import InputError, Settings


@pytest.mark.parametrize(
    ("section", "typed", "clean"),
    [
        ("emotion", {"enabled": "OFF"}, {"enabled": False}),
        ("emotion", {"enabled": "no", "smoothing_s": ".5"}, {"enabled": False, "smoothing_s": 0.5}),
        ("emotion", {"enabled": "0", "model": "a.npz"}, {"enabled": False, "model": Path("a.npz")}),
        ("camera", {"mirrored": "Yes", "width": " 320"}, {"mirrored": True, "width": 320}),
        ("camera", {"rotation_deg": 90.0, "bits": "10.0"}, {"rotation_deg": 90, "bits": 10}),
        ("camera", {"command": '["cut", "-f1,2"]'}, {"command": ("cut", "-f1,2")}),
        ("camera", {"intrinsics": np.full(4, 9, np.float32)}, {"intrinsics": (9.0,) * 4}),
        ("camera", {"intrinsics": list(np.arange(1, 5))}, {"intrinsics": (1.0, 2.0, 3.0, 4.0)}),
        ("face", {"region": "[.5, 0, 1, 1]"}, {"region": (0.5, 0.0, 1.0, 1.0)}),
        ("attention", {"forward_deg": "+20,-5"}, {"forward_deg": (20.0, -5.0)}),
    ],
)
def test_text_and_numpys_numbers_become_plain_values(section, typed, clean):
    read = getattr(Settings(**{section: typed}), section)
    assert repr({name: getattr(read, name) for name in clean}) == repr(clean)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"loop": "maybe"}, "bad loop: give true or false"),
        ({"camera": {"width": 640.5}}, "camera.width: give a whole number (at least 80 and at"),
        ({"camera": {"intrinsics": (9, 9, 0, np.nan)}}, "camera.intrinsics: give a list of 4, in"),
        ({"camera": {"command": ["sleep", 5]}}, "camera.command: give a list of words"),
        ({"face": {"hold_s": "inf"}}, "face.hold_s: give a number (at least 0)"),
        ({"face": {"region": (0, 0, 1, 1, 1)}}, "face.region: give a list of 4, each a number"),
        ({"face": {"regoin": (0, 0, 1, 1)}}, "face.regoin: use one of region, "),
        ({"source": "caf\udce9.mp4"}, "source: give some text, in UTF-8"),
        ({"face": 1}, "face: give a mapping"),
        ({"eyes": {"model": 1}}, "eyes.model: give some text"),
        ({"drowsiness": {"sleep_s": 7}}, "bad drowsiness: keep microsleep_s < sleep_s"),
    ],
)
def test_a_bad_value_is_named_with_what_would_do(given, message):
    with pytest.raises(InputError) as raised:
        Settings(**given)
    assert message in str(pickle.loads(pickle.dumps(raised.value)))


@pytest.mark.parametrize(("source", "text"), [(2, "2"), (Path("a.mp4"), "a.mp4")])
def test_a_source_may_be_an_index_or_a_path(source, text):
    assert Settings(source=source).source == text


def test_no_change_gets_past_the_checks():
    settings = Settings()
    with pytest.raises(AttributeError):
        settings.face.min_size = 2
    with pytest.raises(InputError, match="min_size"):
        replace(settings.face, min_size=2)
