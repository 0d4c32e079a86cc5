"""Trees, masonry, furniture and loot. A piece of the barrow fits a cell, `CELL` metres square."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise, product

import numpy as np

from ancon import vec3
from art.gltf import Bone, Motion, glb
from art.shapes import Piece, ball, box, drum, lathe

CELL, WALL = 3.0, 4.2  # Metres.
STONES = ("#7d7a86", "#8b8588", "#6f7080", "#86808f", "#777276", "#69766f")
IRON, WOOD, GOLD, BONE, BARK = "#33323d", "#7a4f2e", "#ffc247", "#eadfc2", "#4d3527"


def block(x: float, y: float, z: float, color: str) -> Piece:
    """A box that stands on the origin, with the edges of its top cut back, so that they catch the light."""
    shape = lathe([(0.707, 0), (0.707, 0.6), (0.64, 1), (0, 1)], ["#2b2933", color, color, color], 4)
    return shape.scaled((x, y, z))


def floor(seed: int) -> Iterator[Piece]:
    random = np.random.default_rng(seed)
    yield block(CELL + 0.4, 0.05, CELL + 0.4, "#24222b").at(0, -0.13, 0)
    for x, z in product((-1, 0, 1), repeat=2):
        slab = block(0.99, 0.12, 0.99, random.choice(STONES)).turned(*random.uniform(-1.3, 1.3, 3))
        yield slab.at(x, -0.12, z)


def wall(seed: int) -> Iterator[Piece]:
    """Its face is at z = 0, and looks towards +Z. From behind, a camera sees through all but its footing."""
    random = np.random.default_rng(seed)
    for x in (-1, 0, 1):
        yield block(1.02, random.uniform(0.6, 0.75), 0.8, random.choice(STONES)).at(x, -0.1, -0.27)
    for row in range(round(WALL / 0.7)):
        for left, right in pairwise((-1.5, -0.5, 0.5, 1.5) if row % 2 else (-1.5, -1, 0, 1, 1.5)):
            color = random.choice(STONES)
            brick = lathe([(0.707, 0), (0.62, random.uniform(0.02, 0.035)), (0, 0.035)], ["#1d1b24", color, color], 4)
            yield brick.scaled((right - left, 1, 0.7)).turned(pitch=90).at((left + right) / 2, 0.35 + 0.7 * row, 0)


def pillar() -> Iterator[Piece]:
    yield block(1.3, 0.45, 1.3, STONES[2])
    for row in range(3):
        yield lathe([(0.42, 0), (0.5, 0.06), (0.5, 0.62), (0.42, 0.68)], STONES[row % 5], 8).at(0, 0.4 + 0.68 * row, 0)
    yield lathe([(0.42, 0), (0.5, 0.06), (0.46, 0.4), (0, 0.45)], STONES[1], 8).roughened(1, (0, 0.2, 0)).at(0, 2.44, 0)


def torch() -> Iterator[Piece]:
    yield box(0.2, 0.45, 0.1, IRON).at(0, -0.75, -0.36)
    yield drum(0.035, 0.7, WOOD, 5, top=0.06).turned(pitch=28).at(0, -0.72, -0.35)
    yield drum(0.06, 0.16, IRON, 6, top=0.14).at(0, -0.2, -0.03)
    yield ball(0.1, "#ffffff", 5).at(0, -0.04, -0.03).made_of("flame")


def brazier(finish: str) -> Iterator[Piece]:
    yield lathe([(0.42, 0), (0.36, 0.15), (0.15, 0.25), (0.13, 0.7), (0.5, 1), (0.56, 1.18), (0.45, 1.1)], IRON, 8)
    yield ball(0.44, "#ffffff", 6).scaled((1, 0.35, 1)).at(0, 1.1, 0).made_of(finish)


def banner() -> Iterator[Piece]:
    yield box(1.5, 0.08, 0.08, GOLD).at(0, 3.9, 0.17)
    yield box(1.2, 1.7, 0.04, "#8c1f35").at(0, 2.2, 0.15)
    yield box(0.85, 0.85, 0.03, "#8c1f35").at(0, -0.425, 0).turned(roll=45).at(0, 2.2, 0.15)
    yield drum(0.28, 0.03, GOLD, 10).turned(pitch=90).at(0, 3.1, 0.17)
    for turn in range(0, 360, 45):
        yield drum(0.07, 0.17, GOLD, 4, top=0).scaled((1, 1, 0.3)).at(0, 0.32, 0).turned(roll=turn).at(0, 3.1, 0.18)


def tomb() -> Iterator[Piece]:
    yield block(1.3, 0.2, 2.5, STONES[2])
    yield box(1, 0.7, 2.2, STONES[0]).at(0, 0.1, 0)
    yield box(0.8, 0.02, 2, "#ffffff").at(0, 0.8, 0).made_of("ghost")
    yield block(1.2, 0.25, 2.4, "#9a95a0").turned(yaw=11).at(0.17, 0.83, 0)


def barrels() -> Iterator[Piece]:
    staves = [(0.36, 0), (0.44, 0.25), (0.45, 0.33), (0.46, 0.55), (0.45, 0.77), (0.44, 0.85), (0.36, 1.1), (0, 1.05)]
    for x, z in ((-0.5, 0.3), (0.45, 0.45)):
        yield lathe(staves, [WOOD, IRON, WOOD, WOOD, WOOD, IRON, WOOD, BARK], 9).at(x, 0, z)
    yield block(0.9, 0.9, 0.9, "#94683c").turned(yaw=20).at(0, 0, -0.5)


def bones() -> Iterator[Piece]:
    random = np.random.default_rng(3)
    yield ball(0.17, BONE, 6).at(0, 0.13, 0)
    for x, z, turn in random.uniform((-0.9, -0.9, 0), (0.9, 0.9, 180), (6, 3)):
        limb = lathe([(0, 0), (0.06, 0.03), (0.03, 0.2), (0.06, 0.42), (0, 0.45)], BONE, 4)
        yield limb.turned(pitch=90, yaw=turn).at(x, 0.04, z)


def throne() -> Iterator[Piece]:
    yield block(2.8, 0.3, 2.4, STONES[2])
    yield block(1.7, 0.8, 1.3, "#3a3548").at(0, 0.3, 0)
    for x in (-2, -1, 0, 1, 2):
        yield drum(0.3, 4.4 - 0.7 * abs(x), "#3a3548", 4, top=0.12).at(0.42 * x, 0.3, -0.7)
        yield ball(0.14, "#ffffff", 4).at(0.42 * x, 4.85 - 0.7 * abs(x), -0.7).made_of("ghost")


def door() -> Iterator[Piece]:
    for x in np.linspace(-1.35, 1.35, 8):
        yield drum(0.055, WALL, IRON, 4).at(x, 0, 0).made_of("steel")
    for y in (0.5, 1.7, 2.9, 4):
        yield box(CELL, 0.12, 0.14, IRON).at(0, y, 0).made_of("steel")
    yield box(0.5, 0.55, 0.25, GOLD).at(0, 1.45, 0).made_of("flame")


def menhir() -> Iterator[Piece]:
    shape = [(0.7, -0.5), (0.8, 0.6), (0.7, 1.9), (0.5, 3), (0, 3.3)]
    yield (
        lathe(shape, ["#56703a", "#7f8579", "#97939a", "#a5a0a2", "#8a9a62"], 5)
        .roughened(2, (0.1, 0.2, 0.1))
        .scaled((1, 1, 0.7))
    )


def gate() -> Iterator[Piece]:
    """The barrow's mouth, which looks towards +Z."""
    rough = lathe(
        [(0.75, 0), (0.72, 0.3), (0.7, 0.7), (0.66, 1), (0, 1.02)],
        ["#44582f", "#6f7478", "#7d7a86", "#77747f", "#6c8040"],
        4,
    )
    for side in (-1, 1):
        yield rough.roughened(side + 1, (0.04, 0.05, 0.04)).scaled((1.6, 6.4, 5)).at(side * 2.7, -1, -1.5)
        yield (
            rough.roughened(side + 2, (0.06, 0.1, 0.06))
            .scaled((2.4, 4.6, 3))
            .turned(yaw=-20 * side)
            .at(side * 4.6, -1, -0.6)
        )
        for y in (1.2, 2.2, 3.2, 4.2):
            yield box(0.32, 0.32, 0.2, "#ffffff").turned(roll=45).at(side * 2.7 + 0.11, y, 1).made_of("ghost")
    yield rough.roughened(5, (0.03, 0.05, 0.03)).scaled((8.4, 1.6, 5.8)).at(0, 5.2, -1.5)
    yield box(4.4, 6.5, 3, "#020506").at(0, -1, -2.2)
    yield box(0.7, 0.7, 0.2, "#ffffff").turned(roll=45).at(0.25, 5.75, 1.4).made_of("ghost")


def tree(shade: str, light: str, seed: int) -> Iterator[Piece]:
    random = np.random.default_rng(seed)
    yield lathe([(0.5, -0.5), (0.3, 0.4), (0.22, 2.5), (0.1, 5)], BARK, 5)
    crown = [(0, -0.75), (0.8, -0.45), (1, 0.1), (0.65, 0.65), (0, 0.85)]
    for number, (x, y, z, size) in enumerate(
        ((0, 5.6, 0, 1.9), (1.3, 4.2, 0.3, 1.4), (-1, 4.4, 0.9, 1.4), (-0.3, 4, -1.3, 1.3))
    ):
        leaves = lathe(crown, [shade, shade, light, light, light], 7).roughened(seed + number, (0.13, 0.13, 0.13))
        yield leaves.scaled(size).turned(*random.uniform(-15, 15, 3)).at(x, y, z)


def pine() -> Iterator[Piece]:
    yield drum(0.28, 3, BARK, 5, top=0.15).at(0, -0.5, 0)
    for n in range(4):
        skirt = lathe([(0, 0.3), (2.1 - 0.42 * n, 0), (0, 3 - 0.2 * n)], ["#12301f", "#3f7040", "#1f4a32"], 7)
        yield skirt.turned(yaw=25 * n).at(0, 1.8 + 1.45 * n, 0)


def loot() -> dict[str, list[Piece]]:
    flask = lathe([(0, 0), (0.17, 0.03), (0.23, 0.17), (0.17, 0.32), (0.07, 0.38), (0.07, 0.5)], "#ff2f55", 8)
    rays = [drum(0.1, 0.3, GOLD, 4, top=0).at(0, 0.45, 0).turned(roll=turn).at(0, 0.7, 0) for turn in range(0, 360, 40)]
    key = (
        drum(0.18, 0.06, GOLD).turned(pitch=90).at(0, 0.75, -0.03),
        box(0.07, 0.65, 0.06, GOLD),
        box(0.24, 0.16, 0.06, GOLD).at(0.1, 0.04, 0),
    )
    return {
        "potion": [flask.made_of("gloss"), drum(0.085, 0.1, "#d9b07a", 6).at(0, 0.48, 0)],
        "ember": [lathe([(0, 0), (0.22, 0.22), (0, 0.6)], "#ffffff", 5).made_of("flame")],
        "gold": [drum(0.2, 0.06, GOLD, 10).turned(pitch=90).at(0, 0.2, -0.03).made_of("gloss")],
        "key": [piece.made_of("flame") for piece in key],
        "sun": [piece.made_of("flame") for piece in (ball(0.38, "#ffffff", 8).at(0, 0.7, 0), *rays)],
    }


def twirling(pieces: list[Piece]) -> bytes:
    """With the clip "twirl", in which it turns and bobs."""
    turns = np.linspace(0, np.pi, 13)
    spin = Motion("Root", "rotation", 3, np.column_stack((0 * turns, np.sin(turns), 0 * turns, np.cos(turns))))
    bob = Motion("Root", "translation", 3, np.outer(0.5 + 0.1 * np.sin(4 * turns), (0, 1, 0)))
    return glb(
        [replace(piece, bones=("Root",)) for piece in pieces], {"Root": Bone(None, vec3())}, {"twirl": [spin, bob]}
    )


def props() -> dict[str, bytes]:
    made = {
        make.__name__: make()
        for make in (pillar, torch, banner, tomb, barrels, bones, throne, door, menhir, gate, pine)
    }
    made |= {"floor": floor(1), "wall": wall(1), "brazier": brazier("flame"), "ghost_brazier": brazier("ghost")}
    made |= {"maple": tree("#8f2a1c", "#e8642a", 1), "birch": tree("#a8671a", "#f2bb3a", 5)}
    rock = lathe([(0.6, -0.2), (0.7, 0.2), (0.45, 0.55), (0, 0.65)], ["#5f7048", *["#908b90"] * 3], 6)
    made["rock"] = iter([rock.roughened(1, (0.15, 0.1, 0.15))])
    return {name: glb(list(each)) for name, each in made.items()} | {
        name: twirling(each) for name, each in loot().items()
    }
