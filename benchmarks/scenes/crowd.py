"""Skinned foxes, each at its own phase of Run."""

import protocol
from ancon_models import Animator, ModelInstance
from scenes.grid import slot, stage

PLUGINS = ["render-gl", "models"]


def build(app, count):
    """Returns the animators."""
    stage(app, count)
    places = [slot(number, count) for number in range(count)]
    foxes = app.world.spawn_many(count, ModelInstance(protocol.FOX), Animator("Run"), positions=places, scales=0.01)
    for number, fox in enumerate(foxes):
        fox[Animator].normalized_time = number / count
    return [fox[Animator] for fox in foxes]
