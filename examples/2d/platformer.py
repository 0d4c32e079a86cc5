"""A platformer in pixel art that it paints itself. Run with A and D or a stick, jump with Space, and take the coins."""

from dataclasses import dataclass

import numpy as np

from ancon import App, Behaviour, vec3
from ancon_physics import CharacterController, Collider, ColliderHit, CollisionFlags, RigidBody
from ancon_scene import Camera, Draw, PixelPerfect, Sprite, SpriteAnimation, SpriteRenderer, Texture
from ancon_tiles import Tile, TileCollider, TileMap, TileSet

LEVEL = [
    r"#..............................................#",
    r"#.....................ooo......................#",
    r"#............oo......=====..........o.o........#",
    r"#...........====....................=.=....oo..#",
    r"#......o..................oo..............====.#",
    r"#.....===.......o........====....o.............#",
    r"#..............o.o..............===............#",
    r"#.......o...../===\..................../==\....#",
    r"#======....../#####\................../####\.o.#",
    r"#######===~~=#######=======~~~========######===#",
    r"##########ww###############www##################",
    r"##########ww###############www##################",
]
START = (3.5, -8, 0)
Y, X = np.indices((16, 16))


def picture(*coats: tuple[np.ndarray, str]) -> np.ndarray:
    """Each coat is a mask and its colour."""
    pixels = np.zeros((16, 16, 4), np.uint8)
    for mask, color in coats:
        pixels[mask] = tuple(bytes.fromhex(color + "ff"))
    return pixels


def sheet(*pictures: np.ndarray, pivot: tuple[float, float] = (0.5, 0.5)) -> list[Sprite]:
    """With a file, this would be `app.assets.load("sheet.png", Texture, filter="nearest")`."""
    return Sprite.grid(Texture(np.hstack(pictures), filter="nearest", mipmaps=False), (16, 16), pivot=pivot)


def box(left: int, top: int, width: int, height: int) -> np.ndarray:
    return (abs(2 * (X - left) + 1 - width) < width) & (abs(2 * (Y - top) + 1 - height) < height)


def soil(depth: np.ndarray) -> np.ndarray:
    inside, grass = depth >= 0, (depth >= 0) & (depth < 3 + X % 3)
    stones = inside & ((X // 2 * 7 + Y // 2 * 3) % 11 == 0)
    return picture((inside, "8a5a3c"), (stones, "6e4530"), (grass, "4fa34a"), (depth == 0, "9be05a"))


def water(surface: np.ndarray) -> np.ndarray:
    return picture((surface <= Y, "3a78d8"), (surface == Y, "d8f0ff"))


def hero(stride: int, lift: int = 0) -> np.ndarray:
    legs = box(5 - stride, 13, 2, 3 - lift) | box(9 + stride, 13, 2, 3)
    head = (box(4, 2, 8, 6), "ffd0a0"), (box(4, 1, 8, 2) | box(4, 3, 10, 1), "e04040"), (box(9, 5, 1, 2), "202040")
    return picture((legs, "303060"), (box(4, 8, 8, 5), "e04040"), *head)


def coin(width: float) -> np.ndarray:
    distance = np.hypot((X - 7.5) / width, (Y - 7.5) / 5)
    return picture((distance < 1, "c88010"), (distance < 0.75, "ffd840"))


earth, turf, slope, deep = sheet(soil(Y + 9), soil(Y), soil(X + Y - 15), water(Y - 1))
waves = SpriteAnimation(sheet(*(water(np.round(4 + np.sin((X + 4 * n) * np.pi / 8))) for n in range(4))), 5)
ramp = Tile(slope, shapes=[[(0, 16), (16, 0), (16, 16)]])
TILES = TileSet([Tile(earth, solid=True), Tile(turf, solid=True), ramp, waves, deep])
NUMBERS = {"#": 1, "=": 2, "/": 3, "\\": 3 | TileMap.FLIP_X, "~": 4, "w": 5}
STAND, JUMP, *strides = sheet(hero(0), hero(2, 1), hero(1), hero(-1, 1), hero(2), hero(0, 1), pivot=(0.5, 1))
RUN, SPIN = SpriteAnimation(strides, 12), SpriteAnimation(sheet(*map(coin, (5, 3.5, 1.5, 3.5))), 8)


@dataclass
class Player(Behaviour):
    rise: float = 0.0
    coins: int = 0

    def update(self, dt: float) -> None:
        controls, walker, renderer = self.app.input, self.entity[CharacterController], self.entity[SpriteRenderer]
        run = controls.axis("Horizontal")
        if walker.grounded:
            self.rise = 16 if controls.action_pressed("Jump") else 0
        self.rise -= 40 * dt
        if CollisionFlags.ABOVE in walker.move(vec3(7 * run, self.rise, 0) * dt).flags:
            self.rise = min(self.rise, 0)
        if self.transform.position.y < -14:
            self.transform.position, self.rise = START, 0
        renderer.sprite = JUMP if not walker.grounded else RUN if run else STAND
        if run:
            renderer.flip_x = run < 0

    def late_update(self, dt: float) -> None:
        eye.transform.position = (min(max(self.transform.position.x, 10), len(LEVEL[0]) - 10), -6.25, 10)

    def on_trigger_enter(self, hit: ColliderHit) -> None:
        self.coins += 1
        hit.other.destroy()

    def on_gui(self) -> None:
        self.app[Draw].text(f"Coins: {self.coins}", (88, 16), scale=4)


app = App("Platformer", seed=1)
world = app.world
eye = world.spawn(Camera.orthographic(clear_color="#8fd0f0", post="off"), PixelPerfect((320, 180)))
hills = TileSet(sheet(picture((Y >= 0, "6cb4c8")), picture((X + Y >= 15, "6cb4c8"))))
peak = [[0] * (5 - row) + [2] + [1] * (2 * row) + [2 | TileMap.FLIP_X] + [0] * (5 - row) for row in range(6)]
skyline = np.tile(peak + [[1] * 12] * 3, 4)
world.spawn(TileMap(hills, skyline, sorting_layer=-1, parallax=(0.4, 1)), position=(-12, -3, 0))
level = TileMap(TILES, [[NUMBERS.get(mark, 0) for mark in line] for line in LEVEL])
world.spawn(level, TileCollider())
for row, column in np.argwhere(np.array([list(line) for line in LEVEL]) == "o"):
    sensor = RigidBody.static(Collider.sphere(0.6, sensor=True))
    world.spawn("Coin", SpriteRenderer(SPIN, time=column / 8), sensor, position=level.center_of(column, row))
walker = CharacterController(0.9, 0.6, offset=(0, 0.45, 0), step_height=0.1, planar=True)
world.spawn("Player", SpriteRenderer(STAND), walker, Player(), position=START)
app.run()
