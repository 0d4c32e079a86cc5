"""The plugin: its systems, and the hit tester that lets pointers hit colliders."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

from ancon import AnyArray, App, Entity, Floats, LayerMask, Phase, Plugin, hookimpl, vec3
from ancon_physics._components.body import RigidBody
from ancon_physics._components.options import SNAPSHOT_FIELDS
from ancon_physics._engine.debug import Outlines
from ancon_physics._engine.messages import MESSAGES
from ancon_physics._engine.simulation import Simulation
from ancon_physics._engine.triangles import static_triangles
from ancon_physics._ground import find_ground
from ancon_physics._physics import Physics
from ancon_scene import Hit, HitQuery, HitTester, HitTesters


class PhysicsPlugin(Plugin):
    """Provides `app[Physics]`, and the stages "physics.prepare", ".step", ".interpolate" and ".debug"."""

    name = "physics"
    api = 1
    messages = (*MESSAGES, "on_joint_break")

    @hookimpl
    def ancon_setup(self, app: App) -> None:
        simulation = Simulation(app)
        physics, outlines = Physics(simulation), Outlines(simulation)

        def draw(_dt: float) -> None:
            if physics.debug:
                outlines.draw()

        app.provide(simulation)
        app.provide(physics)
        app[HitTesters].add(ColliderTester(physics))
        scripts = "behaviours.fixed_update"
        app.add_system(simulation.prepare, Phase.FIXED_UPDATE, name="physics.prepare", before=scripts)
        app.add_system(simulation.step, Phase.FIXED_UPDATE, name="physics.step", after=scripts)
        app.add_system(
            simulation.blend,
            Phase.UPDATE,
            name="physics.interpolate",
            before=("interact.pointers", "behaviours.update", "animation.update"),
        )
        app.add_system(draw, Phase.LATE_UPDATE, name="physics.debug", after="behaviours.late_update")

    @hookimpl(optionalhook=True)
    def ancon_snapshot(self, app: App) -> Callable[[], None] | None:
        physics = app[Physics]
        return partial(physics.restore, physics.snapshot()) if "snapshots" in physics.solver.features else None

    @hookimpl(optionalhook=True)
    def ancon_snapshot_fields(self, app: App) -> Mapping[type, Sequence[str]] | None:
        return {RigidBody: SNAPSHOT_FIELDS} if "snapshots" in app[Physics].solver.features else None

    @hookimpl(optionalhook=True)
    def ancon_nav_geometry(
        self, app: App, low: vec3, high: vec3, layers: LayerMask
    ) -> Iterable[tuple[AnyArray, AnyArray]]:
        return static_triangles(app[Simulation], low, high, layers)

    @hookimpl(optionalhook=True)
    def ancon_find_ground(
        self, app: App, origins: Floats, distance: float, layers: LayerMask, owners: Sequence[Entity]
    ) -> tuple[Floats, Floats]:
        return find_ground(app[Simulation], origins, distance, layers, owners)

    @hookimpl
    def ancon_shutdown(self, app: App) -> None:
        app[Simulation].solver.close()


class ColliderTester(HitTester):
    """Pointers hit solid colliders, but not one that they start in, such as the player's own capsule."""

    def __init__(self, physics: Physics) -> None:
        self._physics = physics

    def hit(self, query: HitQuery) -> Hit | None:
        hit = self._physics.raycast(*query.ray, query.max_distance, layers=query.layers)
        if hit is not None and hit.distance == 0:
            along = self._physics.raycast_all(*query.ray, query.max_distance, layers=query.layers)
            hit = next((later for later in along if later.distance > 0), None)
        return hit and Hit(hit.entity, hit.point, hit.normal, hit.distance)
