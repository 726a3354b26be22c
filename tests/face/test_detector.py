import dlib
import pytest

from driver_monitor.face.detector import FILTERS, Area, Detector
from tests.support import scene


@pytest.mark.parametrize("width", range(200, 264, 6))
@pytest.mark.parametrize("from_edge", [100, 32])
def test_at_any_width_the_face_is_where_dlib_finds_it_in_the_plain_picture(width, from_edge):
    picture = scene((width - from_edge, 80, 76), shape=(160, width))
    boxes, scores, _ = dlib.fhog_object_detector(str(FILTERS)).run(picture, 0, 0)
    found = Detector()(picture, Area(0, 0, width, 160), [80])
    assert abs(found[0].placement.centre - complex(boxes[0].center().x, boxes[0].center().y)) < 10
    assert found[0].score == pytest.approx(scores[0], abs=1e-3 if from_edge == 100 else 0.6)
    assert all(candidate.placement.centre.real <= width for candidate in found)
