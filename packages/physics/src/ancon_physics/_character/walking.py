"""One move of an upright capsule: collide and slide, with slopes, steps and a snap to the ground."""

import math
from collections.abc import Callable
from typing import NamedTuple

from pyglm import glm
from pyglm.glm import dot, length

from ancon import DOWN, UP, vec3
from ancon_physics._character.surroundings import Surroundings
from ancon_physics._rapier.probe import Found
from ancon_physics._results import CollisionFlags
from ancon_physics.solver import Capsule

GAP = 0.005  # The skin width: metres kept from every surface, so that a move along one never hits it or its seams.
_TRIES = 6  # Surfaces to slide along in one pass. A corner of a room takes three.
_MAX_STAIRS = 64  # In one move.
_TINY = 1e-6  # Metres.
_PAST_EDGE = 0.01  # Metres beyond an edge at which the surface behind it is looked at.
_CEILING = -0.995  # A normal with less Y has almost no horizontal part, and would give a wall in a random direction.
_SIDES, _ABOVE, _BELOW = (flag.value for flag in (CollisionFlags.SIDES, CollisionFlags.ABOVE, CollisionFlags.BELOW))


class WalkLimits(NamedTuple):
    capsule: Capsule
    flattest: float  # The least Y of the normal of ground.
    steepest: float  # The metres that ground may drop in one metre.
    step_height: float
    snap: float
    reach: float  # The greater of those two.

    @classmethod
    def of(cls, capsule: Capsule, slope_limit: float, step_height: float, snap: float) -> "WalkLimits":
        """`slope_limit` is in radians."""
        return cls(
            capsule,
            math.cos(slope_limit) - 1e-3,
            min(math.tan(slope_limit), 2),
            step_height,
            snap,
            max(step_height, snap),
        )

    def room(self, motion: vec3) -> vec3:
        """The likely bound on the capsule's distance from its start during a move, on each axis."""
        level = math.hypot(motion.x, motion.z) + 4 * GAP
        return vec3(level, abs(motion.y) + level * 2 + self.reach, level)


class Walk:
    """One move in progress. `position` is the capsule's centre, and `flags` the value of its `CollisionFlags`."""

    __slots__ = ("_around", "_flattest", "_floor", "_walk_limits", "flags", "ground", "hits", "position", "walls")

    def __init__(self, gait: WalkLimits, position: vec3, around: Surroundings) -> None:
        self.position = position
        self.flags = 0
        self.hits: list[Found] = []
        self.walls: list[Found] = []
        self.ground: Found | None = None
        self._floor = -math.inf  # The height of the ground that it last stood on.
        self._walk_limits, self._flattest, self._around = gait, gait.flattest, around

    def move(self, motion: vec3, floor: float | None, yields: Callable[[int], bool]) -> None:
        """`floor` is the height of the ground that it stands on, if any."""
        x, y, z = motion
        level = vec3(x, 0, z)
        if y <= 0 and self._move_over_open_ground(level, grounded=floor is not None):
            return
        self._floor = -math.inf if floor is None else floor
        self._depenetrate(yields)
        if y > 0:
            self.slide(vec3(0, y, 0))
            self._move_horizontally(level, None, yields)
            return
        self._move_horizontally(level, floor, yields)
        if ground := self._around.floor_under(self.position, GAP):  # As after sliding along a wall.
            self._stand(ground)
            return
        reach = 2 * GAP
        if floor is not None and self._walk_limits.snap:
            snap, pace = self._walk_limits.snap, length(level)
            reach += max(
                snap, pace * self._walk_limits.steepest + min(snap, pace)
            )  # Stairs drop more than their slope does.
        position, flags, count = self.position, self.flags, len(self.hits)
        if reach > -y and not self._descend(reach):
            self.position, self.flags = position, flags
            del self.hits[count:]
        if self.ground is None and y < 0:
            self._descend(-y)

    def _move_over_open_ground(self, step: vec3, *, grounded: bool) -> bool:
        """The fast path for a move over open ground, as most are, which needs far fewer queries. Returns whether it
        applied.
        """
        ground = self._around.level_ground(step, GAP)
        if ground is None:
            found = self._around.open_ground(step, GAP, self._flattest) if grounded else None
            if found is None or -found[0].y > 2 * GAP + self._walk_limits.snap:
                return False
            step, ground = found
        self.position = self.position + step
        self._stand(ground)
        return True

    def _stand(self, ground: Found) -> None:
        self.ground = ground
        self.flags |= _BELOW
        self.hits.append(ground)

    def slide(self, motion: vec3) -> None:
        """Go as far as surfaces allow, with no regard for slopes or steps."""
        normals: list[vec3] = []
        for _ in range(_TRIES):
            found, share = self._sweep(motion)
            if found is None:
                return
            self._touch(found)
            self._back_off(found, found.normal)
            motion = _along(motion * (1 - share), found.normal, normals)

    def _depenetrate(self, yields: Callable[[int], bool]) -> None:
        """Depenetrate from whatever moved into the capsule. A body that can be pushed is only kept from being entered
        further.
        """
        for _ in range(_TRIES):
            overlaps = self._around.inside(self.position)
            if not overlaps:
                return
            found = max(overlaps, key=lambda one: one.depth)
            if yields(found.body) and found.normal.y < self._flattest:
                self._pass(found)
                self.walls.append(found)
            elif (rise := self._depth_in_ground(yields)) > 0:
                self.position = self.position + UP * rise
            elif found.normal.y >= self._flattest:
                self.position = self.position + UP * ((found.depth + GAP) / found.normal.y)
            else:
                self.position = self.position + found.normal * (found.depth + GAP)

    def _depth_in_ground(self, yields: Callable[[int], bool]) -> float:
        """How far it must rise to stand on ground that passes through it, whose nearest way out may be under or aside.

        That is ground below its middle, or below its head if its middle is buried or it would otherwise fall for ever.
        """
        around, capsule = self._around, self._walk_limits.capsule
        half = capsule.half_height + capsule.radius
        below = around.under(self.position + UP * _PAST_EDGE, _PAST_EDGE + half)
        if below is None:
            below = around.under(self.position + UP * half, half)
            if below is not None and not around.over_nothing(self.position):
                return 0.0
        elif not (below.distance or yields(below.body) or around.is_character(below.body)):
            below = around.under(self.position + UP * half, 2 * half)
        if below is None or not below.distance or yields(below.body) or around.is_character(below.body):
            return 0.0
        if (upward := abs(below.normal.y)) < self._flattest:
            return 0.0
        return below.point.y + capsule.half_height + (capsule.radius + GAP) / upward - self.position.y

    def _pass(self, found: Found) -> None:
        self._touch(found)
        self._around.pass_through(found.body)

    def _move_horizontally(self, level: vec3, floor: float | None, yields: Callable[[int], bool]) -> None:
        """Move by the horizontal vector `level` over the ground. Slopes within the limit change only the height."""
        normals: list[vec3] = []
        for wall in self.walls:
            if wall.normal.y > -0.5 and dot(level, wall.normal) < 0:
                level = _along(level, _flattened(wall.normal), normals)
        slope, wish, tries = None, level, _TRIES
        for _ in range(_MAX_STAIRS):
            before = level
            found, share = self._sweep(level if slope is None else level + UP * max(-dot(level, slope) / slope.y, 0))
            if found is None:
                return
            level = level * (1 - share)
            if found.normal.y >= self._flattest:
                slope, floor = found.normal, None if floor is None else max(floor, found.point.y)
                self._back_off(found, UP / slope.y)
            elif found.normal.y < -0.5 and yields(found.body):  # It lies on the character's head.
                self._pass(found)
            elif found.normal.y < _CEILING:
                self._touch(found)
                self._back_off(found, found.normal)
            elif floor is not None and (climbed := self._step_up(found, level, floor)):
                (level, floor), slope = climbed, None
            else:
                self.flags |= _SIDES
                self._touch(found)
                self.walls.append(found)
                outward = _flattened(found.normal)
                self._back_off(found, outward)
                level = before = _along(level, outward, normals)
                if dot(level, wish) <= 0:  # Otherwise it would oscillate in a wide corner.
                    return
            tries -= glm.distance(before, level) < GAP  # Climbing uses up no tries as long as it makes progress.
            if not tries:
                return

    def _step_up(self, obstacle: Found, level: vec3, floor: float) -> tuple[vec3, float] | None:
        """Step onto a ledge, as far as the next one. Returns what is left of `level`, and the height of the ground
        there.
        """
        self._floor = floor
        top = self._surface_behind(obstacle, floor + self._walk_limits.step_height + _PAST_EDGE)
        if top is None or not self._walk_limits.step_height:
            return None
        start = self.position
        self._sweep(UP * max(top + 2 * GAP - self._feet(), 0))
        risen = self.position.y - start.y
        blocked, share = self._sweep(level)
        landing = self._around.cast(self.position, DOWN, risen + 2 * GAP, self._flattest)
        if (blocked is not None and share * length(level) < GAP) or (landing and not self._supports(landing)):
            self.position = start
            return None
        self.position = self.position + DOWN * (risen if landing is None else _drop(landing))
        return level * (1 - share), floor if landing is None else landing.point.y

    def _descend(self, distance: float) -> bool:
        """Fall, sliding off whatever is too steep, until there is ground."""
        motion = DOWN * distance
        normals: list[vec3] = []
        for _ in range(_TRIES):
            start = self.position
            found, share = self._sweep(motion)
            if found is None:
                return False
            self._touch(found)
            if self._supports(found):
                if not normals:
                    self.position = start + DOWN * _drop(found)
                break
            self._back_off(found, found.normal)
            rest = motion * (1 - share)
            motion = _along(rest, found.normal, normals)
            if len(normals) > 1 and -motion.y < 0.1 * -rest.y:  # Wedged between slopes, which support it like ground.
                break
        else:
            return False
        self.ground = found
        self.flags |= _BELOW
        return True

    def _supports(self, found: Found) -> bool:
        """Whether it is gentle ground, or the edge of some that is low enough to stand on."""
        if found.normal.y >= self._flattest:
            return True
        step, above_feet = self._walk_limits.step_height, self._walk_limits.capsule.radius * (1 - found.normal.y)
        if found.point.y <= self._floor + step + _PAST_EDGE:
            step *= 2  # A wide capsule's feet hang below the stair that it is on.
        low = above_feet <= step + _PAST_EDGE
        return low and found.normal.y > 0 and self._surface_behind(found, found.point.y + 3 * _PAST_EDGE) is not None

    def _surface_behind(self, found: Found, ceiling: float) -> float | None:
        """The height of gentle ground just past what was met, if there is any from there up to `ceiling`."""
        if ceiling < found.point.y:
            return None
        origin = found.point - _flattened(found.normal) * _PAST_EDGE
        below = self._around.under(vec3(origin.x, ceiling, origin.z), ceiling - found.point.y + 2 * _PAST_EDGE)
        gentle = below is not None and below.distance > 0 and abs(below.normal.y) >= self._flattest
        return below.point.y if below is not None and gentle else None

    def _feet(self) -> float:
        return self.position.y - self._walk_limits.capsule.half_height - self._walk_limits.capsule.radius

    def _sweep(self, motion: vec3) -> tuple[Found | None, float]:
        """Move straight until `GAP` short of a surface. Returns that surface, and the fraction of the move that was
        made.
        """
        distance = length(motion)
        if distance < _TINY:
            return None, 1.0
        direction = motion / distance
        found = self._around.cast(self.position, direction, distance + GAP, self._flattest)
        if found is None:
            self.position = self.position + motion
            return None, 1.0
        closing = max(-dot(direction, found.normal), 0.01)
        gone = min(max(found.distance - GAP / closing, 0), distance)
        self.position = self.position + direction * gone
        found.depth += GAP - (found.distance - gone) * closing
        return found, gone / distance

    def _back_off(self, found: Found, way: vec3) -> None:
        """Restore the gap to a surface that a sweep gave, if a glancing approach has used most of it up."""
        if found.depth > GAP / 2:
            self.position = self.position + way * min(found.depth, GAP)

    def _touch(self, found: Found) -> None:
        self.hits.append(found)
        upward = found.normal.y
        if upward < -0.5:
            self.flags |= _ABOVE
        elif upward < self._flattest and not self.flags & _SIDES and not self._supports(found):
            self.flags |= _SIDES


def _drop(ground: Found) -> float:
    """How far to go down to rest `GAP` from the ground that a downward cast met."""
    return ground.distance - GAP / max(ground.normal.y, 0.2)


def _flattened(normal: vec3) -> vec3:
    flat = vec3(normal.x, 0, normal.z)
    return glm.normalize(flat) if glm.length2(flat) > 1e-8 else vec3()


def _along(motion: vec3, normal: vec3, earlier: list[vec3]) -> vec3:
    """What is left of `motion` along a surface, and along its crease with an earlier one. Adds to `earlier`."""
    left = motion - normal * min(dot(motion, normal), 0)
    for other in earlier:
        if dot(left, other) < -_TINY and dot(normal, other) < 0.999:
            crease = glm.cross(normal, other)
            left = crease * (dot(motion, crease) / max(glm.length2(crease), _TINY))
            break
    earlier.append(normal)
    return left
