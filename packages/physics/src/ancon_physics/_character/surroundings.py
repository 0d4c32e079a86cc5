"""What can block one move of an upright capsule. It is gathered once, and then queried several times."""

import math
from functools import lru_cache
from typing import TYPE_CHECKING

from pyglm import glm
from pyglm.glm import clamp, dot

from ancon import DOWN, UP, quat, vec3
from ancon_physics._character.blocks import LEVEL, Block, block_of
from ancon_physics._errors import FARTHEST
from ancon_physics._rapier.probe import Found, SpaceQuery, solids_near
from ancon_physics._rapier.trees import Owner
from ancon_physics.solver import BodySpec, Capsule

if TYPE_CHECKING:
    from ancon_physics._engine.simulation import Simulation

MARGIN = 0.03  # Metres around the capsule, for the rays that look just past an edge.
# With more colliders nearby than this, or a longer move than the next limit, Rapier's own search is quicker.
_MAX_COLLIDERS = 32
_LONGEST = 8.0  # Metres.
_FALSE_HIT = -0.0005  # Metres of depth.
_RESTING = 2e-4  # The rounding tolerance of a distance from a triangle, in metres.
_UPRIGHT = quat()
_padded = lru_cache(maxsize=64)(Capsule)


class Blocks:
    """A cache of the `Block` of each collider that a character has been near, valid until its body changes."""

    def __init__(self, simulation: "Simulation") -> None:
        self._simulation = simulation
        self._known: dict[int, tuple[tuple[float, ...], BodySpec, dict[int, Block | None]]] = {}

    def get(self, body: int, part: int) -> Block | None:
        simulation = self._simulation
        pose, spec, known = simulation.poses.numbers(body), simulation.specs[body], self._known.get(body)
        if known is None or known[0] != pose or known[1] is not spec:
            known = self._known[body] = pose, spec, {}
        blocks = known[2]
        if part not in blocks:
            blocks[part] = block_of(body, part, spec.parts[part], *simulation.poses.pose(body))
        return blocks[part]

    def forget(self, body: int) -> None:
        self._known.pop(body, None)


class Surroundings:
    """Queries against everything that collides with `spec`, except the bodies in `passed`.

    It expects the capsule's middle to stay within `room` of `start` on each axis, and gathers again if it does not.
    """

    __slots__ = ("_blocks", "_capsule", "_high", "_low", "_passed", "_rest", "_simulation", "_spec", "_spine", "_start")

    def __init__(
        self,
        simulation: "Simulation",
        spec: BodySpec,
        capsule: Capsule,
        passed: list[int],
        start: vec3,
        room: vec3,
    ) -> None:
        self._simulation, self._spec, self._capsule, self._passed = simulation, spec, capsule, passed
        self._spine, self._start = vec3(0, capsule.half_height, 0), start
        self._low, self._high = start - room, start + room
        self._gather()

    def _gather(self) -> None:
        simulation, spec, start, radius = self._simulation, self._spec, self._start, self._capsule.radius
        space, size = simulation.space(), self._spine + (radius + MARGIN)
        # Each comes with its normal and gap at the start: to touch it, the capsule must move that far against the
        # normal.
        self._blocks: list[tuple[vec3, float, Block]] = []
        self._rest: SpaceQuery | None = None
        near = None
        if glm.distance(self._low, self._high) < _LONGEST:
            half = (self._high - self._low) / 2
            near = solids_near(space, self._low + half, half + size, spec, self._passed)
        if near is None or len(near) > _MAX_COLLIDERS:
            self._rest = SpaceQuery.of_layers(space, spec.mask, self._passed, sensors=False, as_layer=spec.layer)
            return
        rest: list[Owner] = []
        for body, part in sorted(near):
            if body in self._passed:
                continue
            block = simulation.blocks.get(body, part)
            if block is None:
                rest.append((body, part))
            else:
                gap, normal = block.clearance(start, self._spine, radius)
                self._blocks.append((normal, gap, block))
        if rest:
            self._rest = SpaceQuery.of_parts(space, rest)

    def _cover(self, position: vec3) -> None:
        self._low, self._high = glm.min(self._low, position - 0.1), glm.max(self._high, position + 0.1)
        self._gather()

    def pass_through(self, body: int) -> None:
        self._passed = [*self._passed, body]
        self._gather()

    def is_character(self, body: int) -> bool:
        return self._simulation.bodies[body].entity in self._simulation.characters

    def level_ground(self, step: vec3, gap: float) -> Found | None:
        """The level face of a block that the capsule is `gap` above after a level `step`, if nothing is in the way."""
        end, ground, height = self._start + step, None, self._capsule.half_height + self._capsule.radius + gap
        for outward, clear, block in self._blocks:
            after = clear + dot(outward, step)
            if clear <= 0 or after <= gap / 2:
                return None
            if after < 2 * gap:
                if (point := block.supports(end, height)) is not None:
                    ground = ground or Found(block.body, block.part, point, UP, gap)
                elif block.clearance(end, self._spine, self._capsule.radius)[0] < gap - LEVEL:
                    return None
        if ground is not None and self._rest is not None:
            padded = _padded(self._capsule.radius + gap / 2, self._capsule.half_height)
            if not self._short(step) or self._rest.touches(padded, end):
                return None
        return ground

    def floor_under(self, position: vec3, gap: float) -> Found | None:
        """The level face of a block that the capsule is `gap` above."""
        height = self._capsule.half_height + self._capsule.radius + gap
        for outward, _, block in self._blocks:
            if outward.y > 0 and (point := block.supports(position, height)) is not None:
                return Found(block.body, block.part, point, UP, gap)
        return None

    def open_ground(self, step: vec3, gap: float, flattest: float) -> tuple[vec3, Found] | None:
        """Like `level_ground`, for gently sloping ground of any other shape, such as terrain. Also returns the step
        with its rise.

        Three cheap queries replace the casts: a ray finds the ground, a nearest-point query shows that the capsule's
        foot rests on that ground alone, and an overlap test clears the part above.
        """
        probe, (radius, half_height) = self._rest, (self._capsule.radius, self._capsule.half_height)
        if probe is None or not self._short(step):
            return None
        foot = self._start + step - self._spine
        below = probe.ray(foot, DOWN, 2 * radius)
        if below is None or below.normal.y < flattest:
            return None
        rise = vec3(0, (radius + gap) / below.normal.y - below.distance, 0)
        foot, step = foot + rise, step + rise
        if abs(rise.y) > gap + glm.length(step) * math.sqrt(1 - min(flattest, 1) ** 2):
            return None
        for outward, clear, _ in self._blocks:
            if clear <= 0 or clear + dot(outward, step) <= gap:
                return None
        nearest = probe.nearest(foot, radius + 2 * gap)
        if nearest is None or abs(glm.distance(nearest[1], foot) - radius - gap) > _RESTING:
            return None
        lift = min(radius / 12, half_height)  # Twice this keeps a level floor's triangles out of the test.
        if probe.touches(_padded(radius + gap / 2, half_height - lift), self._start + step + vec3(0, lift, 0)):
            return None
        normal = glm.normalize(foot - nearest[1])
        return (step, Found(*nearest[0], nearest[1], normal, gap)) if normal.y >= flattest else None

    def _short(self, step: vec3) -> bool:
        """Whether a move is so short that testing its end is enough. Its two ends then cover the path to within a 72nd
        of the radius.
        """
        return glm.length(step) <= self._capsule.radius / 3

    def inside(self, position: vec3) -> list[Found]:
        """What the capsule overlaps there."""
        if clamp(position, self._low, self._high) != position:
            self._cover(position)
        found = [] if self._rest is None else self._rest.inside(self._capsule, position, _UPRIGHT)
        moved = position - self._start
        for outward, clear, block in self._blocks:
            if clear + dot(outward, moved) < 0:
                gap, normal = block.clearance(position, self._spine, self._capsule.radius)
                if gap < 0:
                    found.append(block.found(position, normal, 0.0, -gap))
        return found

    def cast(self, origin: vec3, direction: vec3, reach: float, flattest: float) -> Found | None:
        """The first thing that the capsule meets. `flattest` is the least Y of the normal of ground."""
        end = origin + direction * reach
        if clamp(end, self._low, self._high) != end:
            self._cover(end)
        found = None if self._rest is None else self._cast_rest(self._rest, origin, direction, reach, flattest)
        first, last = origin - self._start, end - self._start
        for outward, clear, block in self._blocks:
            if clear + dot(outward, last) <= 0 or clear + dot(outward, first) <= 0:
                met = block.cast(origin, self._spine, self._capsule.radius, direction, reach)
                if met is not None and (found is None or met.distance < found.distance):
                    found = met
        return found

    def under(self, origin: vec3, reach: float) -> Found | None:
        """What a ray meets straight down, from within the capsule or just beside it."""
        found = None if self._rest is None else self._rest.ray(origin, DOWN, reach)
        for _, _, block in self._blocks:
            met = block.under(origin, reach)
            if met is not None and (found is None or met.distance < found.distance):
                found = met
        return found

    def over_nothing(self, position: vec3) -> bool:
        """Whether there is nothing to land on, however far down."""
        space, spec = self._simulation.space(), self._spec
        probe = SpaceQuery.of_layers(space, spec.mask, self._passed, sensors=False, as_layer=spec.layer)
        return probe.ray(position, DOWN, FARTHEST) is None

    def _cast_rest(
        self, probe: SpaceQuery, origin: vec3, direction: vec3, reach: float, flattest: float
    ) -> Found | None:
        capsule = self._capsule
        found = probe.cast(capsule, origin, _UPRIGHT, direction, reach)
        if found is not None and found.depth < _FALSE_HIT and dot(direction, found.normal) > -0.01:
            # A cast sometimes reports a large surface that it only runs along. A slimmer capsule does not.
            found = probe.cast(Capsule(capsule.radius * 0.99, capsule.half_height), origin, _UPRIGHT, direction, reach)
        if found is None and direction == DOWN:  # A cast can also miss a very large floor, which a ray never does.
            below = probe.ray(origin - self._spine, DOWN, capsule.radius + reach)
            if below is not None and below.normal.y >= flattest:
                clear = below.distance - capsule.radius / below.normal.y
                below.distance, below.depth = max(clear, 0), max(-clear, 0) * below.normal.y
                return below
        return found
