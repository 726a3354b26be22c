"""The classes, in the order that every probability vector has."""

from typing import Literal, get_args

Emotion = Literal["neutral", "happiness", "surprise", "sadness", "anger", "disgust", "fear"]
EMOTIONS: tuple[Emotion, ...] = get_args(Emotion)

SMILE, NO_SMILE = SMILES = ("smile", "no smile")
