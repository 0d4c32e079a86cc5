"""Two players side by side, and a map over them that sees a layer of its own."""

from ancon import App, LayerMask, euler
from ancon_scene import Camera, Light, Mesh, MeshRenderer, Skybox, StandardMaterial

app = App("Split screen")
world, ink = app.world, StandardMaterial(unlit=True)
world.spawn(Skybox())
world.spawn(Light.directional(shadows=True), rotation=euler(pitch=-50, yaw=20))
world.spawn(MeshRenderer(Mesh.plane(), tint="#7f9468"), scale=14)
for left, x, yaw, color in ((0, -2, -70, "#d8442e"), (0.5, 2, 110, "#2e6bd8")):
    player = world.spawn(MeshRenderer(Mesh.capsule(), tint=color), position=(x, 0.5, 0), rotation=euler(yaw=yaw))
    camera = Camera.perspective(viewport=(left, 0, 0.5, 1), culling_mask=~LayerMask("Map"))
    world.spawn(camera, parent=player, position=(0, 1.2, 2.5), rotation=euler(pitch=-15))
    arrow = MeshRenderer(Mesh.cone(), ink, tint=color)
    world.spawn(arrow, parent=player, rotation=euler(pitch=-90), layer="Map")
chart = Camera.orthographic(5, viewport=(0.4, 0.03, 0.2, 0.22), culling_mask="Map", clear_color="#1c2026", priority=1)
world.spawn(chart, position=(0, 9, 0), rotation=euler(pitch=-90))
app.run()
