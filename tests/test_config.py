import re
from pathlib import Path

import pytest

from driver_monitor import InputError, Settings, load_settings
from driver_monitor.config import setting_names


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
        ("[face]\nregion = [0, 0, 640, 480]", "face.region .* less than or equal to 1"),
        ("[camera]\nfps = nan", "camera.fps"),
        ('classifier = "magic"', "classifier .* 'wrf'"),
        ("[drowsiness]\nsleep_s = 0.5", "drowsiness .* microsleep_s < sleep_s"),
        ("[drowsiness]\nperclos = 15", "drowsiness.perclos"),
        ("[attention]\nshort_s = 40", "attention .* short_s < short_window_s"),
        ("[attention]\nforward_deg = [10]", "attention.forward_deg"),
        ("[camera]\nintrinsics = [0, 0, 320, 240]", "camera.intrinsics"),
        ("source = ", "not TOML"),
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
