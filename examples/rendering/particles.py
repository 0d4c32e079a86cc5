"""A fire from three particle systems, with a timer for its sparks and a tween for its flicker."""

from ancon import App, Behaviour
from ancon_scene import Bloom, Camera, Emitter, Environment, Light, Mesh, MeshRenderer, ParticleSystem, PostVolume


class Fire(Behaviour):
    def start(self):
        self.start_timer(0.2, lambda: sparks.burst(30), repeat=True)
        while True:
            yield from self.start_tween(self.entity[Light], "intensity", self.app.random.uniform(5, 9), 0.12)


app = App("Particles", seed=1)
world = app.world
app[Environment].clear_color = (0.04, 0.05, 0.09)
world.spawn(Camera.perspective(fov=40), position=(0, 1.8, 5)).transform.look_at((0, 0.9, 0))
world.spawn(PostVolume(Bloom()))
world.spawn(MeshRenderer(Mesh.plane(), tint="#807060"), scale=60)
world.spawn(Light.point(color="#ff9a40"), Fire(), position=(0, 0.6, 0))

glow = {"colors": ["#ffe08040", "#ff6a1a50", "#80100000"], "additive": True, "intensity": 2}
flames = ParticleSystem(
    Emitter.cone(12, 0.6), rate=400, lifetime=(0.4, 0.8), speed=(1, 2.4), size=0.45, sizes=(1, 0.3), **glow
)
grey = ["#60606000", "#58585830", "#40404000"]
smoke = ParticleSystem(
    Emitter.cone(25), rate=30, lifetime=3, speed=1, size=0.6, sizes=(1, 3), gravity=(0.3, 0, 0), colors=grey
)
sparks = ParticleSystem(Emitter.cone(70), rate=0, speed=(3, 6), size=0.035, gravity=(0, -6, 0), drag=0.8, **glow)
sparks.intensity = 40
world.spawn(flames, sparks, position=(0, 0.15, 0))
world.spawn(smoke, position=(0, 1, 0))
app.run()
