"""A Dear ImGui panel that edits the scene, shows a second camera, and calls slimgui directly."""

import math
from collections import deque

from slimgui import imgui

from ancon import UP, App, Behaviour, euler
from ancon_scene import Camera, Light, Mesh, MeshRenderer, RenderTexture, Skybox
from ancon_ui import gui

SHAPES = {"Cube": Mesh.cube(), "Cone": Mesh.cone(), "Capsule": Mesh.capsule()}


class Toy(Behaviour):
    speed, bounces, shape = 60.0, True, "Cube"

    def awake(self) -> None:
        self.heights = deque([0.5] * 60, maxlen=60)

    def update(self, dt: float) -> None:
        self.transform.rotate(UP, self.speed * dt)
        self.heights.append(0.5 + self.bounces * abs(math.sin(self.app.time.elapsed * 5)) / 2)
        self.transform.position = (0, self.heights[-1], 0)

    def on_gui(self) -> None:
        renderer = self.entity[MeshRenderer]
        with gui.window("Debug", position=(24, 24), size=(380, 520)):
            self.entity.name = gui.input_text("Name", self.entity.name)
            self.speed = gui.slider("Speed", self.speed, 0.0, 360.0)
            self.bounces = gui.checkbox("Bounces", self.bounces)
            self.shape = gui.choice("Shape", self.shape, list(SHAPES))
            renderer.mesh, renderer.tint = SHAPES[self.shape], gui.color("Tint", renderer.tint)
            self.transform.scale = gui.drag("Scale", self.transform.scale, speed=0.01)
            gui.plot("Height", list(self.heights), low=0.4, high=1.1)
            imgui.progress_bar(self.speed / 360)
            with gui.tree("From above", open=True) as unfolded:
                if unfolded:
                    gui.image(above)
            if gui.button("Quit"):
                self.app.quit()


app = App("Debug panel")
world, above = app.world, RenderTexture(320, 160)
world.spawn(Camera.perspective(), position=(-1, 1.8, 4), rotation=euler(pitch=-15))
world.spawn(Camera.perspective(target=above), position=(0, 4, 0), rotation=euler(pitch=-90))
world.spawn(Skybox())
world.spawn(Light.directional(shadows=True), rotation=euler(pitch=-50, yaw=50))
world.spawn(MeshRenderer(Mesh.plane(), tint="#b0a58c"), scale=400)
world.spawn("Toy", MeshRenderer(SHAPES["Cube"], tint="#2f6fd0"), Toy())
app.run()
