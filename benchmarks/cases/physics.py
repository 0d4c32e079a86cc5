"""Large levels, queries, triggers, characters and joints."""

import numpy as np

import art
from ancon import DOWN, UP, Behaviour
from ancon_models import ModelInstance
from ancon_physics import CharacterController, Collider, Joint, Physics, RigidBody
from cases import case, grid

PHYSICS = ("physics",)


class Trigger(Behaviour):
    def on_trigger_enter(self, hit):
        pass


class Spin(Behaviour):
    def update(self, dt):
        self.transform.rotate(UP, 1)


class Walk(Behaviour):
    def fixed_update(self, dt):
        self.entity[CharacterController].move((0.03, -0.05, 0.01))


def level(app, boxes=0):
    app.world.spawn(RigidBody.static(Collider.cube(2000, 1, 2000)), position=(0, -0.5, 0))
    for spot in grid(boxes, 3, y=0.5):
        app.world.spawn(RigidBody.static(Collider.cube()), position=spot)


def walkers(app, count):
    return [app.world.spawn(CharacterController(), Walk(), position=spot) for spot in grid(count, 3, y=0.95)]


@case(2000, PHYSICS)
def static_cols(app, count):
    """One ball falls in a large level."""
    level(app, count)
    app.world.spawn(RigidBody.dynamic(Collider.sphere(), can_sleep=False), position=(1.5, 5, 1.5))


@case(2000, PHYSICS)
def static_spawn_ray10(app, count):
    """In a large level, ten bodies come and go, with a ray after each new one."""
    level(app, count)
    balls, physics = [], app[Physics]

    def frame():
        for number in range(10):
            spot = number * 3, 5 + len(balls) * 2, 1.5
            balls.append(app.world.spawn(RigidBody.dynamic(Collider.sphere()), position=spot))
            physics.raycast((0, 5, 0), DOWN, 100)
        while len(balls) > 30:
            balls.pop(0).destroy()

    return frame


@case(2000, PHYSICS)
def static_move_ray50(app, count):
    """In a large level, 50 bodies move, with a ray after each."""
    level(app, count)
    physics = app[Physics]
    balls = [app.world.spawn(RigidBody.kinematic(Collider.sphere()), position=(x * 3, 5, 1.5)) for x in range(50)]

    def frame():
        for ball in balls:
            ball.transform.translate((0, 0, 0.01))
            physics.raycast(ball.transform.position, DOWN, 100, ignore=ball)

    return frame


@case(2000, PHYSICS)
def static_1char(app, count):
    """One character walks in a large level."""
    level(app, count)
    character = app.world.spawn(CharacterController(), position=(1.5, 1, 1.5))[CharacterController]
    return lambda: character.move((0.02, -0.05, 0))


@case(500, PHYSICS)
def triggers(app, count):
    """One character walks through triggers that stand still."""
    level(app)
    for spot in grid(count, 3, y=0.5):
        app.world.spawn(RigidBody.static(Collider.sphere(sensor=True)), Trigger(), position=spot)
    character = app.world.spawn(CharacterController(), position=(0, 1, 0))[CharacterController]
    return lambda: character.move((0.1, -0.05, 0))


@case(200, PHYSICS)
def spinning_coins(app, count):
    """Triggers that each turn by a script."""
    level(app)
    for spot in grid(count, 3, y=1.5):
        app.world.spawn(RigidBody.static(Collider.sphere(sensor=True)), Trigger(), Spin(), position=spot)


@case(20, PHYSICS)
def characters(app, count):
    """Characters walk on a floor."""
    level(app)
    walkers(app, count)


@case(20, (*PHYSICS, "models"))
def characters_with_models(app, count):
    """As `characters`, but each carries a knight of 57 nodes, which is neither animated nor drawn."""
    level(app)
    for walker in walkers(app, count):
        app.world.spawn(ModelInstance(art.folder() / art.KNIGHT), parent=walker)


@case(20, PHYSICS)
def characters_terrain(app, count):
    """Characters walk over hills."""
    angles = np.linspace(0, 20, 129)
    heights = np.outer(np.sin(angles), np.cos(angles)) * 0.5 - 0.5
    app.world.spawn(RigidBody.static(Collider.heightfield(heights, 128, 128)))
    walkers(app, count)


@case(100, PHYSICS)
def raycasts(app, count):
    """Rays, one at a time, among 2,000 boxes."""
    level(app, 2000)
    physics = app[Physics]

    def frame():
        for number in range(count):
            physics.raycast((number % 50, 5, 0), DOWN, 100)

    return frame


@case(100, PHYSICS)
def joints(app, count):
    """Chains of ten balls swing."""
    for chain in range(count // 10):
        previous = None
        for link in range(10):
            body = RigidBody.dynamic(Collider.sphere(diameter=0.5), can_sleep=False)
            ball = app.world.spawn(body, position=(link, 0, chain * 2))
            ball.add(Joint.spherical(previous, anchor=(-0.5, 0, 0)))
            previous = ball
