"""A second camera draws into a texture, which a screen in the world shows."""

from ancon import App, euler
from ancon_scene import Camera, FreeFly, Light, Mesh, MeshRenderer, RenderTexture, Skybox, StandardMaterial

app = App("Render texture")
world, feed = app.world, RenderTexture(640, 360, mipmaps=True)
world.spawn(Skybox())
world.spawn(Light.directional(shadows=True), rotation=euler(pitch=-40, yaw=-40))
world.spawn(Camera.perspective(), FreeFly(), position=(0, 1.6, 4.5))
world.spawn(Camera.perspective(fov=40, target=feed), position=(-4.5, 3, 2)).transform.look_at((-1.6, 0.4, 0))
world.spawn(MeshRenderer(Mesh.plane(), tint="#99907f"), scale=200)
world.spawn(MeshRenderer(Mesh.cone(), tint="#e8862a"), position=(-2.2, 0.5, 0))
world.spawn(MeshRenderer(Mesh.sphere(), tint="#2a9de8"), position=(-1, 0.5, 0.5))
screen = world.spawn(position=(1.7, 1.5, 0), rotation=euler(yaw=-20))
world.spawn(MeshRenderer(Mesh.cube(), tint="#202020"), parent=screen, position=(0, 0, -0.06), scale=(3.4, 2, 0.1))
world.spawn(MeshRenderer(Mesh.quad(), StandardMaterial(color_map=feed, unlit=True)), parent=screen, scale=(3.2, 1.8, 1))
app.run()
