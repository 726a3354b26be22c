"""Renders a face turned further from the camera, by laying its picture on its mesh."""

import cv2
import numpy as np
from scipy.spatial import Delaunay
from scipy.spatial.transform import Rotation

from driver_monitor.arrays import Floats, Grey

_LEFT_CHEEK, _RIGHT_CHEEK = 234, 454
_SIDE_PX = 224
# Rings around the face carry the hair, the ears and the background: scale, and depth in widths.
_RINGS = [(1.14, 0.3), (1.7, 0.55), (5.0, 0.6)]


def yaw_deg(mesh: Floats) -> float:
    """How far the mesh is turned."""
    across = mesh[_RIGHT_CHEEK] - mesh[_LEFT_CHEEK]
    return float(np.degrees(np.arctan2(-across[2], np.hypot(*across[:2]))))


def turn(picture: Grey, mesh: Floats, by_yaw_deg: float, pitch_deg: float) -> tuple[Grey, Floats]:
    """The turned picture, and the mesh in it."""
    centre, width = mesh.mean(axis=0), np.linalg.norm(mesh[_RIGHT_CHEEK] - mesh[_LEFT_CHEEK])
    rim = mesh[cv2.convexHull(mesh[:, :2].astype(np.float32), returnPoints=False)[:, 0]] - centre
    rings = [rim * (scale, scale, 1) + (0, 0, depth * width) for scale, depth in _RINGS]
    source = np.vstack([mesh - centre, *rings])
    rotation = Rotation.from_euler("yx", (by_yaw_deg, pitch_deg), degrees=True)
    target = rotation.apply(source) * min(1.0, 0.55 * _SIDE_PX / width) + _SIDE_PX / 2
    source += centre

    triangles = Delaunay(source[:, :2]).simplices
    triangles = triangles[np.argsort(-target[triangles, 2].mean(axis=1))]  # Far ones first.
    shown = np.zeros((_SIDE_PX, _SIDE_PX), np.int32)
    for index, corners in enumerate((target[triangles, :2] * 16).round().astype(np.int32)):
        cv2.fillConvexPoly(shown, corners, (index,), shift=4)
    corners = np.dstack([target[triangles, :2], np.ones(triangles.shape)])
    to_source = np.linalg.pinv(corners) @ source[triangles, :2]
    y, x = np.indices(shown.shape)
    lookup = np.einsum("hwi,hwij->hwj", np.dstack([x, y, np.ones_like(x)]), to_source[shown])
    turned = cv2.remap(
        picture, lookup.astype(np.float32), None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
    )
    return turned, target[: len(mesh)]
