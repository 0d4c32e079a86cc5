"""A cubemap as the sky, and a bitmap font. Both are made here; `app.assets.load` reads either from an image."""

import numpy as np

from ancon import App, Behaviour, euler
from ancon_scene import (
    BitmapFont,
    Camera,
    Cubemap,
    Draw,
    FreeFly,
    Mesh,
    MeshRenderer,
    Skybox,
    StandardMaterial,
    Texture,
)

checks = (np.indices((256, 256)) // 32).sum(axis=0)[..., None] % 2 * 0.25 + 0.75
colors = [(220, 90, 70), (70, 200, 190), (120, 200, 110), (90, 80, 110), (80, 120, 220), (230, 200, 90)]
SKY = Cubemap([(checks * color).astype(np.uint8) for color in colors])

GLYPHS = ["### .#. ##. ##.", "#.# ##. ..# ..#", "#.# .#. .#. .#.", "#.# .#. #.. ..#", "### ### ### ##."]
ink = np.array([[mark == "#" for mark in f"{row} "] for row in GLYPHS]) * 255
sheet = Texture(np.dstack((np.full_like(ink, 255), ink)).astype(np.uint8), filter="nearest", mipmaps=False)
DIGITS = BitmapFont(sheet, columns=4, characters="0123")


class Countdown(Behaviour):
    def on_gui(self) -> None:
        self.app[Draw].text("3210", (40, 40), font=DIGITS, scale=16)


app = App("Cubemap")
app.world.spawn(Skybox(SKY), rotation=euler(yaw=30))
app.world.spawn(Camera.perspective(fov=80), FreeFly(), Countdown(), position=(0, 0, 1.3))
app.world.spawn(MeshRenderer(Mesh.sphere(segments=64), StandardMaterial(metallic=1, roughness=0)))
app.run()
