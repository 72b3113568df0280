"""A scene as a picture. It needs no display."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from tindahan_env.core.cardplay.cards import FRUIT_NAMES, HIDDEN, fruit_of
from tindahan_env.render.scene import Scene

SIZE = (1024, 640)
_FELT, _PANEL, _LIT, _INK, _FAINT, _DARK = "#17382d", "#204a3c", "#35705a", "#f7f3e8", "#a9c4b8", "#1d1d1b"
FRUIT_COLOURS = ("#f6d743", "#a8d06a", "#c9a0dc", "#f9a84d", "#f4837d")
_CARD_WIDTH, _CARD_HEIGHT = 38, 52
_BOARD_LEFT, _COLUMN, _ROW = 300, 52, 66


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


def _write(
    draw: ImageDraw.ImageDraw, x: float, y: float, text: str, size: int, ink: str = _INK, anchor: str = "lm"
) -> None:
    draw.text((x, y), text, fill=ink, font=_font(size), anchor=anchor)


def _draw_move(draw: ImageDraw.ImageDraw, scene: Scene, x: float, y: float, move: int) -> None:
    """A card, or a wider tile for any other move, centred on (x, y)."""
    half = _CARD_WIDTH / 2 if scene.is_card(move) else 36
    colour = _FAINT if not scene.is_card(move) else "#3c5a8a" if move == HIDDEN else FRUIT_COLOURS[fruit_of(move)]
    draw.rounded_rectangle((x - half, y - _CARD_HEIGHT / 2, x + half, y + _CARD_HEIGHT / 2), 5, colour, _INK)
    if move != HIDDEN:
        _write(draw, x, y, scene.name(move), 16, _DARK, "mm")


def _draw_seats(draw: ImageDraw.ImageDraw, scene: Scene) -> None:
    for seat, hand in enumerate(scene.hands):
        y = 158 + seat * _ROW
        draw.rounded_rectangle((12, y - 31, SIZE[0] - 12, y + 31), 8, _LIT if seat == scene.to_move else _PANEL)
        _write(draw, 24, y - 12, f"player_{seat}", 18)
        _write(draw, 24, y + 13, scene.notes[seat], 14, _FAINT)
        for fruit, cell in enumerate(scene.board.cells[seat]):
            if cell:
                x = _BOARD_LEFT + fruit * _COLUMN
                draw.ellipse((x - 16, y - 16, x + 16, y + 16), FRUIT_COLOURS[fruit])
                _write(draw, x, y, cell, 18, _DARK, "mm")
        for place, card in enumerate(hand):
            _draw_move(draw, scene, 566 + place * (_CARD_WIDTH + 0.5), y, card)


def _draw_fruits(draw: ImageDraw.ImageDraw, scene: Scene) -> None:
    _write(draw, _BOARD_LEFT - 36, 92, scene.board.title, 16, _FAINT, "rm")
    for fruit, note in enumerate(scene.board.fruits):
        x = _BOARD_LEFT + fruit * _COLUMN
        outline = _INK if fruit == scene.trump else None
        draw.rounded_rectangle((x - 25, 64, x + 25, 120), 6, FRUIT_COLOURS[fruit], outline, 3)
        _write(draw, x, 83, FRUIT_NAMES[fruit][0].upper(), 24, _DARK, "mm")
        _write(draw, x, 106, note, 11, _DARK, "mm")


def as_picture(scene: Scene) -> NDArray[np.uint8]:
    image = Image.new("RGB", SIZE, _FELT)
    draw = ImageDraw.Draw(image)
    _write(draw, 24, 32, scene.title, 24)
    _draw_fruits(draw, scene)
    _draw_seats(draw, scene)
    for side, trick in enumerate(scene.tricks):
        left = 24 + side * 500
        _write(draw, left, 478, trick.label, 18)
        for place, (seat, move) in enumerate(trick.moves):
            _draw_move(draw, scene, left + 36 + place * 84, 526, move)
            _write(draw, left + 36 + place * 84, 566, f"player_{seat}", 14, _FAINT, "mm")
    _write(draw, 24, 610, scene.status, 18)
    return np.array(image)
