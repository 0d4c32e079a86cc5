"""A seeded random walk through the API, callbacks included. Whatever it reaches must save, and load as it was.

ANCON_WALKS=500 takes more walks than the few that are quick.
"""

import os
import random
import re
from collections.abc import Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from types import MethodType

import numpy as np
import pytest

import ancon_ui as ui
from ancon import (
    AnconError,
    App,
    Asset,
    Behaviour,
    Component,
    Entity,
    Saveable,
    SavedTimers,
    StateError,
    Transform,
    check,
)
from ancon_audio import AudioClip, AudioSource
from ancon_models import Animator, Clip, Model, ModelInstance, ModelNode, Track
from ancon_physics import CharacterController, Collider, Joint, PhysicsSettings, RigidBody
from ancon_save import Prefab, Saves
from ancon_scene import Camera, Emitter, Light, Mesh, MeshRenderer, ParticleSystem

FIRST, WALKS, STEPS = int(os.environ.get("ANCON_FIRST_WALK", "0")), int(os.environ.get("ANCON_WALKS", "6")), 150
CLIP = AudioClip(np.zeros(4800), 48000)
MODEL = Model(
    [
        ModelNode("Hip", parts=[(Mesh.cube(), None)]),
        ModelNode("Hand", parent="Hip", position=(0, 0.5, 0), components=[Light.point()]),
        ModelNode("Hat"),
    ],
    [Clip("Wave", [Track("Hand", "position", [0, 1], [(0, 0.5, 0), (1, 0.5, 0)])])],
)
VALUES = (0, 0.25, 1, 3, 70, 900, True, False, None, (1, 2), (0, 0, 0), (0, 1, 0), "dynamic", "static", "kinematic")


class OwnAnimator(Animator):
    pass


@dataclass
class Imp(Behaviour):
    """It takes a step of the walk from inside its callbacks."""

    other: object = None
    walk = None

    def meddle(self, *_):
        Imp.walk.meddle()

    awake = on_enable = on_disable = on_destroy = on_parent_changed = on_world_loaded = meddle
    update = fixed_update = on_collision_enter = on_collision_exit = on_trigger_enter = on_trigger_exit = meddle


def plain(value):
    """A value in a form that is equal in the world that was saved and in the one that is loaded."""
    if isinstance(value, Entity):
        return value.name if value.alive else None
    if isinstance(value, Transform | MethodType):
        with suppress(StateError):
            return plain(value.entity if isinstance(value, Transform) else value.__self__)
        return None
    if isinstance(value, Component) and value.entity:
        return (plain(value.entity), type(value)) if value.attached and value.entity.alive else None
    if isinstance(value, Saveable | np.random.Generator):
        return type(value) if isinstance(value, Asset | np.random.Generator) else plain(value.save_state())
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, float | np.floating):
        return Near(value)
    return [plain(item) for item in value] if hasattr(value, "__len__") and not isinstance(value, str) else value


class Near(float):
    __hash__ = None

    def __eq__(self, other):
        return isinstance(other, float | int) and abs(self - other) <= 1e-4 * max(1, abs(self))


def outline(entity, *, timers):
    found = {name: plain(getattr(entity, name)) for name in ("parent", "tag", "layer", "active")}
    found["pose"] = plain([entity.transform.position, entity.transform.rotation, entity.transform.scale])
    for component in entity.get_all(Component):
        state = plain(component.save_state()) | {"enabled": component.enabled}
        if timers and isinstance(component, Behaviour):
            running = [plain(one | {"origin": None}) for _, one in SavedTimers.states(component)]
            state["timers"] = [one for one in running if one.get("callback", one.get("target"))]
        found.setdefault(type(component).__name__, []).append(state)
    return found


def differences(then, now, *path):
    if type(then) is type(now) is dict and then.keys() == now.keys():
        for key in then:
            yield from differences(then[key], now[key], *path, key)
    elif type(then) is type(now) is list and len(then) == len(now):
        for pair in zip(then, now, strict=True):
            yield from differences(*pair, *path)
    elif not then == now:  # noqa: SIM201  `Near` defines only ==.
        yield path, *((list(one) if isinstance(one, dict) else one) for one in (then, now))


class Walk:
    def __init__(self, app, seed):
        self.app, self.world, self.saves, self.random = app, app.world, app[Saves], random.Random(seed)
        self.depth, self.names, self.quiet, self.marked, self.log = 0, 0, False, None, []
        self.acts = [name for name in vars(Walk) if name.startswith("do_")] + ["do_spawn", "do_set", "do_set"] * 2

    def step(self):
        act = "do_destroy" if self.world.entity_count > 25 else self.random.choice(self.acts)
        entity = self.pick()
        self.log.append(f"{'  ' * self.depth}{act} {entity.name}")
        with suppress(AnconError):  # Refusing is always right.
            getattr(self, act)(entity)
        if not self.depth:
            for one in self.world.find_all():  # Models and prefabs repeat names, and the outline goes by them.
                if not one.name.startswith("#") or len(self.world.find_all(one.name)) > 1:
                    self.names += 1
                    one.name = f"#{self.names}"

    def meddle(self):
        if not self.quiet and self.depth < 2 and self.random.random() < 0.05:
            self.depth += 1
            try:
                self.step()
            finally:
                self.depth -= 1

    def note(self, what):
        self.log[-1] += f" {what}"
        return what

    def pick(self):
        return self.random.choice(self.world.find_all() or [self.world.spawn()])

    def place(self):
        return [self.random.uniform(-2, 2) for _ in range(3)]

    def component(self):
        makers = (
            *(Imp, lambda: Imp(self.pick()), lambda: Imp(self.pick().get(Component)), CharacterController),
            *(Camera, Light.point, Light.spot, lambda: MeshRenderer(Mesh.cube()), OwnAnimator),
            *(lambda: ParticleSystem(Emitter.cone(20), seed=1), lambda: AudioSource(CLIP)),
            *(ui.Canvas.overlay, ui.RectTransform, ui.Slider, ui.TextField, ui.ScrollView),
            *[lambda: ModelInstance(MODEL)] * 3,
            *[lambda: RigidBody.dynamic(Collider.cube()), lambda: RigidBody.kinematic(Collider.sphere())] * 2,
            lambda: RigidBody.static(Collider.sphere(3, sensor=True)),
            lambda: RigidBody.static(Collider.trimesh(Mesh.cube())),
        )
        made = self.random.choice(makers)()
        self.note(type(made).__name__)
        return made

    def one_of(self, entity):
        component = self.random.choice(entity.get_all(Component) or [entity.add(Imp())])
        self.note(type(component).__name__)
        return component

    def do_spawn(self, entity):
        components = [self.component() for _ in range(self.random.randint(1, 3))]
        parent = self.note(entity if self.random.random() < 0.4 else None)
        self.world.spawn(*components, parent=parent, position=self.place(), active=self.random.random() < 0.9)

    def do_destroy(self, entity):
        entity.destroy()

    def do_parent(self, entity):
        parent = self.note(self.pick() if self.random.random() < 0.7 else None)
        entity.set_parent(parent, keep_world=self.random.random() < 0.5)

    def do_switch(self, entity):
        entity.active = not entity.active

    def do_label(self, entity):
        entity.layer = entity.tag = self.random.choice(["Default", "Water"])

    def do_move(self, entity):
        entity.transform.position, entity.transform.scale = (
            self.place(),
            self.random.choice([1, 0.5, (1, 1.2, 1), -1, 0]),
        )

    def do_add(self, entity):
        entity.add(self.component())

    def do_remove(self, entity):
        entity.remove(self.one_of(entity))

    def do_enable(self, entity):
        component = self.one_of(entity)
        component.enabled = not component.enabled

    def do_set(self, entity):
        component = self.one_of(entity)
        members = {name: getattr(type(component), name) for name in dir(type(component)) if name[0] != "_"}
        names = [name for name, one in members.items() if isinstance(one, check.Field) or getattr(one, "fset", None)]
        name = self.random.choice(names)
        for value in self.random.sample(VALUES, len(VALUES)):
            with suppress(AnconError):
                setattr(component, name, value)
                self.note((name, value))
                return

    def do_kind(self, entity):
        body = self.random.choice(self.world.components(RigidBody) or [entity[RigidBody]])
        body.kind = self.note((body.entity, self.random.choice(["static", "dynamic", "kinematic"])))[1]

    def do_join(self, _):
        if len(bodies := self.world.components(RigidBody)) > 1:
            first, second = self.note([body.entity for body in self.random.sample(bodies, 2)])
            first.add(self.random.choice([Joint.fixed, Joint.spherical, Joint.revolute])(second))

    def do_animate(self, _):
        for animator in self.world.components(Animator)[:2]:
            animator.cross_fade("Wave", 0.1, loop=self.random.random() < 0.5)

    def do_start(self, entity):
        for imp in self.world.components(Imp)[-1:]:
            imp.start_tween(entity.transform, "position", self.place(), 0.2)
            imp.start_timer(0.1, self.random.choice([imp.meddle, entity.destroy]), repeat=self.random.random() < 0.5)

    def do_prefab(self, entity):
        if len(entity.get_all_in_children(Component, include_inactive=True)) < 12:
            Prefab(entity).spawn(self.world, position=self.place())

    def do_frames(self, _):
        for _ in range(0 if self.depth else 3):
            self.app.step(self.random.choice([1 / 60, 1 / 30, 0]))

    def do_save(self, _):
        self.saves.save("any time.json")

    def do_snapshot(self, _):
        self.marked = self.saves.snapshot(), None if self.depth else self.outline(timers=False)

    def do_restore(self, _):
        if self.marked is not None and (self.depth or self.marked[1] is None):
            self.saves.restore(self.marked[0])
        elif self.marked is not None:
            with self.must_work():
                self.saves.restore(self.marked[0])
            self.compare(self.marked[1], timers=False)

    def outline(self, *, timers):
        found = {entity.name: outline(entity, timers=timers) for entity in self.world.find_all()}
        if (
            not timers and self.app.settings(PhysicsSettings).interpolate
        ):  # A restore shows bodies where they truly are.
            for body in self.world.components(RigidBody):
                del found[body.entity.name]["pose"]
        return found

    def compare(self, then, *, timers):
        now = self.outline(timers=timers)
        assert now.keys() == then.keys()
        for name, parts in then.items():
            assert not list(differences(parts, now[name], name))

    @contextmanager
    def must_work(self):
        self.quiet = True
        try:
            yield
        except AnconError as error:
            raise AssertionError(error) from error
        self.quiet = False

    def round_trip(self):
        self.log.append("round trip")
        try:
            then = self.outline(timers=True)
            self.saves.save("slot.json")
        except AnconError as error:  # Only a save can refuse a near past a far, and a body that cannot run.
            if not re.search("Camera could not be loaded|0 m across|has a trimesh", str(error)):
                raise
            with self.must_work():
                self.world.clear()
            return
        with self.must_work():
            if self.saves.exists("any time.json"):
                self.saves.load("any time.json")
            self.saves.load("slot.json")
        self.compare(then, timers=True)


@pytest.mark.parametrize("seed", range(FIRST, FIRST + WALKS))
@pytest.mark.parametrize("solver", ["rapier", "xpbd", "bullet"])
def test_every_world_that_a_walk_reaches_loads_as_it_was_saved(solver, seed, monkeypatch):
    if solver == "bullet":
        pytest.importorskip("pybullet")
    settings = [PhysicsSettings(solver=solver, interpolate=seed % 3 == 0)]
    with App(headless=True, plugins=["audio", "models", "physics", "save", "ui"], settings=settings, seed=0) as app:
        monkeypatch.setattr(Imp, "walk", walk := Walk(app, f"{solver} {seed}"))
        try:
            for step in range(1, STEPS + 1):
                walk.step()
                if step % 30 == 0:
                    walk.round_trip()
        finally:
            walk.quiet = True
            print("\n".join(walk.log))  # Shown on a failure.
