"""What a graph and foot IK cost: 200 knights that use them, against 200 that play one clip.

Figures are the median CPU ms of a frame. Set GALLIUM_NOOP=1 and GALLIUM_THREAD=0, so that Mesa draws nothing. All cases
stand on the same hilly height field, and their frames take turns, so that a busy machine slows them alike.
"""

import argparse
import math
import statistics
import time
from contextlib import ExitStack

import numpy as np

import art
from ancon import App, Phase
from ancon_models import (
    AnimationGraph,
    AnimationState,
    Animator,
    BlendSpace,
    FootIK,
    ModelInstance,
    StateMachine,
    Transition,
)
from ancon_physics import Collider, RigidBody
from ancon_scene import Display
from cases import RENDER, place, stage

ATTACK = "1H_Melee_Attack_Chop" if art.folder() == art.PUBLIC else "Clip_0"
GRAPH = AnimationGraph(
    [
        AnimationState("Move", BlendSpace("speed", {"Idle": 0, "Walking_A": 1.5, "Running_A": 4})),
        AnimationState("Attack", ATTACK, loop=False),
    ],
    [Transition("*", "Attack", "attack", fade=0.1), Transition("Attack", "Move", exit_time=0.9)],
    parameters={"speed": 0},
    triggers=["attack"],
)
CASES = {"one clip": (), "graph": ("graph",), "foot IK": ("feet",), "graph and foot IK": ("graph", "feet")}


def height(x, z):
    return 0.6 * np.sin(x * 0.7) * np.cos(z * 0.6)


def build(app, count, uses):
    """With a graph, a script sets each knight's speed in every frame, and each attacks every four seconds."""
    side = 2 * math.sqrt(count) + 8
    steps = np.linspace(-side / 2, side / 2, 65)
    app.world.spawn(RigidBody.static(Collider.heightfield(height(steps, steps[:, None]), side, side)))
    if app.get(Display):
        stage(app, count)
    machines = []
    for number in range(count):
        x, _, z = place(number, count)
        knight = app.world.spawn(ModelInstance(art.folder() / art.KNIGHT), position=(x, height(x, z), z))
        for spare in art.SPARE:
            knight[Animator].find_node(spare).active = False
        if "graph" in uses:
            machines.append(knight.add(StateMachine(GRAPH)))
        else:
            knight[Animator].play_at("Walking_A", seconds=number / count)
        if "feet" in uses:
            knight.add(FootIK())

    def play(dt):
        frame = app.time.frame
        for number, machine in enumerate(machines):
            machine.set("speed", 2 + 2 * math.sin(frame * 0.03 + number))
        for machine in machines[frame % 240 :: 240]:
            machine.trigger("attack")

    app.add_system(play, Phase.UPDATE, name="knights.play", before="animation.update")


def measure(plugins, count, frames):
    with ExitStack() as stack:
        apps = {name: stack.enter_context(App(headless=True, size=(320, 180), plugins=plugins)) for name in CASES}
        for name, app in apps.items():
            build(app, count, CASES[name])
        times = {name: [] for name in apps}
        for _ in range(frames // 20 + 4):
            for name, app in apps.items():
                for _ in range(20):
                    start = time.process_time()
                    app.step(1 / 60)
                    times[name].append(time.process_time() - start)
        return {name: 1000 * statistics.median(seconds[80:]) for name, seconds in times.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--frames", type=int, default=120)
    options = parser.parse_args()
    for title, renderer in (("Drawn", RENDER), ("No renderer", ())):
        found = measure([*renderer, "models", "physics"], options.count, options.frames)
        print(
            f"{title}:", "; ".join(f"{name} {ms:.2f} ms ({ms / found['one clip']:.1f}x)" for name, ms in found.items())
        )


if __name__ == "__main__":
    main()
