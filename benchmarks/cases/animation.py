"""Animated models."""

import math

import art
from ancon_models import Animator, ModelInstance
from cases import RENDER, case, grid, stage

MODELS = (*RENDER, "models")
ROBOT = art.PUBLIC / "robot/RobotExpressive.glb"


def knight():
    return ModelInstance(art.folder() / art.KNIGHT)


def animators(app, count, model, *, shortest=0.1):
    """Each comes with the name of a clip, taken in turn from those that are longer than a pose."""
    stage(app, count)
    made = [app.world.spawn(model(), position=spot)[Animator] for spot in grid(count)]
    clips = [name for name, clip in made[0].clips.items() if clip.length_seconds > shortest]
    return [(animator, clips[number % len(clips)]) for number, animator in enumerate(made)]


@case(20, MODELS)
def knights_clips(app, count):
    """Knights play different clips."""
    for animator, clip in animators(app, count, knight):
        animator.play(clip)


@case(20, MODELS)
def knights_blend_layers(app, count):
    """Knights change a blend of two clips, and play a third on a layer."""
    knights = animators(app, count, knight)
    for animator, clip in knights:
        animator.add_layer(["chest"]).play(clip)

    def frame():
        for number, (animator, _) in enumerate(knights):
            walk = 0.5 + 0.4 * math.sin(app.time.frame * 0.1 + number)
            animator.blend({"Walking_A": walk, "Running_A": 1 - walk})

    return frame


@case(20, MODELS, needs=ROBOT)
def robots(app, count):
    """Robots with blend shapes play different clips."""
    for animator, clip in animators(app, count, lambda: ModelInstance(ROBOT), shortest=-1):
        animator.play(clip)


@case(20, MODELS)
def knights_churn(app, count):
    """One knight among many goes, and another comes."""
    stage(app, count)
    knights = [app.world.spawn(knight(), Animator("Idle"), position=spot) for spot in grid(count)]

    def frame():
        knights.pop(0).destroy()
        knights.append(app.world.spawn(knight(), Animator("Idle")))

    return frame
