"""A mirror: a second camera adopts an off-axis view from behind the glass."""

from pyglm import glm

from ancon import App, Behaviour, euler
from ancon_scene import Camera, FreeFly, Light, Mesh, MeshRenderer, RenderTexture, Skybox, StandardMaterial

WIDTH, HEIGHT = 4.0, 2.5  # The glass stands on the origin, facing +Z.


class Reflection(Behaviour):
    def late_update(self, dt: float) -> None:
        x, y, z = eye.transform.world_position
        near = max(z, 0.01) + 0.001  # Its near plane lies just past the glass.
        view = glm.translate((-x, -y, -z)) * glm.scale((1, 1, -1))
        self.entity[Camera].adopt(view, glm.frustum(-WIDTH / 2 - x, WIDTH / 2 - x, -y, HEIGHT - y, near, near + 500))


app = App("Mirror")
world, picture = app.world, RenderTexture(1024, 640, color_format="rgba16f", mipmaps=True)
world.spawn(Skybox())
world.spawn(Light.directional(shadows=True), rotation=euler(pitch=-45, yaw=70))
eye = world.spawn(Camera.perspective(fov=45), FreeFly(), position=(2.6, 1.8, 6), rotation=euler(pitch=-8, yaw=24))
world.spawn(Camera(target=picture), Reflection())
glass = StandardMaterial(color="#e0ece8", color_map=picture, unlit=True)
world.spawn(MeshRenderer(Mesh.quad(), glass), position=(0, HEIGHT / 2, 0), scale=(WIDTH, HEIGHT, 1))
world.spawn(MeshRenderer(Mesh.plane(), tint="#99907f"), scale=200)
world.spawn(MeshRenderer(Mesh.cone(), tint="#e8862a"), position=(-1.2, 0.5, 1.4))
world.spawn(MeshRenderer(Mesh.sphere(), tint="#2a9de8"), position=(1.3, 0.5, 1.2))
app.run()
