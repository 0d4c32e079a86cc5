"""Drawing with no entities: meshes and lines from `render`, and sprites and text over the picture."""

import numpy as np
from pyglm import glm

from ancon import App, Behaviour, euler, vec3
from ancon_scene import Camera, Draw, Light, Mesh, Sprite, Texture

down, across = np.mgrid[-1.3:1.3:64j, -1.3:1.3:64j]
inside = (across**2 + down**2 - 1) ** 3 + across**2 * down**3 < 0
HEART = Sprite(Texture(np.dstack((np.full((64, 64), 255), inside * 255)).astype(np.uint8)), pivot=(0.5, 0.5))


class Sketch(Behaviour):
    def render(self) -> None:
        draw = self.app[Draw]
        draw.lines([[(n, 0, -5), (n, 0, 5)] for n in range(-5, 6)], "#707880")
        draw.lines([[(-5, 0, n), (5, 0, n)] for n in range(-5, 6)], "#707880")
        for x in (-2, 0, 2):
            place = vec3(x, 1 + 0.4 * np.sin(self.app.time.elapsed * 2 + x), 0)
            draw.mesh(Mesh.cone(), None, glm.translate(place), tint="#58b0e8")
            draw.box(place, 1, "#ffd23c")
        draw.sphere((0, 1, 0), 2.6, "#6ee87a", depth_test=False)

    def on_gui(self) -> None:
        draw = self.app[Draw]
        for life in range(3):
            draw.sprite(HEART, (60 + life * 75, 60), color="#f04858" if life < 2 else "#ffffff30")
        draw.text(f"Frame {self.app.time.frame}", (30, 110), scale=4)


app = App("Immediate")
app.world.spawn(Light.directional(), rotation=euler(pitch=-40, yaw=30))
app.world.spawn(Camera.perspective(fov=45), Sketch(), position=(2, 3, 6)).transform.look_at((0, 0.9, 0))
app.run()
