"""What the checks share: an app on the solver under test, and short ways to fill it."""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar, TypeVar

import numpy as np
import pytest

from ancon import App, Entity, Vec3Like
from ancon_physics import Collider, Physics, PhysicsSettings, RigidBody, UnsupportedError
from ancon_physics.solver import Solver

_T = TypeVar("_T")
G = 9.81
DT = 1 / 60


class Lab:
    def __init__(self, solver: str | type[Solver], settings: Sequence[object]) -> None:
        self.app = App(headless=True, plugins=["physics"], settings=[PhysicsSettings(solver=solver), *settings])
        self.world, self.physics = self.app.world, self.app[Physics]

    def floor(self, **surface: Any) -> Entity:
        """Its top is at a height of 0."""
        return self.world.spawn("Floor", RigidBody.static(Collider.cube(100, 2, 100, **surface)), position=(0, -1, 0))

    def block(self, position: Vec3Like, size: tuple[float, float, float], **pose: Any) -> Entity:
        return self.world.spawn("Block", RigidBody.static(Collider.cube(*size)), position=position, **pose)

    def crate(self, position: Vec3Like = (0, 0.5, 0), **options: Any) -> RigidBody:
        return self.dynamic(Collider.cube(), position, **options)

    def ball(self, position: Vec3Like = (0, 0.5, 0), **options: Any) -> RigidBody:
        return self.dynamic(Collider.sphere(), position, **options)

    def dynamic(self, collider: Collider, position: Vec3Like, **options: Any) -> RigidBody:
        return self.world.spawn(RigidBody.dynamic(collider, **options), position=position)[RigidBody]

    def run(self, seconds: float) -> None:
        self.record(seconds, lambda: None)

    def record(self, seconds: float, read: Callable[[], _T]) -> list[_T]:
        """What `read` gives after each step."""
        values = []
        for _ in range(round(seconds / DT)):
            self.app.step(DT)
            values.append(read())
        return values


class Checks:
    solver: ClassVar[str | type[Solver]]
    """The name or class of the solver to test."""
    settings: ClassVar[Sequence[object]] = ()
    """Further settings for each app."""

    @pytest.fixture
    def lab(self) -> Iterator[Lab]:
        lab = Lab(self.solver, self.settings)
        with lab.app:
            yield lab


def needs(feature: str) -> Callable[[Callable[[Any, Lab], None]], Callable[[Any, Lab], None]]:
    def decorate(test: Callable[[Any, Lab], None]) -> Callable[[Any, Lab], None]:
        @functools.wraps(test)
        def checked(self: Any, lab: Lab) -> None:
            if feature in lab.physics.solver.features:
                test(self, lab)
                return
            with pytest.raises(UnsupportedError, match=r"Use PhysicsSettings\(solver='rapier'\)"):
                test(self, lab)
            lab.run(0.1)

        vars(checked)["feature"] = feature
        return checked

    return decorate


def near(expected: Any, tolerance: float) -> Any:
    return pytest.approx(expected, abs=tolerance)


def period(values: Sequence[float]) -> float:
    """Seconds between the upward crossings of the middle of an oscillation."""
    wave = np.subtract(values, (max(values) + min(values)) / 2)
    at = np.flatnonzero((wave[:-1] < 0) & (wave[1:] >= 0))
    return float(np.diff(at - wave[at] / (wave[at + 1] - wave[at])).mean() * DT)
