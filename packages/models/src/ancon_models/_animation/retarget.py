"""Retargeting a humanoid's clip to another humanoid."""

import math
from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from ancon import AnyArray, ArgumentError, check
from ancon_models._animation.clip import Clip, Track
from ancon_models._animation.humanoid import SIDES, UP, facing, hinge_axis, humanoid_bones, require_parts
from ancon_models._animation.ik.two_bone import reach
from ancon_models._animation.quaternions import between, conjugate, cross, multiply, rotate, unit
from ancon_models._animation.rig import fits
from ancon_models._animation.skeleton import ORIGIN, Placement, Skeleton, lineage, local_rest
from ancon_models._model import Model

_KEYS_PER_SECOND = 60
_MAX_KEYS = 2**14
_ARM, _LEG = ("upper_arm", "lower_arm", "hand"), ("upper_leg", "lower_leg", "foot")


def retarget(
    clip: Clip,
    source: Model,
    target: Model,
    *,
    source_bones: Mapping[str, str] | None = None,
    target_bones: Mapping[str, str] | None = None,
) -> Clip:
    """A clip that moves `target` as `clip` moves `source`. Their names, proportions and rest poses may differ.

    Both must be humanoids that stand on y = 0 at rest. `source_bones` and `target_bones` are for `humanoid_bones`.
    """
    check.instance(clip, "The clip", Clip)
    old, new = _Body(source, source_bones, "source_bones"), _Body(target, target_bones, "target_bones")
    if not any(fits(track, source.nodes) for track in clip.tracks):
        raise ArgumentError(
            f"The clip {clip.name!r} moves no node of {source.name!r}. Give the model that it was made for as source."
        )
    keys = min(math.ceil(clip.length_seconds * _KEYS_PER_SECOND) + 1, _MAX_KEYS)
    times = np.linspace(0, clip.length_seconds, keys)
    tracks = _Transfer(old, new, Skeleton(source.nodes, clip, times)).tracks(times)
    return Clip(clip.name, tracks, length_seconds=clip.length_seconds, ticks_per_second=clip.ticks_per_second)


class _Body:
    """A humanoid at rest."""

    def __init__(self, model: Model, given: Mapping[str, str] | None, argument: str) -> None:
        self.bones = bones = humanoid_bones(model, given)
        self.nodes, self.rest = model.nodes, Skeleton(model.nodes)
        needed = [f"{side}_{part}" for side in SIDES for part in (*_ARM, *_LEG)]
        fix = f"Say which they are, as in {argument}={{'left_foot': 'Bone.012'}}."
        require_parts(model, bones, needed, fix)
        require_parts(model, bones, ["hips", "chest"], fix)
        self.facing = facing(self.rest, bones)
        line = lineage(self.nodes, bones["chest"])
        self.spine = line[: line.index(bones["hips"])][::-1] if bones["hips"] in line else [bones["chest"]]
        """From above the hips to the chest."""
        spans = np.diff([[self.at(role) for role in _roles(side, _LEG)] for side in SIDES], axis=1)
        self.leg_length = float(np.linalg.norm(spans, axis=2).sum()) / 2
        if not self.leg_length:
            raise ArgumentError(f"The legs of {model.name!r} have no length at rest. {fix}")

    def at(self, role: str, pose: Skeleton | None = None) -> AnyArray:
        return (pose or self.rest)[self.bones[role]].position

    def pelvis(self, pose: Skeleton | None = None) -> AnyArray:
        """Midway between the hip joints. Rigs put the bone of the hips anywhere near there."""
        middle: AnyArray = (self.at("left_upper_leg", pose) + self.at("right_upper_leg", pose)) / 2
        return middle

    def hinge(self, side: str, limb: tuple[str, str, str]) -> AnyArray:
        upper, lower, end = (self.bones[role] for role in _roles(side, limb))
        return hinge_axis(self.rest, upper, lower, end, self.facing if limb is _LEG else -self.facing)


class _Transfer:
    """Works in the target's space, with each bone's rotation from its rest pose there."""

    def __init__(self, old: _Body, new: _Body, posed: Skeleton) -> None:
        self._old, self._new, self._posed = old, new, posed
        self._about_face = between(old.facing, new.facing, UP)
        self._ratio = new.leg_length / old.leg_length
        self._turns: dict[str, AnyArray] = {}
        self._places: dict[str, AnyArray] = {}
        for role in {"hips", "head"} & old.bones.keys() & new.bones.keys():
            self._turns[new.bones[role]] = self._turn(old.bones[role])
        sources = [old.bones["hips"], *old.spine]
        for number, name in enumerate(new.spine, 1):  # Spines have any number of bones.
            self._turns[name] = self._turn(sources[math.ceil(number * len(old.spine) / len(new.spine))])
        hips = new.bones["hips"]
        offset = rotate(self._turns[hips], new.pelvis() - new.at("hips"))
        self._places[hips] = self._carried(old.pelvis(posed)) - offset
        for side in SIDES:
            self._follow(side, _ARM)
            self._follow(side, _LEG)
        for side in SIDES:
            self._plant(side)

    def tracks(self, times: AnyArray) -> list[Track]:
        tracks = []
        for name, (local, _) in self._pose().items():
            if name in self._turns:
                tracks.append(Track(name, "rotation", times, np.broadcast_to(local.rotation.T, (len(times), 4))))
            if name in self._places:
                tracks.append(Track(name, "position", times, np.broadcast_to(local.position.T, (len(times), 3))))
        return tracks

    def _turn(self, name: str) -> AnyArray:
        """The rotation of a source bone from its rest pose."""
        turn = multiply(self._posed[name].rotation, conjugate(self._old.rest[name].rotation))
        return multiply(multiply(self._about_face, turn), conjugate(self._about_face))

    def _carried(self, point: AnyArray) -> AnyArray:
        """A point of the source, scaled by the legs' lengths about the spot between the ankles."""
        old, new = (body.pelvis() * (1 - UP) + body.at("left_foot") * UP for body in (self._old, self._new))
        carried: AnyArray = new + rotate(self._about_face, point - old) * self._ratio
        return carried

    def _follow(self, side: str, limb: tuple[str, str, str]) -> None:
        """First put the limb in the source's rest pose, so that a T-pose and an A-pose give the same result."""
        old, new, roles = self._old, self._new, _roles(side, limb)
        hinges = new.hinge(side, limb), rotate(self._about_face, old.hinge(side, limb))
        for role, below in pairwise(roles):
            ways = unit(new.at(below) - new.at(role)), rotate(self._about_face, unit(old.at(below) - old.at(role)))
            match = _aligning(ways, hinges)
            self._turns[new.bones[role]] = multiply(self._turn(old.bones[role]), match)
        # Both rest with their feet flat, whatever their legs do.
        turn = self._turn(old.bones[roles[2]])
        self._turns[new.bones[roles[2]]] = turn if limb is _LEG else multiply(turn, match)

    def _plant(self, side: str) -> None:
        """Correct the feet with IK. Thighs and shins differ in proportion, so the same angles alone would lift a foot
        or sink it.
        """
        old, new, pose = self._old, self._new, self._pose()
        roles = _roles(side, _LEG)
        upper, lower, foot = (new.bones[role] for role in roles)
        top, knee = pose[upper][1].position, pose[lower][1].position
        ankle = knee + rotate(self._turns[lower], new.at(roles[2]) - new.at(roles[1]))
        wider = new.at(roles[0]) - self._carried(old.at(roles[0]))
        wider = rotate(self._turns[new.bones["hips"]], wider * (1 - UP)) * (1 - UP)
        goal = self._carried(old.at(roles[2], self._posed)) + wider
        top, knee, ankle, goal = np.broadcast_arrays(top, knee, ankle, goal)
        found = reach((top, knee, ankle), goal, rotate(self._turns[upper], new.hinge(side, _LEG)))
        self._turns[upper] = multiply(found.swing, self._turns[upper])
        self._turns[lower] = multiply(multiply(found.swing, found.bend), self._turns[lower])
        if lower not in lineage(new.nodes, foot):
            self._places[foot] = found.end

    def _pose(self) -> dict[str, tuple[Placement, Placement]]:
        """The bones that move and those above them, each relative to its parent and to the model."""
        nodes, pose = self._new.nodes, dict[str, tuple[Placement, Placement]]()
        needed = {above for name in self._turns for above in lineage(nodes, name)}
        for name, node in nodes.items():
            if name in needed:
                parent, local = ORIGIN if node.parent is None else pose[node.parent][1], local_rest(node)
                undo = conjugate(parent.rotation)
                if name in self._turns:
                    turned = multiply(self._turns[name], self._new.rest[name].rotation)
                    local = local._replace(rotation=multiply(undo, turned))
                if name in self._places:
                    local = local._replace(position=rotate(undo, self._places[name] - parent.position) / parent.scale)
                pose[name] = local, parent.then(local)
        return pose


def _roles(side: str, limb: tuple[str, str, str]) -> list[str]:
    return [f"{side}_{part}" for part in limb]


def _aligning(ways: tuple[AnyArray, AnyArray], hinges: tuple[AnyArray, AnyArray]) -> AnyArray:
    """The rotation from the first direction to the second that also brings the first hinge axis nearest
    to the second.
    """
    start, end = (unit(cross(way, hinge)) for way, hinge in zip(ways, hinges, strict=True))
    swing = between(*ways, start)
    return multiply(between(rotate(swing, start), end, ways[1]), swing)
