"""A game that goes through the kernel's functions, for test_kernel.py to run with them and without.

`kernel_game.py save|load FILE` prints the world, and `kernel_game.py replay SOLVER` three runs from one snapshot.
"""

import hashlib
import json
import sys
from dataclasses import dataclass

import numpy as np
from test_saving import ALL, Wrecker, everything, outline

from ancon import UP, App, Behaviour, Entity, euler, kernel, vec3
from ancon_models import Animator, Clip, Model, ModelInstance, ModelNode, Track
from ancon_physics import CharacterController, Collider, PhysicsSettings, RigidBody
from ancon_save import Saves

TURNS = [tuple(euler(17 * key, 50 * key)) for key in range(3)]
ARM = Model(
    [ModelNode("Hip"), ModelNode("Hand", parent="Hip", position=(0, 0.5, 0))],
    [Clip(name, [Track(name, "rotation", [0, 0.4, 1], TURNS)]) for name in ("Hip", "Hand")],
)


@dataclass
class Orbiter(Behaviour):
    target: Entity

    def update(self, dt):
        pose = self.transform
        pose.rotate((1, 2, 3), 70 * dt, "self")
        pose.rotate(vec3(0.3, 1, 0), 40 * dt)
        pose.translate(pose.forward * dt)
        pose.world_rotation = self.target.transform.world_rotation * euler(yaw=dt) * pose.rotation
        self.world.transforms([self.target]).rotate(UP, 30 * dt)


def build(world):
    """Returns the last of a chain that is too long for the kernel's own walk."""
    world.spawn(RigidBody.static(Collider.cube(30, 1, 30)), position=(0, -0.5, 0))
    for level in range(6):
        place = (level % 3 * 0.55, 0.3 + level // 3 * 0.55, 0.1 * level)
        crate = world.spawn(ModelInstance(ARM), tag="Crate", position=place)
        crate.add(RigidBody.dynamic(Collider.cube(0.5)))
        crate[Animator].play("Hip")
    link = target = world.spawn()
    for _ in range(20):
        link = world.spawn(Orbiter(target), parent=link, position=(0.1, 0.2, 0), scale=(1, -1, 1.01))
    return link


def poses(world, entities):
    batch = world.transforms(entities)
    return hashlib.sha256(np.hstack((batch.positions, batch.rotations, batch.scales))).hexdigest()


def keep(verb, path):
    with App(headless=True, plugins=["save", *ALL], seed=0) as app:
        if verb == "save":
            build(app.world)
            app.step(1 / 3)
            everything(app)
        getattr(app[Saves], verb)(path)
        placed = [entity for entity in app.world.find_all() if entity.has(Orbiter) or entity.tag == "Crate"]
        components = json.dumps(outline(app), sort_keys=True, default=repr)
        return {"count": app.world.entity_count, "poses": poses(app.world, placed), "components": components}


def replay(solver):
    settings = [PhysicsSettings(solver=solver, interpolate=True)]
    with App(headless=True, plugins=["save", "physics", "models"], seed=0, settings=settings) as app:
        world, link = app.world, build(app.world).transform
        world.spawn(CharacterController(), Wrecker(), position=(-2, 1, 0))

        def play(frames, *, peek=False):
            seen = []
            for frame in range(frames):
                if frame % 3 == 0:  # Between frames, which leaves the bones' poses waiting to be written.
                    world.find_all(tag="Crate")[-1][Animator].cross_fade(("Hip", "Hand")[frame % 2], 0.1 * (frame % 4))
                if peek:  # As a game that takes a snapshot on every frame does.
                    app[Saves].snapshot()
                link.rotate((1, frame / 999, 0), 11)
                app.step(1 / 45)
                entities = world.find_all()
                matrices = world.transforms(entities).world_matrices
                seen.append([poses(world, entities), hashlib.sha256(matrices.tobytes()).hexdigest()])
            return seen

        play(10)
        snapshot, runs = app[Saves].snapshot(), [play(40)]
        for peek in (False, True):
            app[Saves].restore(snapshot)
            runs.append(play(40, peek=peek))
        return runs


if __name__ == "__main__":
    verb, argument = sys.argv[1:]
    result = replay(argument) if verb == "replay" else keep(verb, argument)
    json.dump({"kernel": kernel.reason_unused() is None, "result": result}, sys.stdout)
