"""One look for the annotated pictures, the report and the preview."""

from importlib.resources import files

NO_READING = "no reading"

COLOURS = {
    "neutral": "#9db8cf", "happiness": "#f2c13d", "surprise": "#3cc3b4", "sadness": "#4a7de0",
    "anger": "#e5533d", "disgust": "#8aae3c", "fear": "#a874d8",
    "open": "#7cc79b", "closed": "#4a55b8",
    "alert": "#7cc79b", "drowsy": "#f2c13d", "yawn": "#3cc3b4",
    "microsleep": "#f28a30", "sleep": "#e5533d", "unresponsive": "#c2307a",
    "attentive": "#7cc79b", "distracted": "#f28a30",
    "unknown": "#a9adb3",
}  # fmt: skip


def colour(name: str) -> str:
    """The colour of an emotion, a level or a state of the eyes, as #rrggbb. Others are grey."""
    return COLOURS.get(name, COLOURS["unknown"])


def style_sheet() -> str:
    """The pages' CSS, with each colour as a variable."""
    variables = " ".join(f"--{name}: {value};" for name, value in COLOURS.items())
    return f":root {{ {variables} }}\n{files(__package__).joinpath('style.css').read_text('utf-8')}"
