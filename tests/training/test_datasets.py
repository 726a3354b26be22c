import pytest

from driver_monitor import InputError
from driver_monitor.training.datasets import read_dataset


def folder(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return root


def read(path, **options):
    return [(sample.label, sample.person) for sample in read_dataset(path, **options)]


@pytest.mark.parametrize(
    "expected",
    [
        {
            "01_AN_mr_001.jpg": ("anger", "kmu-fed 01"),
            "1_AN_mr_001.jpg": ("duplicate", "kmu-fed 01"),
            "12_SU_s01_7.jpg": ("surprise", "kmu-fed 12"),
        },
        {"AF01/AF01AFS.JPG": ("fear", "kdef F01"), "BF01/BF01NEHL.JPG": ("neutral", "kdef F01")},
        {"KA.AN1.39.tiff": ("anger", "jaffe KA"), "YM.HA3.54.tiff": ("happiness", "jaffe YM")},
        {
            "person01114-30-90.jpg": ("turned over 45°", "pointing04 01"),
            "person10246+0+0.jpg": ("neutral", "pointing04 10"),
        },
        {
            "Angry/1.png": ("anger", None),
            "HA/deep/2.png": ("happiness", None),
            "Happy/3.png": ("happiness", None),
        },
        {"contempt/S138_008_00000007.png": ("contempt", "ck+ S138")},
    ],
    ids=["KMU-FED", "KDEF", "JAFFE", "Pointing'04", "a folder a class", "CK+ by class"],
)
def test_names_give_labels_and_people(tmp_path, expected):
    samples = read_dataset(folder(tmp_path, *expected))
    found = {str(s.image.relative_to(tmp_path)): (s.label, s.person) for s in samples}
    assert found == expected


@pytest.mark.parametrize("name", ["1.png", "AF01SAS.JPG", "01_SA_mr_001.jpg"])
def test_train_and_test_folders_are_parts(tmp_path, name):
    samples = read_dataset(folder(tmp_path, f"test/sad/{name}", f"train/sad/{name}"))
    assert [(sample.part, sample.label) for sample in samples] == [
        ("test", "sadness"),
        ("train", "sadness"),
    ]


def test_ck_gives_the_first_and_last_frame_of_labelled_sequences(tmp_path):
    frames = [
        f"cohn-kanade-images/S005/00{s}/S005_00{s}_0000000{f}.png"
        for s in (1, 2)
        for f in (1, 2, 3)
    ]
    label = "Emotion/S005/001/S005_001_00000003_emotion.txt"
    (folder(tmp_path, *frames, label) / label).write_text("   3.0000000e+00\n")
    assert [(sample.image.stem, sample.label) for sample in read_dataset(tmp_path)] == [
        ("S005_001_00000001", "neutral"),
        ("S005_001_00000003", "disgust"),
        ("S005_002_00000003", "sequence without a label"),
    ]


def test_genki_has_a_line_for_each_image(tmp_path):
    folder(tmp_path, "files/file0001.jpg", "files/file0002.jpg")
    (tmp_path / "labels.txt").write_text("1 0.1 0 0\n0 0 0 0\n")
    assert read(tmp_path) == [("smile", None), ("no smile", None)]
    (tmp_path / "labels.txt").write_text("1 0.1 0 0\n")
    with pytest.raises(InputError, match="each of the 2 images"):
        read(tmp_path)


def test_fer_takes_the_votes_beside_it_unless_told_not_to(tmp_path):
    pixels = " ".join(["7"] * 48 * 48)
    (tmp_path / "fer2013.csv").write_text(
        f"emotion,pixels,Usage\n0,{pixels},Training\n3,{pixels},PrivateTest\n"
    )
    (tmp_path / "fer2013new.csv").write_text(
        "Usage,Image name,neutral,happiness,surprise,sadness,anger,"
        "disgust,fear,contempt,unknown,NF\n"
        "Training,a.png,6,0,0,2,0,0,0,2,0,0\nPrivateTest,b.png,5,5,0,0,0,0,0,0,0,0\n"
    )
    clear, tied = read_dataset(tmp_path)
    assert (clear.label, clear.part, list(clear.target)) == (
        "neutral",
        "train",
        [0.75, 0, 0, 0.25, 0, 0, 0],
    )
    assert (tied.label.startswith("no majority"), tied.part, tied.is_crop) == (True, "test", True)
    assert read(tmp_path, fer_plus=False) == [("anger", None), ("happiness", None)]


@pytest.mark.parametrize(
    "text",
    [
        "path,label,subject\na b/1.png,happiness,7\n2.png,anger,é\n",
        "\ufeffPath;Label;Subject\r\na b\\1.png;Happy;07\r\n;;\r\n2.png;AN;É\r\n",
        'Drivers\n\n"subject", "file", "emotion",\n7.0, "a b/1.png", HA ,\né, 2.png, angry,',
        "path\tlabel\tsubject\tnote\ra b/1.png\thappy\t7\tx\r2.png\tanger\té\r",
    ],
)
def test_a_manifest_from_a_spreadsheet_reads_like_a_clean_one(tmp_path, text):
    (tmp_path / "m.csv").write_bytes(text.encode())
    assert [(s.image, s.label, s.person) for s in read_dataset(tmp_path / "m.csv")] == [
        (tmp_path / "a b/1.png", "happiness", "7"),
        (tmp_path / "2.png", "anger", "é"),
    ]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"path,label\n1.png,bored\n", "line 2: unknown label 'bored'"),
        (b"path,label,subject\n1.png,sad\n", "line 2: the subject is empty"),
        (b"1.png,sad\n", "no header"),
        (b"path,label\ncaf\xe9.png,sad\n", "UTF-8"),
    ],
)
def test_a_bad_manifest_is_named(tmp_path, data, message):
    (tmp_path / "m.csv").write_bytes(data)
    with pytest.raises(InputError, match=message):
        read(tmp_path / "m.csv")


@pytest.mark.parametrize(
    ("name", "message"), [("bored/1.png", "unknown label 'bored'"), ("1.png", "has no label")]
)
def test_an_image_without_a_known_label_is_named(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        read(folder(tmp_path, "sad/0.png", name))
