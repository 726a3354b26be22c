"""Finds and fits faces in a single picture. It remembers nothing."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice, product
from typing import NamedTuple

import cv2
import numpy as np

from driver_monitor.arrays import Grey, Points
from driver_monitor.config import FaceSettings
from driver_monitor.face.crop import BOX_PX, CROP_PX, Crop, cut, cut_level
from driver_monitor.face.detector import Area, Candidate, Detector, ladder
from driver_monitor.face.follower import Follower
from driver_monitor.face.geometry import Placement, distance, mirrored, unturned_size
from driver_monitor.face.patch import align
from driver_monitor.face.predictor import Predictor
from driver_monitor.face.verifier import Verifier, unbend

SMALLEST_FACE_PX = 40  # Below this, the landmarks say little about expression.
STREAM_STEP = 1.44  # A stream gets another try, so it scans half as many sizes as a still.

# A new face needs evidence from both the verifier and the detector, whose mistakes differ.
_NEW_FACE_EVIDENCE = 1.5
_EVIDENCE_PER_SCORE = 7.0
_UNDETECTED_SCORE = -0.8
_HOPELESS_LOG_ODDS = -6.0
MIN_LOG_ODDS = 0.0  # Below it, the landmarks more likely than not lie on something else.
DOUBT_LOG_ODDS = math.log(0.8 / 0.2)
CLEAR_LOG_ODDS = 6.0
_SAME_CONTRAST = 0.05
_SAME_FIT = 0.03  # The root mean square move of a landmark, in face widths.
# Shifts and axes, in turn: as most crops have it, smaller, to either side, tilted either way,
# lying down either way, loosely cut and tightly cut.
_CROP_STARTS = [
    (0, 1), (0, 0.75), (0.2, 0.9), (-0.2, 0.9), (0, 0.9 + 0.43j), (0, 0.9 - 0.43j),
    (0, 0.55 + 0.75j), (0, 0.55 - 0.75j), (-0.1j, 0.55), (0, 1.25),
]  # fmt: skip
_POLISH_STARTS = [(0.025, 1.05), (-0.025, 0.95), (0.025j, 1 - 0.05j), (-0.025j, 1 + 0.05j)]
_MAX_CANDIDATES = 8
_ROLLS = (1, 0.9 + 0.43j, 0.9 - 0.43j)  # The likeliest candidate is also tried tilted either way.
_ANY_STARTS = [
    (complex(x, y), scale * roll)
    for x, y, scale, roll in product((-0.25, 0, 0.25), (-0.2, 0, 0.2), (0.55, 0.85), _ROLLS)
]
_KEPT_STARTS = 8
_SQUARE = 1.2  # A longer picture is more likely a camera's whole frame than a crop.
_STILL_STEP, _COARSE_RUNG = 2**0.25, 4
_SETTLING_FITS, _AVERAGED_FITS = 5, 3


class Face(NamedTuple):
    """68 landmarks in the picture's pixels, and what is known of their worth."""

    landmarks: Points
    placement: Placement
    log_odds: float  # The verifier's, that the landmarks lie on a face.
    checked: Crop  # What the verifier saw.
    crop: Crop  # From this very picture, at about this placement.

    @property
    def quality(self) -> float:
        """The verifier's answer as a probability."""
        return 0.5 + 0.5 * math.tanh(self.log_odds / 2)

    @property
    def patch(self) -> Grey:
        """The aligned face."""
        return align(self.crop, self.placement)

    def moved(self, shift: complex) -> "Face":
        """To follow it from there is as if the picture had moved the other way."""
        centre, axis = self.placement
        return self._replace(
            landmarks=self.landmarks + shift, placement=Placement(centre + shift, axis)
        )


def stream_sizes(picture: Grey, smallest: float) -> list[float]:
    """The sizes to scan a frame for, from this one up."""
    return ladder(smallest, 2 * min(picture.shape), STREAM_STEP)


class Finder:
    """The detector, the landmark predictor, the follower and the verifier together.

    It sets OpenCV up, so that training rounds as the daemon does. On crops this small, the thread
    pool doubles the CPU time. Intel's IPP gains no time, and takes 0.8 MB.
    """

    def __init__(self, settings: FaceSettings) -> None:
        cv2.setNumThreads(1)
        cv2.ipp.setUseIPP(False)
        self._settings = settings
        self.detect = Detector()
        self._predict = Predictor(settings.predictor)
        self._follow = Follower(path) if (path := settings.follower_path) else None
        self._verify = Verifier(settings.verifier)

    def region(self, picture: Grey) -> Area:
        """Where the middle of the driver's face may be."""
        height, width = picture.shape
        left, top, right, bottom = self._settings.region
        return Area(left * width, top * height, right * width, bottom * height)

    def min_size(self, picture: Grey) -> float:
        """The smallest face to look for, in pixels."""
        return max(SMALLEST_FACE_PX, self._settings.min_size * min(picture.shape))

    def still_sizes(self, picture: Grey) -> list[float]:
        """The sizes to scan a picture for that gets no second try."""
        smallest = self.min_size(picture)
        return ladder(smallest, 2 * max(smallest, *picture.shape), _STILL_STEP)

    def fit(self, picture: Grey, near: Placement) -> Face:
        """Landmarks for whatever lies at a place, face or not."""
        crop = cut(picture, near)
        return self._verified(crop, self._predict(crop.pixels))

    def refit(self, picture: Grey, near: Placement) -> Face:
        """A fit that the follower finishes, so that it makes no jump among followed ones."""
        crop = cut(picture, near)
        in_crop = self._predict(crop.pixels)
        return self._verified(crop, self._follow(crop.pixels, in_crop) if self._follow else in_crop)

    def follow(self, picture: Grey, last: Face, *, checked_lately: bool = False) -> Face:
        """A fit for what lies where a face did in the frame before.

        A fit that is all but the same as a clear one that was checked lately needs no check.
        """
        crop = (cut_level if self._follow else cut)(picture, last.placement)
        start = crop.from_picture(last.landmarks).astype(np.complex64, copy=False)
        pixels = crop.pixels
        in_crop = self._follow(pixels, start, crop.tilt) if self._follow else self._predict(pixels)
        if (
            checked_lately
            and last.log_odds > CLEAR_LOG_ODDS
            and abs(crop.contrast - last.checked.contrast) < _SAME_CONTRAST * crop.contrast
            and distance(in_crop, start) < _SAME_FIT * BOX_PX
        ):
            landmarks = crop.to_picture(in_crop)
            return Face(landmarks, Placement.of(landmarks), last.log_odds, last.checked, crop)
        return self._verified(crop, in_crop)

    def portrait(self, face: Face) -> Grey:
        """The face without its pose and its expression, as the verifier sees it."""
        in_crop = face.crop.from_picture(face.landmarks).astype(np.complex64)
        return unbend(face.crop.pixels, in_crop, self._verify.mesh)

    def _verified(self, crop: Crop, in_crop: Points) -> Face:
        landmarks, log_odds = crop.to_picture(in_crop), self._verify(crop.pixels, in_crop)
        return Face(landmarks, Placement.of(landmarks), log_odds, crop, crop)

    def settle(self, picture: Grey, near: Placement) -> Face:
        """From a rough place, the mean of several fits that each start from the one before."""
        fits = [self.fit(picture, near)]
        for _ in range(_SETTLING_FITS - 1):
            fits.append(self.fit(picture, fits[-1].placement))
            if max(fit.log_odds for fit in fits) < _HOPELESS_LOG_ODDS:
                break
        fits = fits[1:][-_AVERAGED_FITS:]
        landmarks = np.mean([fit.landmarks for fit in fits], axis=0)
        log_odds = sum(fit.log_odds for fit in fits) / len(fits)
        return Face(landmarks, Placement.of(landmarks), log_odds, fits[-1].crop, fits[-1].crop)

    def search(
        self,
        picture: Grey,
        sizes: Sequence[float],
        area: Area | None = None,
        skip: Placement | None = None,
    ) -> list[Face]:
        """Verified faces of about these sizes, largest first, apart from the one at `skip`."""
        region = self.region(picture)
        area = area or region.grown(min(picture.shape) / 4)
        faces: list[Face] = []
        known = [skip] if skip else []
        near_region = (
            candidate
            for candidate in self.detect(picture, area, sizes)
            if region.grown(candidate.placement.size / 2).holds(candidate.placement.centre)
        )
        for rank, candidate in enumerate(islice(near_region, _MAX_CANDIDATES)):
            if any(map(candidate.placement.same_face, known)):
                continue
            face = self._face_at(picture, candidate, _ROLLS if rank == 0 else _ROLLS[:1])
            if face and not any(map(face.placement.same_face, known)):
                faces.append(face)
                known.append(face.placement)
        return sorted(faces, key=lambda face: -unturned_size(face.landmarks))

    def largest(self, picture: Grey) -> Face | None:
        """The largest face in the region of a still, which may be a tight crop of one."""
        face = self._largest(picture)
        return face and self.polish(picture, face)

    def polish(self, picture: Grey, face: Face) -> Face:
        """Average further fits, half of them mirrored. A still has no next frame to steady it."""
        fits = []
        centre, own_axis = face.placement
        for shift, axis in _POLISH_STARTS:
            crop = cut(picture, Placement(centre + shift * own_axis, axis * own_axis))
            from_mirror = mirrored(self._predict(crop.pixels[:, ::-1].copy()), CROP_PX)
            fits += [crop.to_picture(self._predict(crop.pixels)), crop.to_picture(from_mirror)]
        landmarks = np.mean(fits, axis=0)
        crop = cut(picture, Placement.of(landmarks))
        log_odds = self._verify(crop.pixels, crop.from_picture(landmarks).astype(np.complex64))
        return Face(landmarks, crop.placement, log_odds, crop, crop)

    def _largest(self, picture: Grey) -> Face | None:
        smallest, sizes = self.min_size(picture), self.still_sizes(picture)
        # The coarse search costs a quarter of the full one.
        faces = self.search(picture, sizes[_COARSE_RUNG:])
        if not faces or faces[0].placement.size < 2 * smallest:
            faces += self.search(picture, sizes[:_COARSE_RUNG])
        if faces:
            return max(faces, key=lambda face: unturned_size(face.landmarks))
        if min(picture.shape) < SMALLEST_FACE_PX:
            return None
        return self._confirmed(picture, self.in_crop(picture), _UNDETECTED_SCORE)

    def in_crop(self, picture: Grey) -> Face:
        """The best fit in a picture that is cut tightly around a face, with no detector."""
        fits = []
        for start in self._crop_starts(picture):
            fits.append(self.settle(picture, start))
            if fits[-1].log_odds > CLEAR_LOG_ODDS:
                break
        return max(fits, key=lambda face: face.log_odds)

    def _crop_starts(self, picture: Grey) -> Iterator[Placement]:
        """The usual places, and then the likeliest of a grid, for a face that is cut askew."""
        height, width = picture.shape
        centre, size = complex(0.5 * width, 0.54 * height), 0.85 * min(height, width)
        usual, others = (
            (Placement(centre + shift * size, complex(axis * size)) for shift, axis in starts)
            for starts in (_CROP_STARTS, _ANY_STARTS)
        )
        yield from usual
        if max(height, width) <= _SQUARE * min(height, width):
            fits = sorted((self.fit(picture, at) for at in others), key=lambda fit: -fit.log_odds)
            yield from (fit.placement for fit in fits[:_KEPT_STARTS])

    def _face_at(self, picture: Grey, found: Candidate, rolls: Sequence[complex]) -> Face | None:
        """The best face that is confirmed, with the candidate tilted by each roll in turn."""
        centre, axis = found.placement
        faces = []
        for roll in rolls:
            fit = self.settle(picture, Placement(centre, axis * roll))
            if face := self._confirmed(picture, fit, found.score):
                faces.append(face)
                if face.log_odds > MIN_LOG_ODDS:  # A high score confirms even a failed fit.
                    break
        return max(faces, key=lambda face: face.log_odds, default=None)

    def _confirmed(self, picture: Grey, face: Face, score: float) -> Face | None:
        in_region = self.region(picture).holds(face.placement.centre)
        evidence = face.log_odds + _EVIDENCE_PER_SCORE * score
        return face if evidence >= _NEW_FACE_EVIDENCE and in_region else None
