"""The XPBD solver's manual runs as written, its examples do what they say, and its constraints are saved."""

import re
import runpy
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from ancon import App, Entity
from ancon_physics import Collider, Joint, Physics, PhysicsSettings, RigidBody
from ancon_save import Prefab, Saves
from ancon_xpbd import Constraint

ROOT = Path(__file__).parent.parent
pytestmark = pytest.mark.slow  # The solver has to be compiled first.


@pytest.mark.parametrize("page", ["docs/xpbd.md", "packages/physics-xpbd/README.md"])
def test_the_code_in_the_manual_runs(page):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)
    assert "assert" in "".join(blocks)
    exec("\n".join(blocks), {"__name__": "manual"})


@pytest.fixture
def example(monkeypatch):
    """Builds an example's scene with no window, and gives its globals."""
    make, apps = App.__init__, []
    monkeypatch.setattr(
        App, "__init__", lambda app, *title, **options: make(app, *title, **options, headless=True, plugins=["physics"])
    )
    monkeypatch.setattr(App, "run", lambda app, frames=None: apps.append(app))
    yield lambda name: runpy.run_path(str(ROOT / "examples" / "xpbd" / f"{name}.py"))
    apps[0].close()


def test_the_cloth_lies_on_the_bodies_and_keeps_its_size(example):
    scene = example("cloth")
    scene["app"].step(3)
    places, (a, b) = scene["batch"].positions, scene["pairs"].T
    assert places[:, 1].max() == pytest.approx(1.5 + 4 / 24 / 2, abs=0.02)
    assert places[:, 1].min() > 0.07
    assert np.linalg.norm(places[a] - places[b], axis=1).max() < 4 / 24 * 1.02


def test_a_nut_falls_as_its_thread_allows(example):
    scene = example("screw")
    scene["app"].step(0.5)
    falling = 9.81 / (1 + (1.2**2 / 6) / (scene["pitch"] / (2 * np.pi)) ** 2)
    assert tuple(scene["nut"].transform.position) == pytest.approx((2.5, 3.5 - falling / 8, 0), abs=0.01)


class Tether(Constraint):
    """Its constructor's arguments are not among its attributes."""

    def __init__(self, ends, **options):
        super().__init__([ends], **options)
        self.lengths = np.array([np.linalg.norm(ends[0].transform.world_position - ends[1].transform.world_position)])

    def evaluate(self, positions, rotations):
        apart = positions[:, 0] - positions[:, 1]
        distance = np.linalg.norm(apart, axis=1)
        way = apart / distance[:, None]
        return self.lengths - distance, np.stack((-way, way), axis=1), None


class PlainTether(Constraint):
    lengths = 1
    evaluate = Tether.evaluate


@dataclass
class DataTether(Constraint):
    load: Entity
    hook: Entity
    lengths: float = 1
    evaluate = Tether.evaluate

    def __post_init__(self):
        super().__init__([(self.load, self.hook)])


@pytest.fixture
def app():
    with App(headless=True, plugins=["physics", "save"], settings=[PhysicsSettings(solver="xpbd")]) as app:
        yield app


@pytest.mark.parametrize("make", [Tether, lambda ends: PlainTether([ends]), lambda ends: DataTether(*ends)])
def test_a_constraint_comes_back_from_a_save_and_from_a_prefab(app, tmp_path, make):
    rig = app.world.spawn("Rig")
    hook = app.world.spawn("Hook", RigidBody.static(), parent=rig)
    load = app.world.spawn("Load", RigidBody.dynamic(Collider.sphere(0.2)), position=(0, -1, 0), parent=rig)
    tether = hook.add(make((load, hook)))
    tether.compliance, tether.damping, tether.one_sided = 0.01, 20, True
    Prefab(rig).spawn(app.world, position=(5, 0, 0))
    app.step(0.1)
    app[Saves].save(tmp_path / "world.json")
    app[Saves].load(tmp_path / "world.json")
    app.step(2)
    loaded = app.world.components(type(tether))
    assert [(one.compliance, one.damping, one.one_sided) for one in loaded] == [(0.01, 20, True)] * 2
    assert [one.bodies[0][1] for one in loaded] == [one.entity for one in loaded]
    places = sorted(tuple(one.bodies[0][0].transform.world_position) for one in loaded)
    assert np.array(places) == pytest.approx(np.array([(0, -1.0981, 0), (5, -1.0981, 0)]), abs=0.005)


def test_a_constraint_that_has_lost_bodies_is_saved(app, tmp_path):
    hook, *balls = (app.world.spawn(RigidBody.dynamic(), position=(0, -y, 0)) for y in range(4))
    hook[RigidBody].kind = "static"
    hook.add(PlainTether([balls[1:], (balls[0], hook)]))
    balls[1].destroy()
    balls[2].destroy()
    app[Saves].save(tmp_path / "world.json")
    app[Saves].load(tmp_path / "world.json")
    app.step(0.2)
    assert app.world.single(PlainTether).forces == pytest.approx([0, 9.81])


@pytest.mark.parametrize("start", [0, 0.4, 2])
def test_a_rollback_replays_exactly_whatever_came_and_went(app, start):
    world, chance = app.world, np.random.default_rng(1)
    world.spawn(RigidBody.static(Collider.heightfield(chance.uniform(0, 0.2, (9, 9)), 20, 20)))
    crates = world.spawn_many(
        12, RigidBody.dynamic(Collider.cube()), positions=[(5, 1 + 1.1 * n, 0.2 * n) for n in range(12)]
    )
    crates[3].add(Joint.spherical(crates[2]))
    beads = [world.spawn(RigidBody.static(), position=(0, 6, 0))]
    beads += [world.spawn(RigidBody.dynamic(Collider.sphere(0.3)), position=(-n, 6, 0)) for n in range(1, 4)]
    tethers = [beads[n].add(Tether((beads[n], beads[n - 1]))) for n in range(1, 4)]
    sleeper = world.spawn(RigidBody.dynamic(), position=(0, 5, 0))
    tethers.append(sleeper.add(Tether((sleeper, beads[0]))))
    if start:
        app.step(start)
    snapshot, runs = app[Saves].snapshot(), []
    for _ in range(3):
        app.step(0.3)
        seen = [sleeper[RigidBody].sleeping, *(float(tether.forces[0]) for tether in tethers)]
        tethers[0].enabled, tethers[3].compliance, tethers[2].lengths[0] = False, 0.01, 0.5
        app.step(0.1)
        tethers[0].enabled = True
        beads[2].destroy()
        crates[0].destroy()
        world.spawn(RigidBody.dynamic(Collider.capsule()), position=(5, 9, 0))
        app.step(0.5)
        bodies = app[Physics].solver.state.bodies
        runs.append((seen, bodies["position"].tobytes(), bodies["velocity"].tobytes()))
        app[Saves].restore(snapshot)
    assert runs[0] == runs[1] == runs[2]
