import json
import re
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from driver_monitor import InputError, Monitor, Settings, load_settings
from driver_monitor.config import MAX_SETTINGS_BYTES, setting_names
from tests.support import assert_valid_messages, scene

BOARDS = sorted((Path(__file__).parents[1] / "deploy/settings").iterdir())


@pytest.fixture
def write(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "settings.toml").write_bytes(text.encode(encoding))
        return tmp_path / "settings.toml"

    return write


def test_flags_beat_variables_which_beat_the_file(write, monkeypatch):
    path = write('source = "file"\nendpoint = "ipc://file"\n[face]\nhold_s = 2\nmin_size = 0.5')
    monkeypatch.setenv("DM_SOURCE", "variable")
    monkeypatch.setenv("DM_FACE__HOLD_S", "3")
    monkeypatch.setenv("DM_FACE__REGION", "0.5, 0, 1, 1")
    monkeypatch.setenv("DM_ATTENTION__FORWARD_DEG", "-20, 5")
    settings = load_settings(path, source="flag", endpoint=None)
    assert (settings.source, settings.endpoint, settings.loop) == ("flag", "ipc://file", False)
    assert (settings.face.hold_s, settings.face.min_size) == (3, 0.5)
    assert settings.face.region == (0.5, 0, 1, 1)
    assert settings.attention.forward_deg == (-20, 5)


def test_a_file_saved_on_windows_reads_the_same(write):
    text = "source = 1\n[emotion]\nenabled = false\n"
    assert load_settings(write(text.replace("\n", "\r\n"), "utf-8-sig")) == Settings(
        source="1", emotion={"enabled": False}
    )


def test_a_file_in_utf_16_is_refused_with_the_fix(write):
    with pytest.raises(InputError, match="not TOML in UTF-8"):
        load_settings(write("source = 1", "utf-16"))


@pytest.mark.parametrize("board", BOARDS, ids=lambda path: path.stem)
def test_a_boards_settings_load_with_their_examples_and_as_saved_on_windows(write, board):
    text = re.sub(r'(?m)^( *)# (\w+ = |"--)', r"\1\2", board.read_text())
    settings = load_settings(write(text))
    assert settings.camera.rotation_deg == 180
    assert load_settings(write(text.replace("\n", "\r\n"), "utf-8-sig")) == settings


@given(
    board=st.sampled_from(BOARDS),
    at=st.integers(0, 999),
    junk=st.binary(max_size=8),
    cut=st.booleans(),
)
def test_a_damaged_file_loads_or_is_refused(tmp_path_factory, board, at, junk, cut):
    data, path = board.read_bytes(), tmp_path_factory.getbasetemp() / "damaged.toml"
    path.write_bytes(data[:at] + junk + (b"" if cut else data[at + len(junk) :]))
    with suppress(InputError):
        assert "NaN" not in json.dumps(load_settings(path).as_dict())


@pytest.mark.parametrize(
    "value",
    [
        "0",
        "-1",
        "1e-300",
        "1e308",
        "9" * 30,
        "nan",
        "inf",
        "true",
        "''",
        "'x'",
        "[]",
        "[0, 0]",
        "1979-05-27",
    ],
)
def test_any_value_of_any_setting_is_refused_or_gives_valid_messages(write, value):
    frame = scene((80, 60, 70), shape=(120, 160))
    for name in setting_names():
        with suppress(InputError):
            assert_valid_messages(Monitor(load_settings(write(f"{name} = {value}"))), [frame] * 3)


def test_a_model_is_found_beside_the_file_that_names_it(write, tmp_path):
    assert load_settings(write('emotion.model = "mine.npz"')).emotion.model == tmp_path / "mine.npz"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "[face]\nregoin = [0, 0, 1, 1]",
            "unknown setting face.regoin .* did you mean face.region",
        ),
        ("colour = 1", "unknown setting colour"),
        ("face = 1", "unknown setting face"),
        ("[face]\nregion = [1, 0, 0, 1]", "face.region .* left < right"),
        ("[face]\nregion = [0, 0, 640, 480]", "face.region .* at most 1"),
        ("[camera]\nfps = nan", "camera.fps"),
        ('classifier = "magic"', "classifier .* 'wrf'"),
        ("[drowsiness]\nsleep_s = 0.5", "drowsiness .* microsleep_s < sleep_s"),
        ("[drowsiness]\nperclos = 15", "drowsiness.perclos"),
        ("[attention]\nshort_s = 40", "attention .* short_s < short_window_s"),
        ("[attention]\nforward_deg = [10]", "attention.forward_deg"),
        ("[camera]\nintrinsics = [0, 0, 320, 240]", "camera.intrinsics"),
        ("source = ", "not TOML"),
        ("fps = 15", "did you mean camera.fps"),
        ("[camera]\nsource = 1", "did you mean source"),
        ("[Camera]\nRotation = 90", "did you mean camera.rotation_deg"),
        ("[camera]\nrotation_deg = 45", "camera.rotation_deg .* 0, 90, 180, 270"),
        ("[camera]\nformat = 'Y14'", "camera.format .* 'Y12'"),
        ("[camera]\ncommand = 'rpicam-vid -o -'", "camera.command .* give a list"),
        ("[camera]\ncommand = ['cat']", 'set source = "command"'),
        ("source = 'command'", "needs camera.command"),
        ("curve.secret_key = 'a'", "both secret_key and allowed_keys"),
        ('source = "a\\u0000"', "zero character"),
        pytest.param("source = " + "[" * 9999, "not TOML", id="nested"),
        pytest.param("#" * (MAX_SETTINGS_BYTES + 1), "over 64 KB", id="huge"),
    ],
)
def test_a_bad_setting_is_named(write, text, message):
    with pytest.raises(InputError, match=message):
        load_settings(write(text))


def test_a_mistyped_variable_is_named(monkeypatch):
    monkeypatch.setenv("DM_EMOTION_ENABLED", "false")
    with pytest.raises(InputError, match="did you mean DM_EMOTION__ENABLED"):
        load_settings()


def test_the_manual_lists_every_setting_and_its_example_loads(write):
    manual = (Path(__file__).parents[1] / "docs/settings.md").read_text()
    assert re.findall(r"^\| `([a-z_.]+)` \|", manual, re.MULTILINE) == list(setting_names())
    example = re.search(r"```toml\n(.*?)```", manual, re.DOTALL)[1]
    assert load_settings(write(example)) != Settings()


def test_a_path_may_be_text(write):
    assert load_settings(str(write("loop = true"))).loop


@pytest.mark.parametrize(
    ("text", "fix"),
    [("face.region = [0.4, 0, 1]", "a list of 4"), ("emotion = false", "emotion.enabled")],
)
def test_a_setting_of_the_wrong_shape_gets_its_fix(write, text, fix):
    with pytest.raises(InputError, match=fix):
        load_settings(write(text))
