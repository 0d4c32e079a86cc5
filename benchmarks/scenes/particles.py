"""A fountain that keeps `count` blended particles alive, sorted every frame."""

from ancon_scene import Emitter, ParticleSystem
from scenes.grid import stage

PLUGINS = ["render-gl"]


def build(app, count):
    stage(app, 100)
    app.world.spawn(
        ParticleSystem(Emitter.cone(40), rate=count, speed=(6, 9), gravity=(0, -9.81, 0), drag=0.3, max_particles=count)
    )
