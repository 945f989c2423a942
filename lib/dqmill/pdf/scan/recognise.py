"""Reading pictures of phrases, with the PP-OCR model that the rapidocr package ships.

The model is run directly: rapidocr's own pipeline pads every picture to the width of a sentence,
reports only a mean confidence, and may go to the network for a model.
"""

import os
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from dqmill.core import DqError
from dqmill.pdf.extras import how_to_install
from dqmill.pdf.layout.wording import is_number
from dqmill.pdf.scan.image import Image

_HEIGHT = 48
_WIDEST = 3200
# Past the Latin letters, punctuation and signs come look-alikes from other scripts.
_SCRIPTS = ((0, 0x24F), (0x1E00, 0x1EFF), (0x2010, 0x20AF), (0x2264, 0x2265))


class Reading(NamedTuple):
    text: str
    confidence: float
    """That of the least sure character."""
    mean: float
    digits: str = ""
    """The best reading as a number."""


@cache
def _model() -> tuple[Any, list[str], Image]:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    package = find_spec("rapidocr")
    files = sorted(Path((package and package.origin) or "").parent.glob("models/*_rec_*.onnx"))
    if not files:
        raise DqError(f"The OCR model is missing: {how_to_install('ocr')}.")
    options = onnxruntime.SessionOptions()
    # Pages run in parallel already.
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(files[-1], options, ["CPUExecutionProvider"])
    listed = session.get_modelmeta().custom_metadata_map["character"].splitlines()
    letters = ["", *listed, " "]
    allowed = [
        index
        for index, letter in enumerate(letters)
        if not letter or any(low <= ord(letter[0]) <= high for low, high in _SCRIPTS)
    ]
    return session, [letters[index] for index in allowed], np.array(allowed)


def recognise(picture: Image) -> Reading:
    session, letters, allowed = _model()
    width = min(_WIDEST, max(16, round(picture.shape[1] * _HEIGHT / picture.shape[0])))
    scaled = cv2.resize(picture, (width, _HEIGHT)).astype(np.float32) / 127.5 - 1
    batch = np.repeat(scaled[None, None], 3, axis=1)
    chances = session.run(None, {session.get_inputs()[0].name: batch})[0][0][:, allowed]
    numeric = [index for index, letter in enumerate(letters) if letter in "0123456789"]
    reading = _decode(chances, letters)
    if not reading.text or (
        is_number(reading.text) and reading.text.count("[") == reading.text.count("]")
    ):
        return reading
    # Wherever a character was seen, take the likeliest digit.
    seen = chances.argmax(axis=1)
    picks = np.take(numeric[1:], chances[:, numeric[1:]].argmax(axis=1))
    starts = [
        step for step, index in enumerate(seen) if index and (not step or index != seen[step - 1])
    ]
    digits = (
        letters[seen[step] if letters[seen[step]] in ",.-" else picks[step]]
        for step in starts
        if letters[seen[step]] != " "
    )
    return reading._replace(digits="".join(digits))


def _decode(chances: Image, letters: list[str]) -> Reading:
    text, sure, last = "", [], 0
    for index, chance in zip(
        chances.argmax(axis=1).tolist(), chances.max(axis=1).tolist(), strict=True
    ):
        if index and index != last:
            text += letters[index]
            sure.append(1.0 if letters[index] == " " else chance)
        elif index:
            sure[-1] = max(sure[-1], chance)
        last = index
    text = " ".join(text.split())
    return Reading(text, min(sure), sum(sure) / len(sure)) if text else Reading("", 0.0, 0.0)
