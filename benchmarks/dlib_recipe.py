"""The usual recipe's features: dlib's detector on each frame, and its stock predictor."""

import dlib
import numpy as np

STOCK_PREDICTOR = "/usr/share/dlib/shape_predictor_68_face_landmarks.dat"  # Debian's libdlib-data.
_FIRST, _SECOND = 17 + 2 * np.array(np.triu_indices(26, 1))  # Every second landmark.


class Describer:
    """Gives the distances between the largest face's inner landmarks, as shares of its eyes'."""

    def __init__(self) -> None:
        self._detect = dlib.get_frontal_face_detector()
        self._predict = dlib.shape_predictor(STOCK_PREDICTOR)

    def __call__(self, picture: np.ndarray, *, is_crop: bool = False) -> np.ndarray | None:
        """None if no face is found. A crop is a face already."""
        boxes = [dlib.rectangle(0, 0, *picture.shape[::-1])] if is_crop else self._detect(picture)
        if not boxes:
            return None
        shape = self._predict(picture, max(boxes, key=dlib.rectangle.area))
        points = np.array([complex(point.x, point.y) for point in shape.parts()])
        return np.abs(points[_FIRST] - points[_SECOND]) / (abs(points[45] - points[36]) or 1)
