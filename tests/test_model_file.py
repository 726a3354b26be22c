import json
import os
import pickle
import zipfile
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from driver_monitor import InputError, Monitor, MonitorError, Settings
from driver_monitor.expression.catalogue import SUFFIXES
from driver_monitor.expression.forest import Forest
from driver_monitor.model_file import MAX_MODEL_BYTES, SHIPPED
from tests.support import assert_valid_messages, scene

FRAME = scene((80, 60, 70), shape=(120, 160))
MODELS = [
    ("face", "predictor", "landmarks.dat"),
    ("face", "follower", "follower.npz"),
    ("face", "verifier", "verifier.npz"),
    ("emotion", "model", "wrf.npz"),
    ("eyes", "model", "eyes.npz"),
    ("head", "model", "pose.npz"),
]
OTHER_CLASSIFIERS = [
    ("emotion", "model", path.name)
    for path in sorted(SHIPPED.iterdir())
    if path.stem in SUFFIXES.keys() - {"wrf"}
]


def changed_forest(tmp_path, **changes):
    with np.load(SHIPPED / "wrf.npz") as archive:
        arrays = dict(archive)
    for name, change in changes.items():
        arrays[name] = change(arrays[name])
    np.savez(tmp_path / "changed.npz", **{name: a for name, a in arrays.items() if a is not None})
    return tmp_path / "changed.npz"


def with_metadata(**changes):
    return lambda text: np.array(json.dumps(json.loads(text.item()) | changes))


def flip_a_byte(data):
    middle = len(data) // 2
    return data[:middle] + bytes([data[middle] ^ 0x55]) + data[middle + 1 :]


@pytest.mark.parametrize(("section", "setting", "name"), MODELS)
@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: b"text\n" * 99,
        flip_a_byte,
    ],
    ids=["empty", "cut short", "text", "one byte"],
)
def test_a_damaged_model_is_named(tmp_path, section, setting, name, damage):
    path = tmp_path / name
    path.write_bytes(damage((SHIPPED / name).read_bytes()))
    with pytest.raises(InputError, match=f"{name} is damaged"):
        Monitor(Settings(**{section: {setting: path}}))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"triplets": lambda a: a + 68}, "triplets is out of range"),
        ({"triplets": lambda a: a[:, :9]}, "triplets has the wrong shape"),
        ({"routes": lambda a: None}, "routes is missing"),
        ({"combinations": lambda a: a * np.nan}, "combinations is out of range"),
        ({"leaf_values": np.negative}, "not a probability"),
        ({"tree_weights": np.negative}, "negative"),
        ({"split_features": lambda a: a + 9999}, "split_features is out of range"),
        ({"left": lambda a: np.r_[1, 0, a[2:]]}, "deep"),
        ({"metadata": with_metadata(format_version=2)}, "upgrade"),
        ({"metadata": with_metadata(kind="verifier")}, "model of the kind verifier"),
        ({"metadata": with_metadata(emotions=["joy"])}, "other classes"),
    ],
)
def test_a_whole_archive_with_wrong_contents_is_refused(tmp_path, changes, cause):
    with pytest.raises(InputError, match=cause):
        Forest.load(changed_forest(tmp_path, **changes))


def assert_refused_or_harmless(section, setting, path):
    classifier = path.stem if section == "emotion" else "wrf"
    with suppress(MonitorError):
        monitor = Monitor(Settings(classifier=classifier, **{section: {setting: path}}))
        monitor.self_test()
        assert_valid_messages(monitor, [FRAME] * 3)


@settings(max_examples=100)
@given(
    model=st.sampled_from(MODELS + OTHER_CLASSIFIERS),
    where=st.floats(0, 1),
    junk=st.binary(min_size=1, max_size=8),
    rest=st.sampled_from(["kept", "lost", "zeroed"]),
)
def test_no_damage_to_a_file_gets_further_than_an_error(tmp_path_factory, model, where, junk, rest):
    section, setting, name = model
    data, path = (SHIPPED / name).read_bytes(), tmp_path_factory.getbasetemp() / name
    at = int(where * len(data))
    tail = data[at + len(junk) :]
    path.write_bytes(
        data[:at] + junk + {"kept": tail, "lost": b"", "zeroed": bytes(len(tail))}[rest]
    )
    assert_refused_or_harmless(section, setting, path)


@pytest.mark.parametrize(("section", "setting", "name"), MODELS[1:])
def test_no_wrong_array_gets_further_than_an_error(tmp_path, section, setting, name):
    with np.load(SHIPPED / name) as archive:
        arrays = dict(archive)
    for key in arrays.keys() - {"metadata"}:
        array = np.atleast_1d(arrays[key])
        largest = 6e4 if array.dtype.kind == "f" else array.max()
        for wrong in (0 * array, np.full_like(array, largest), array[::-1], array[1:]):
            np.savez(tmp_path / name, **arrays | {key: wrong})
            assert_refused_or_harmless(section, setting, tmp_path / name)


def test_a_small_archive_of_a_huge_array_is_refused_unpacked(tmp_path):
    with zipfile.ZipFile(tmp_path / "bomb.npz", "w") as archive:
        archive.writestr("routes.npy", b"")
        archive.infolist()[0].file_size = MAX_MODEL_BYTES + 1
    with pytest.raises(InputError, match="over 256 MB"):
        Forest.load(tmp_path / "bomb.npz")


def test_a_pickle_is_never_run(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    (tmp_path / "plain.npz").write_bytes(pickle.dumps(Trap()))
    for path in (
        tmp_path / "plain.npz",
        changed_forest(tmp_path, routes=lambda _: np.array([Trap()])),
    ):
        with pytest.raises(InputError, match="damaged"):
            Forest.load(path)
    assert not (tmp_path / "ran").exists()


def test_a_huge_model_is_refused_unread(tmp_path):
    with (tmp_path / "huge.npz").open("wb") as file:
        file.truncate(MAX_MODEL_BYTES + 1)
    with pytest.raises(InputError, match="over 256 MB"):
        Forest.load(tmp_path / "huge.npz")


def test_the_shipped_models_are_small():
    assert (SHIPPED / "landmarks.dat").stat().st_size <= 11 * 10**6
    assert (SHIPPED / "wrf.npz").stat().st_size <= 2 * 10**6
