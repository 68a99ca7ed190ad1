"""A picture of the visits: what the cameras saw, and what the terminal did."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import PIL.Image
import PIL.ImageDraw
import PIL.ImageFont
import PIL.ImageOps

from edge.errors import InputError
from edge.values import Band, Image

TILE = (256, 192)
GAP, LINE = 12, 22
PAPER, INK, GREEN, RED = "#14181f", "#e8eaed", "#5bd68a", "#ff7b72"
_BAND_NAMES = {"vis": "visible", "nir": "NIR"}


@dataclass(frozen=True)
class Card:
    label: str
    images: dict[Band, Image]
    granted: bool
    result: str


def draw(title: str, cards: Sequence[Card], path: Path) -> None:
    rows = max(len(card.images) for card in cards)
    size = (max(len(cards), 3) * (TILE[0] + GAP) + GAP, rows * (TILE[1] + GAP) + 4 * LINE + 2 * GAP)
    sheet = PIL.Image.new("RGB", size, PAPER)
    pen, font = PIL.ImageDraw.Draw(sheet), PIL.ImageFont.load_default(16)
    pen.text((GAP, GAP), title, INK, font)
    for column, card in enumerate(cards):
        x, y = GAP + column * (TILE[0] + GAP), GAP + 3 * LINE // 2
        pen.text((x, y), card.label, INK, font)
        y += LINE + 4
        for band, image in card.images.items():
            frame = PIL.Image.fromarray(cv2.cvtColor(image, cv2.COLOR_BGR2RGB))
            sheet.paste(PIL.ImageOps.pad(frame, TILE), (x, y))
            pen.text(
                (x + 6, y + 4), _BAND_NAMES[band], INK, font, stroke_width=2, stroke_fill=PAPER
            )
            y += TILE[1] + GAP
        pen.text((x, y), card.result, GREEN if card.granted else RED, font)
    try:
        sheet.save(path)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot write {path}: {error}. Name a .png file in --picture.") from error
