import pytest

from driver_monitor.training.study import Study
from tests.support import DEMO_SPANS, demo_frames, scene, write_image


@pytest.fixture
def manifest(tmp_path):
    return write_manifest(tmp_path)


@pytest.fixture(scope="session")
def examples(tmp_path_factory):
    return Study(note=print).training_examples([write_manifest(tmp_path_factory.mktemp("faces"))])


def write_manifest(folder):
    """Three expressions, in three sets of frames that stand in for people, and an empty seat."""
    rows = ["path,label,subject", "empty.png,neutral,0"]
    write_image(folder / "empty.png", scene())
    for label, span in DEMO_SPANS.items():
        for index in span[:12]:
            write_image(folder / f"{index}.png", demo_frames()[index])
            rows.append(f"{index}.png,{label},{index % 3}")
    (folder / "faces.csv").write_text("\n".join(rows))
    return folder / "faces.csv"
