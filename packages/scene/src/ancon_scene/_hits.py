"""Hit testing for pointers. The UI, meshes and colliders each add a tester."""

import math
from typing import NamedTuple

from ancon import App, Entity, LayerMask, LayersLike, Service, Vec2Like, check, vec2, vec3
from ancon_scene._view import Ray


class Hit(NamedTuple):
    """Where a ray met something, in world space. For an overlay, `point` is (x, y, 0) in window pixels."""

    entity: Entity
    """What was met."""
    point: vec3
    """In metres, or for an overlay in pixels."""
    normal: vec3
    """A unit vector out of the surface."""
    distance: float
    """Metres along the ray."""
    overlay: bool = False
    """Whether it lies on the screen, which wins over all in the world."""
    on_top: bool = False
    """Whether it is drawn over the rest of the world, as a gizmo is."""


class HitQuery(NamedTuple):
    """What a tester is asked. `screen` is the window pixel that the ray goes through, if it came from one."""

    ray: Ray
    """In world space."""
    max_distance: float
    """Metres beyond which nothing counts."""
    layers: LayerMask
    """The layers that can be hit."""
    screen: vec2 | None
    """In pixels from the window's top left, or None."""


class HitTester:
    """Extend this, and add it to `app[HitTesters]`, to make a new kind of thing respond to pointers."""

    def hit(self, query: HitQuery) -> Hit | None:
        """The nearest hit on an active entity within the query's distance and layers, or None."""
        return None


class HitTesters(Service):
    """`app[HitTesters]`: asks every tester. An overlay wins, then what is on top, and else the nearest."""

    def __init__(self, app: App) -> None:
        self._testers: list[HitTester] = []

    def add(self, tester: HitTester) -> None:
        """Ask `tester` from now on."""
        self._testers.append(check.instance(tester, "The tester", HitTester))

    def remove(self, tester: HitTester) -> None:
        """Stop asking `tester`."""
        self._testers = [other for other in self._testers if other is not tester]

    def cast(
        self,
        ray: Ray,
        max_distance: float = math.inf,
        *,
        layers: LayersLike = LayerMask.ALL,
        screen: Vec2Like | None = None,
    ) -> Hit | None:
        """What `ray` meets first."""
        origin, direction = check.instance(ray, "The ray", Ray)
        query = HitQuery(
            Ray(check.vec3(origin, "The ray's origin"), check.direction(direction, "The ray's direction")),
            max_distance if max_distance == math.inf else check.number(max_distance, "max_distance", least=0),
            LayerMask.of(layers),
            None if screen is None else check.vec2(screen, "screen"),
        )
        hits = (hit for tester in self._testers if (hit := tester.hit(query)) and hit.entity.alive)
        return min(hits, key=lambda hit: (not hit.overlay, not hit.on_top, hit.distance), default=None)
