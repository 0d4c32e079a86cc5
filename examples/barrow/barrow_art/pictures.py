"""Icons and decals. Each is drawn large and then shrunk, which smooths its edges."""

from collections.abc import Callable

import numpy as np
from PIL import Image, ImageDraw

GOLD, DEEP_GOLD = "#ffc247", "#c98520"


def drawn(draw: Callable[[ImageDraw.ImageDraw], None]) -> Image.Image:
    picture = Image.new("RGBA", (400, 400))
    draw(ImageDraw.Draw(picture))
    return picture.resize((96, 96), Image.Resampling.LANCZOS)


def potion(pen: ImageDraw.ImageDraw) -> None:
    pen.rectangle((160, 70, 240, 180), "#cfe3ee")
    pen.circle((200, 255), 125, "#cfe3ee")
    pen.chord((90, 145, 310, 365), -25, 205, "#ff2f55")
    pen.rounded_rectangle((148, 25, 252, 85), 16, "#b9824a")
    pen.circle((150, 255), 20, "#ffb3c0")


def ember(pen: ImageDraw.ImageDraw) -> None:
    for size, color in ((1, "#f0501e"), (0.7, "#ffa030"), (0.38, "#fff0b0")):
        outline = (
            (10, -350),
            (70, -230),
            (105, -265),
            (135, -130),
            (85, -30),
            (0, 0),
            (-85, -30),
            (-135, -130),
            (-60, -240),
        )
        pen.polygon([(200 + x * size, 355 + 20 * size + y * size) for x, y in outline], color)


def gold(pen: ImageDraw.ImageDraw) -> None:
    pen.circle((200, 200), 150, GOLD, DEEP_GOLD, 26)
    pen.regular_polygon((200, 200, 75), 4, 45, DEEP_GOLD)


def key(pen: ImageDraw.ImageDraw) -> None:
    pen.circle((125, 125), 95, None, GOLD, 45)
    for line in ((180, 180, 350, 350), (325, 325, 265, 385), (265, 265, 220, 310)):
        pen.line(line, GOLD, 45)


def splat(pen: ImageDraw.ImageDraw) -> None:
    random = np.random.default_rng(5)
    for turn, far in zip(random.uniform(0, 2 * np.pi, 46), random.uniform(0, 1, 46), strict=True):
        pen.circle((200 + 180 * far * np.cos(turn), 200 + 180 * far * np.sin(turn)), 5 + 52 * (1 - far) ** 2, "white")


def ring(pen: ImageDraw.ImageDraw) -> None:
    pen.circle((200, 200), 195, "#ffffff38", "white", 12)


def pictures() -> dict[str, Image.Image]:
    return {draw.__name__: drawn(draw) for draw in (potion, ember, gold, key, splat, ring)}
