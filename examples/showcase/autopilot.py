"""Plays the game on an injected gamepad, for the tests and for pictures. It reads the world, and never writes to it.

Run as a script, it plays as far as the fourth lamp and draws one frame:

    ancon run autopilot.py --headless --screenshot play.png
"""

import os
import tempfile
from collections.abc import Iterator
from itertools import chain, islice

from pyglm import glm

from ancon import DOWN, UP, App, GamepadAxis, GamepadButton, vec3
from ancon_physics import CastHit, Physics, RigidBody
from ancon_scene import Display
from lamplighter.camera import Director
from lamplighter.game import make_app
from lamplighter.keeper import Keeper
from lamplighter.things import Hazard

# fmt: off
ROUTE = [vec3(x, 0, z) for x, z in (
    (1, 3), (1, -11), (4, -16.5), (9, -19.5), (15, -22), (18, -26.5),
    (18, -46.5), (-7.6, -47.8),
    (-8, -64), (16, -64), (16.2, -65.6),
    (20, -72.5), (19, -78.5), (14.7, -81), (10.6, -82.6), (6.4, -82.2), (2, -84.5), (-6.5, -86.6), (-13.6, -96.6),
    (-13, -131), (-8.4, -132), (-4.4, -131.6), (-1.2, -128.4), (-1, -124),
    (3.4, -124.6), (7, -127), (9, -132), (11, -136.4),
)]
# fmt: on
LEVEL = vec3(1, 0, 1)


class Autopilot:
    """Each generator yields whenever it wants a frame to pass."""

    def __init__(self, app: App) -> None:
        self.app, self.physics = app, app[Physics]

    @property
    def keeper(self) -> Keeper:
        return self.app.world.single(Keeper)

    @property
    def place(self) -> vec3:
        return self.keeper.entity[RigidBody].position

    def tap(self, control: str) -> Iterator[None]:
        self.app.input.press(control)
        yield
        self.app.input.release(control)
        yield

    def play(self) -> Iterator[None]:
        while not self.keeper.won:
            nearest = min(ROUTE, key=lambda point: glm.distance(point, self.place * LEVEL))
            for goal in ROUTE[ROUTE.index(nearest) :]:
                yield from self.go(goal)
            self.steer(vec3())
            yield

    def go(self, goal: vec3) -> Iterator[None]:
        """Run while there is ground, jump when there is somewhere to land, and otherwise wait."""
        while self.keeper.hearts and not self.keeper.won and glm.distance(goal, self.place * LEVEL) > 0.5:
            way = glm.normalize(goal - self.place * LEVEL)
            ahead, near = self.ground(way * 0.7), self.ground(way * 3.4)
            landing = self.ground(way * min(3.4, glm.distance(goal, self.place * LEVEL)) + way * 0.3)
            footing = ahead and abs(ahead.point.y - self.place.y) < 0.6
            if self.keeper.legs.air_time:
                self.steer(way)
            elif footing and self.must_hop():
                yield from self.jump(self.ground(way * 2.5) or self.ground(vec3()))
            elif not footing and landing and near and self.ground(way * 2.9):
                yield from self.jump(landing)
            else:
                self.steer(way if footing and not self.must_wait(way) else vec3())
            yield

    def jump(self, landing: CastHit | None) -> Iterator[None]:
        if landing:
            offset = landing.point - landing.entity[RigidBody].position  # It may be moving.
            self.app.input.press(GamepadButton.A)
            for frame in range(120):
                self.steer((landing.entity[RigidBody].position + offset - self.place) * LEVEL)
                yield
                if frame > 2 and not self.keeper.legs.air_time:
                    break
            self.app.input.release(GamepadButton.A)

    def ground(self, offset: vec3) -> CastHit | None:
        hit = self.physics.raycast(self.place + offset + UP * 1.6, DOWN, 4.4, ignore=self.keeper.entity)
        return hit if hit and hit.distance else None

    def must_hop(self) -> bool:
        near = self.physics.overlap_sphere(self.place, diameter=3, sensors=True)
        return any(entity.has(Hazard) and entity.name != "Mine" for entity in near)

    def must_wait(self, way: vec3) -> bool:
        """Whether a mine hangs just ahead that has not yet swung past."""
        for mine in self.app.world.find_all(name="Mine"):
            offset = (mine[RigidBody].position - self.place) * LEVEL
            across = offset - way * glm.dot(offset, way)
            if 1.2 < glm.dot(offset, way) < 2.2 and glm.length(across) < 5:
                return glm.dot(across, mine[RigidBody].velocity) <= 0
        return False

    def look(self, yaw: float, pitch: float) -> None:
        camera = self.app.world.single(Director)
        self.tilt(GamepadAxis.RIGHT_X, ((camera.yaw or 0) - yaw) / 10)
        self.tilt(GamepadAxis.RIGHT_Y, (pitch - camera.pitch) / 10)

    def steer(self, way: vec3) -> None:
        right = self.keeper.camera.transform.right
        way = way / max(glm.length(way), 1)
        self.tilt(GamepadAxis.LEFT_X, glm.dot(way, right))
        self.tilt(GamepadAxis.LEFT_Y, glm.dot(way, glm.cross(UP, right)))

    def tilt(self, axis: GamepadAxis, value: float) -> None:
        self.app.input.set_control(axis, min(max(value, -1), 1))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["ANCON_USER_FOLDER"] = folder  # Its checkpoints must not replace the player's.
        with make_app() as app:
            pilot = Autopilot(app)
            for _ in chain(pilot.tap(GamepadButton.A), islice(pilot.play(), 6000)):
                app.step(render=False)
                pilot.look(yaw=-11, pitch=-3)
                if pilot.place.z < -99:
                    break
            app[Display].resolution = (2560, 1440)  # Four samples a pixel, on any driver.
            app.step()
