"""Guards roam a yard with stairs, a bridge, a jump and mud. Space shuts or opens the gate."""

from ancon import App, Behaviour, Key, euler
from ancon_nav import NavAgent, NavArea, Navigation, NavLink, NavObstacle
from ancon_scene import Camera, Light, Mesh, MeshRenderer, Skybox


class Guard(Behaviour):
    def start(self):
        self.entity[NavAgent].destination = self.app[Navigation].random_point()

    on_arrived = on_blocked = start


class Keeper(Behaviour):
    def update(self, dt):
        if self.app.input.pressed(Key.SPACE):
            gate.active = not gate.active


def block(position, scale, tint="#c9c2b4", **pose):
    world.spawn(MeshRenderer(Mesh.cube(), tint=tint), parent=level, position=position, scale=scale, **pose)


app = App("Patrol", seed=3)
world, navigation = app.world, app[Navigation]
world.spawn(Skybox(), Light.directional(shadows=True), rotation=euler(pitch=-55, yaw=30))
world.spawn(Camera.perspective(fov=42), Keeper(), position=(0, 17, 20), rotation=euler(pitch=-42))

level = world.spawn("Level")
block((0, -0.5, 0), (24, 1, 16), "#8b9179")
block((3, 0.6, 7), (0.5, 1.2, 2)), block((3, 0.6, -2.2), (0.5, 1.2, 11.6))
block((8, 0.75, 1), (1, 1.5, 4), rotation=euler(yaw=35))
for step in range(12):
    block((-10 + 0.4 * step, 0.1 * (step + 1), -5), (0.4, 0.2 * (step + 1), 2.4))
block((0.8, 2.3, -5), (12.4, 0.2, 2.4))
navigation.bake(meshes=level)
navigation.debug = True

gate = world.spawn(
    MeshRenderer(Mesh.cube(), tint="#7a4a21"), NavObstacle(), position=(3, 0.6, 4.8), scale=(0.2, 1.2, 2.4)
)
gate.active = False
world.spawn(NavArea("mud", (5, 1, 4), cost=5), position=(-4, 0, 3))
world.spawn(NavLink((2.5, -2.4, 0), two_way=False, jump_height=1.2), position=(6.5, 2.4, -5))
for _ in range(10):
    guard = world.spawn(NavAgent(speed=2.5), Guard(), position=navigation.random_point())
    world.spawn(
        MeshRenderer(Mesh.capsule(height=1.7, diameter=0.7), tint="#d2402f"), parent=guard, position=(0, 0.85, 0)
    )

app.run()
