"""Taking over the frame: draw a camera and a view by hand, copy one over the other, and present."""

from dataclasses import replace

from ancon import App, Behaviour, euler
from ancon_scene import Camera, Display, Light, Mesh, MeshRenderer, RenderTexture, Skybox


class Magnifier(Behaviour):
    def awake(self) -> None:
        self.app[Display].auto_present = False
        self.lens, self.inset = self.entity.add(Camera.perspective(fov=6)), RenderTexture(320, 180)

    def on_gui(self) -> None:
        display = self.app[Display]
        display.draw(self.entity[Camera])
        display.draw(replace(self.lens.view(), clear_color="#202428"), self.inset)
        display.blit(self.inset, (0.7, 0.05, 0.25, 0.25))
        display.present()


app = App("Manual present")
app.world.spawn(Skybox())
app.world.spawn(Light.directional(), rotation=euler(pitch=-40, yaw=40))
app.world.spawn(MeshRenderer(Mesh.cube(), tint="#d8b02e"), position=(0, 0, -18), rotation=euler(30, 40, 0))
app.world.spawn(Camera.perspective(), Magnifier())
app.run()
