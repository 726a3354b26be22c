"""Random changes that make web photographs look like a cabin camera's frames."""

import cv2
import numpy as np

from driver_monitor.arrays import Grey, Points
from driver_monitor.face.geometry import BROWS, EYES, MOUTH, Placement, as_pairs, mirrored


def jitter(placement: Placement, rng: np.random.Generator, strength: float = 1.0) -> Placement:
    """A placement that is off by as much as a detector's is at strength 1."""
    shift = complex(*rng.normal(0, 0.08 * strength, 2))
    turn = complex(*rng.normal(0, (0.10 * strength, 0.13 * strength)))
    return Placement(placement.centre + shift * placement.axis, placement.axis * np.exp(turn))


def vary_face(picture: Grey, landmarks: Points, rng: np.random.Generator) -> tuple[Grey, Points]:
    """One random view of a face: mirrored, resized, partly covered and relit."""
    if rng.random() < 0.5:
        picture, landmarks = cv2.flip(picture, 1), mirrored(landmarks, picture.shape[1])
    size = Placement.of(landmarks).size
    scale = min(1.0, rng.uniform(45, 200) / size)
    picture = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_LINEAR)
    landmarks = (landmarks + 0.5 + 0.5j) * scale - (0.5 + 0.5j)
    _cover(picture, landmarks, rng)
    return relight(picture, rng), landmarks


def relight(picture: Grey, rng: np.random.Generator) -> Grey:
    """Uneven light, another tone curve, blur, and for half of the pictures darkness and noise."""
    height, width = picture.shape
    tones = (np.arange(256, dtype=np.float32) / 255) ** np.float32(np.exp(rng.normal(0.1, 0.3)))
    patches = int(rng.integers(2, 7))
    light = np.exp(rng.normal(0, rng.uniform(0, 0.45), (patches, patches))).astype(np.float32)
    result: Grey = cv2.LUT(picture, tones * 255) * cv2.resize(light, (width, height))
    if rng.random() < 0.25:
        across, down = rng.uniform(0.3, 1.5, 2)
        result = cv2.GaussianBlur(result, (0, 0), across, sigmaY=down)
    if rng.random() < 0.5:
        result *= rng.uniform(0.12, 0.8)
        noise = rng.random(result.shape, np.float32) - rng.random(result.shape, np.float32)
        result += noise * np.float32(rng.uniform(0, 5))
    return np.clip(result + 0.5, 0, 255).astype(np.uint8)  # type: ignore[no-any-return]


def _cover(picture: Grey, landmarks: Points, rng: np.random.Generator) -> None:
    """Now and then draw what hides parts of a driver: glasses, a fringe of hair, a hand."""
    centre, axis = placement = Placement.of(landmarks)
    roll_deg = float(np.degrees(np.angle(axis)))

    def ellipse(at: complex, across: float, down: float, shade: float, line: int = -1) -> None:
        axes = (across * placement.size, down * placement.size)
        cv2.ellipse(picture, ((at.real, at.imag), axes, roll_deg), (shade,), line, cv2.LINE_AA)

    if rng.random() < 0.3:
        _pale_lips(picture, landmarks, rng.uniform(0.3, 0.9))
    if rng.random() < 0.17:
        eyes = landmarks[EYES].reshape(2, 6).mean(axis=1) + axis * 1j * rng.uniform(0, 0.05)
        across = abs(eyes[1] - eyes[0]) / placement.size * rng.uniform(0.75, 0.95)
        down, shade = rng.uniform(0.2, 0.36), rng.uniform(0, 70)
        line = -1 if rng.random() < 0.25 else int(1 + placement.size * rng.uniform(0, 0.035))
        glints = rng.normal(0, 0.06, 2 * rng.integers(4)).view(complex)  # The emitters, mirrored.
        for eye in eyes:
            ellipse(complex(eye), float(across), down, shade, line)
            for glint in glints:
                ellipse(
                    eye + axis * glint,
                    rng.uniform(0.02, 0.06),
                    rng.uniform(0.02, 0.06),
                    rng.uniform(200, 255),
                )
    if rng.random() < 0.10:
        tips = np.linspace(landmarks[BROWS[0]], landmarks[BROWS[-1]], 16)
        tips = tips + axis * 1j * (rng.uniform(-0.16, 0) + rng.normal(0, 0.025, len(tips)))
        outline = np.r_[tips, tips[[-1, 0]] + axis * np.array([0.1 - 0.5j, -0.1 - 0.5j])]
        cv2.fillPoly(picture, [as_pairs(outline).astype(np.int32)], (rng.uniform(0, 50),))
    if rng.random() < 0.08:
        at = centre + axis * complex(rng.uniform(-0.6, 0.6), rng.uniform(-0.4, 0.7))
        ellipse(at, rng.uniform(0.1, 0.5), rng.uniform(0.1, 0.5), rng.uniform(0, 255))


def _pale_lips(picture: Grey, landmarks: Points, strength: float) -> None:
    """In near infrared, lips are about as bright as skin."""
    corners = as_pairs(landmarks).round().astype(np.int32)
    mouth, lips = np.zeros_like(picture), np.zeros_like(picture)
    cv2.fillPoly(mouth, [corners[MOUTH[:12]]], (255,))
    cv2.fillPoly(lips, [corners[MOUTH[:12]], corners[MOUTH[12:]]], (255,))
    skin = cv2.dilate(mouth, np.ones((7, 7), np.uint8)) - mouth
    darker_by = max(0.0, cv2.mean(picture, skin)[0] - cv2.mean(picture, lips)[0])
    cv2.addWeighted(picture, 1, cv2.blur(lips, (3, 3)), strength * darker_by / 255, 0, picture)
