"""Particle systems and sounds."""

import numpy as np

from ancon import UP
from ancon_audio import AudioClip, AudioListener, AudioSource
from ancon_scene import Emitter, ParticleSystem, Texture
from cases import RENDER, case, grid, place, stage


def fountains(app, count, rate, y=0):
    stage(app, count)
    for spot in grid(count, y=y):
        app.world.spawn(ParticleSystem(Emitter.cone(30), rate=rate), position=spot)


def assorted(number, textures, **options):
    """Neighbours differ in shape, forces, colours, texture and blending."""
    emitter = (Emitter.cone(30, 0.2), Emitter.sphere(1), Emitter.box())[number % 3]
    options |= {"gravity": (0, -(number % 4), 0), "drag": number % 2, "additive": number % 5 < 2}
    return ParticleSystem(emitter, colors=[(number % 7 / 7, 1, 0), "#f000"], texture=textures[number % 3], **options)


def three_textures():
    return None, *(Texture(np.full((4, 4, 4), 200, np.uint8)) for _ in range(2))


@case(20, RENDER)
def emitters(app, count):
    """Small particle systems in view."""
    fountains(app, count, 60)


@case(20, RENDER)
def emitters_offscreen(app, count):
    """Small particle systems out of view."""
    fountains(app, count, 60, y=5000)


@case(20, RENDER)
def emitters_idle(app, count):
    """Particle systems that emit nothing."""
    fountains(app, count, 0)


@case(20, RENDER)
def emitters_mixed(app, count):
    """Particle systems of all kinds change their rates, under a parent that turns."""
    stage(app, count)
    root, textures = app.world.spawn(), three_textures()
    systems = [assorted(number, textures, space="world" if number % 4 else "local") for number in range(count)]
    for system, spot in zip(systems, grid(count), strict=True):
        app.world.spawn(system, parent=root, position=spot)

    def frame():
        root.transform.rotate(UP, 1)
        for number, system in enumerate(systems):
            system.rate = 30 + (app.time.frame + number) % 40

    return frame


@case(20, RENDER)
def emitters_one_shot(app, count):
    """Sparks are spawned, burst once, and are destroyed 20 frames later."""
    stage(app, count)
    sparks, textures, each_frame = [], three_textures(), max(count // 20, 1)

    def frame():
        for number in range(app.time.frame * each_frame, (app.time.frame + 1) * each_frame):
            system = assorted(number, textures, rate=0, lifetime=0.4)
            sparks.append(app.world.spawn(system, position=place(number % count, count)))
            system.burst(30)
        while len(sparks) > count:
            sparks.pop(0).destroy()

    for _ in range(20):
        frame()
        app.step(render=False)
    return frame


@case(100, ("audio",))
def audio_moving(app, count):
    """Spatial sounds move."""
    clip = AudioClip(np.sin(np.arange(48000) * 0.05).astype(np.float32), 48000)
    app.world.spawn(AudioListener())
    options = {"spatial": True, "loop": True, "play_on_start": True}
    sources = app.world.transforms([app.world.spawn(AudioSource(clip, **options), position=at) for at in grid(count)])

    def frame():
        sources.positions = sources.positions + 0.01

    return frame
