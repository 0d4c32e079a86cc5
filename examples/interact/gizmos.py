"""Click a shape to give it the gizmo, and change that with 1, 2 and 3, L for local space and Ctrl to snap.

The ball has no gizmo: it is dragged along the ground.
"""

from ancon import UP, App, Behaviour, Key, euler
from ancon_interact import Draggable, Gizmo, PointerEvent
from ancon_scene import Camera, FreeFly, Light, Mesh, MeshRenderer, Pointer, Skybox


class Selectable(Behaviour):
    def on_pointer_enter(self, event: PointerEvent) -> None:
        self.entity[MeshRenderer].tint = "#f0d8a0"

    def on_pointer_exit(self, event: PointerEvent) -> None:
        self.entity[MeshRenderer].tint = "#b8b0a4"

    def on_pointer_click(self, event: PointerEvent) -> None:
        gizmo.target = self.entity


class Shortcuts(Behaviour):
    def update(self, dt: float) -> None:
        controls = self.app.input
        for key, mode in ((Key.DIGIT_1, "translate"), (Key.DIGIT_2, "rotate"), (Key.DIGIT_3, "scale")):
            if controls.pressed(key):
                gizmo.mode = mode
        if controls.pressed(Key.L):
            gizmo.space = "local" if gizmo.space == "world" else "world"
        snaps = (0.5, 15, 0.25) if controls.down(Key.LEFT_CONTROL) else (None,) * 3
        gizmo.snap_metres, gizmo.snap_degrees, gizmo.snap_scale = snaps


app = App("Gizmos")
world = app.world
world.spawn(Skybox())
world.spawn(Light.directional(shadows=True), rotation=euler(pitch=-50, yaw=-30))
world.spawn(Camera.perspective(fov=45), Pointer(), FreeFly(), position=(3, 3.5, 6)).transform.look_at((0, 0.5, 0))
world.spawn(MeshRenderer(Mesh.plane(), tint="#6d7680"), scale=100)
world.spawn(MeshRenderer(Mesh.sphere(), tint="#e0562e"), Draggable(UP), position=(0.5, 0.35, 2), scale=0.7)
shapes = [
    world.spawn(MeshRenderer(mesh, tint="#b8b0a4"), Selectable(), position=(x, 0.5, 0))
    for x, mesh in ((-2.5, Mesh.cone()), (0, Mesh.cube()), (2.3, Mesh.cylinder()))
]
gizmo = world.spawn(Gizmo(shapes[1]), Shortcuts())[Gizmo]
world.spawn(Gizmo(shapes[0], mode="rotate", size=0.13))
world.spawn(Gizmo(shapes[2], mode="scale"))
app.run()
