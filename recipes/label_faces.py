"""Writes the model-labelled faces that the shipped predictor, follower and verifier learn from.

Usage, in MediaPipe's environment: python -m recipes.label_faces DATA OUTPUT

OUTPUT/train gets no KMU-FED driver, no LFPW test face, and neither the Pointing'04 people nor the
CEW faces that go to OUTPUT/held-out.
"""

import multiprocessing
import sys
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from driver_monitor.arrays import Floats, Grey
from driver_monitor.camera.images import find_images, read_image
from driver_monitor.expression.emotions import EMOTIONS
from driver_monitor.face.geometry import JAW, Placement, mirrored
from driver_monitor.training.datasets.fer import VOTES_FILE, read_fer
from driver_monitor.training.datasets.points import read_landmarked, write_points
from recipes.held_out import cew_held_out, pointing_held_out
from recipes.teacher import find_mesh, fit_mapping, flat
from recipes.turn import turn, yaw_deg

FER_FACES_PER_EMOTION = 3000
TURNED_SHARE = 0.55
MARGIN_PX = 32
# The teacher's answers for a picture and for its mirror image must agree this well, in face widths.
MAX_DISAGREEMENT = {"pointing04": 0.035, "fer": 0.02, "other": 0.025}


def pictures(data: Path) -> Iterator[tuple[str, Grey]]:
    """Each picture to label, with its path in the output."""
    for path in find_images(data / "lfpw/trainset"):
        yield f"train/lfpw/{path.stem}", read_image(path)
    for path in find_images(data / "genki4k"):
        yield f"train/genki/{path.stem}", read_image(path)
    for path in find_images(data / "pointing04"):
        part = "held-out" if pointing_held_out(path) else "train"
        yield f"{part}/pointing04/{path.stem}", read_image(path)
    for eyes in ("open", "closed"):
        for index, path in enumerate(find_images(data / "cew" / eyes)):
            picture = with_margin(read_image(path)) if eyes == "closed" else read_image(path)
            part = "held-out" if cew_held_out(index) else "train"
            yield f"{part}/cew-{eyes}/{path.stem}", picture
    for path in find_images(data / "kmu-fed"):
        small = cv2.resize(read_image(path), (640, 480), interpolation=cv2.INTER_AREA)
        yield f"held-out/kmu-fed/{path.stem}", small
    fer = read_fer(data / "fer2013/fer2013.csv.bz2", data / "fer2013" / VOTES_FILE)
    voted = [sample for sample in fer if sample.part == "train" and sample.votes is not None]
    for emotion in EMOTIONS:
        chosen = [sample for sample in voted if EMOTIONS[sample.votes.argmax()] == emotion]
        for index, sample in enumerate(chosen[:FER_FACES_PER_EMOTION]):
            yield f"train/fer/{emotion}-{index}", with_margin(sample.pixels())


def with_margin(crop: Grey) -> Grey:
    """A tight crop with blurred surroundings, without which the teacher's detector misses it."""
    face = cv2.resize(crop, (128, 128), interpolation=cv2.INTER_CUBIC)
    picture = cv2.GaussianBlur(np.pad(face, MARGIN_PX, "edge"), (0, 0), 8)
    picture[MARGIN_PX:-MARGIN_PX, MARGIN_PX:-MARGIN_PX] = face
    return picture


def label(item: tuple[str, Grey], mapping: Floats, output: Path) -> bool:
    """Save a face that the teacher is sure of, and for training often a turned view too."""
    name, picture = item
    mesh, mirror_mesh = find_mesh(picture), find_mesh(cv2.flip(picture, 1))
    if mesh is None or mirror_mesh is None:
        return False
    direct = mapping @ flat(mesh)
    gap = mirrored(mapping @ flat(mirror_mesh), picture.shape[1]) - direct
    limit = MAX_DISAGREEMENT.get(name.split("/")[1], MAX_DISAGREEMENT["other"])
    if np.abs(gap[len(JAW) :]).mean() > limit * Placement.of(direct).size:
        return False
    views = {name: (picture, direct + gap / 2)}
    if name.startswith("train/fer"):
        inside = slice(MARGIN_PX, -MARGIN_PX)
        views[name] = picture[inside, inside], views[name][1] - MARGIN_PX * (1 + 1j)
    rng, yaw = np.random.default_rng(zlib.crc32(name.encode())), yaw_deg(mesh)
    if name.startswith("train") and rng.random() < TURNED_SHARE:
        further = np.sign(yaw) * np.clip(rng.uniform(20, 62) - abs(yaw), 0, 48)
        turned, mesh = turn(picture, mesh, further, rng.normal(0, 11))
        views[f"{name}-turned"] = turned, mapping @ flat(mesh) + gap / 2
    for stem, (pixels, landmarks) in views.items():
        (output / stem).parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(f"{output / stem}.png", pixels)
        write_points(output / f"{stem}.pts", landmarks)
    return True


def main(data: Path, output: Path) -> None:
    """Label every picture, on all cores."""
    mapping = fit_mapping(read_landmarked(data / "lfpw/trainset"))
    with multiprocessing.get_context("spawn").Pool(
        initializer=cv2.setNumThreads, initargs=(1,)
    ) as pool:
        kept = list(pool.imap(partial(label, mapping=mapping, output=output), pictures(data), 64))
    print(f"labelled {sum(kept)} of {len(kept)} pictures")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
