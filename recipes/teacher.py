"""MediaPipe Face Mesh as a teacher of the 68 landmarks. It runs in MediaPipe's own environment."""

from functools import cache

import cv2
import mediapipe as mp
import numpy as np
from scipy.optimize import nnls

from driver_monitor.arrays import Floats, Grey, Points
from driver_monitor.face.geometry import EYES, LANDMARKS, Placement, mirrored

VERTICES = 468
_NOSE_TIP_VERTEX, _NOSE_TIP = 1, 30
_INNER_LIPS = range(60, 68)
_FACE_MESH = mp.solutions.face_mesh


@cache
def _tracker() -> "mp.solutions.face_mesh.FaceMesh":
    return _FACE_MESH.FaceMesh(refine_landmarks=True, min_detection_confidence=0.3)


def find_mesh(picture: Grey) -> Floats | None:
    """The mesh, shape (468, 3), in pixels, or None without a face."""
    colour = cv2.cvtColor(picture, cv2.COLOR_GRAY2RGB)
    # A black frame ends the last track. The second look starts from the first one's mesh,
    # which frames the face better than the detector does.
    for frame in (np.zeros_like(colour), colour, colour):
        faces = _tracker().process(frame).multi_face_landmarks
    if not faces:
        return None
    height, width = picture.shape
    vertices = np.array([(v.x, v.y, v.z) for v in faces[0].landmark[:VERTICES]])
    return vertices * (width, height, width) - (0.5, 0.5, 0)


def flat(mesh: Floats) -> Points:
    """Vertices without their depth."""
    return mesh[:, 0] + 1j * mesh[:, 1]


def fit_mapping(faces: list[tuple[Grey, Points]]) -> Floats:
    """Weights, shape (68, 468), that make each landmark a blend of the vertices nearest to it."""
    gaps = []
    for picture, landmarks in faces:
        mirror = cv2.flip(picture, 1), mirrored(landmarks, picture.shape[1])
        for view, truth in ((picture, landmarks), mirror):
            if (mesh := find_mesh(view)) is not None:
                gap = (flat(mesh) - truth[:, None]) / Placement.of(truth).axis
                if abs(gap[_NOSE_TIP, _NOSE_TIP_VERTEX]) < 0.1:  # Else it found another face.
                    gaps.append(gap.astype(np.complex64))
    outlines = np.unique(list(_FACE_MESH.FACEMESH_CONTOURS))
    weights = np.zeros((LANDMARKS, VERTICES))
    for landmark in range(LANDMARKS):
        gap = np.array([face[landmark] for face in gaps])
        near = np.argsort(np.abs(gap).mean(axis=0))
        # Lids and inner lips keep to their own outline, so that they close when it closes.
        on_outline = landmark in EYES or landmark in _INNER_LIPS
        near = near[np.isin(near, outlines)][:2] if on_outline else near[:10]
        system = np.r_[gap[:, near].real, gap[:, near].imag, np.ones((1, len(near)))]
        blend = nnls(system, np.r_[np.zeros(2 * len(gap)), 1])[0]
        weights[landmark, near] = blend / blend.sum()
    return weights
