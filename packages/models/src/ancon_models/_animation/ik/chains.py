"""The bones that a constraint moves, and what it needs to know of their rest pose."""

from typing import NamedTuple, TypeAlias

import numpy as np

from ancon import AnyArray, ArgumentError
from ancon_models._animation.humanoid import SIDES, UP, facing, hinge_axis, humanoid_bones, require_parts
from ancon_models._animation.quaternions import conjugate, cross, length, rotate, unit
from ancon_models._animation.rig import Target
from ancon_models._animation.skeleton import Skeleton, common_ancestor, lineage, require_bone
from ancon_models._model import Model

Limb: TypeAlias = str | tuple[str, str, str]


class Chain(NamedTuple):
    bones: tuple[str, str, str, str]
    """The upper, lower and end bones, and the hips. A missing one repeats the last."""
    targets: frozenset[Target]
    """The nodes that it changes. The animator rewrites these in every frame, so that changes do not accumulate."""
    above: frozenset[str]
    """Its first bone, and all above that."""
    numbers: tuple[float, ...]
    """A row of `IkTable.rest`."""


def _chain(model: Model, bones: tuple[str, ...], targets: set[Target], *numbers: AnyArray | float) -> Chain:
    upper, lower, end, hips = (*bones, *bones[-1:] * 3)[:4]
    row = np.concatenate([np.ravel(part) for part in numbers]).tolist()
    above = frozenset(lineage(model.nodes, upper))
    return Chain((upper, lower, end, hips), frozenset(targets), above, (*row, *[0.0] * (6 - len(row))))


def limb_chain(model: Model, limb: Limb, user: str = "TwoBoneIK", hips: str | None = None) -> Chain:
    """A limb's chain. Its numbers are: the hinge axis in the upper bone's space; whether the end is a descendant of the
    lower bone, and whether of the hips; and the end's height at rest.
    """
    nodes, rest, human = model.nodes, Skeleton(model.nodes), humanoid_bones(model)
    upper, lower, end = _bones(model, limb, user)
    ahead, is_arm = facing(rest, human), upper in (human.get("left_upper_arm"), human.get("right_upper_arm"))
    hinge = rotate(conjugate(rest[upper].rotation), hinge_axis(rest, upper, lower, end, -ahead if is_arm else ahead))
    hangs, carried = (bone in lineage(nodes, end) for bone in (lower, hips))
    targets: set[Target] = {(bone, "rotation") for bone in (upper, lower, end)}
    targets |= {(bone, "position") for bone in (hips, None if hangs else end) if bone is not None}
    bones = (upper, lower, end) if hips is None else (upper, lower, end, hips)
    return _chain(model, bones, targets, hinge, hangs, carried, rest[end].position[1])


def leg_chains(model: Model, feet: tuple[Limb, ...] | None) -> list[Chain]:
    if feet is None:
        human, parts = humanoid_bones(model), ("upper_leg", "lower_leg", "foot")
        fix = "Name its feet, as in FootIK(['Foot_L', 'Foot_R'])."
        require_parts(model, human, [f"{side}_{part}" for side in SIDES for part in parts], fix)
        feet = tuple((human[f"{side}_upper_leg"], human[f"{side}_lower_leg"], human[f"{side}_foot"]) for side in SIDES)
        hips = human.get("hips")
    else:
        hips = None
    thighs = [_bones(model, foot, "FootIK")[0] for foot in feet]
    parents = [model.nodes[thigh].parent for thigh in thighs]
    if hips is None and None not in parents:
        hips = common_ancestor(model.nodes, filter(None, parents))
    if hips is None or len(set(thighs)) < len(thighs):
        raise ArgumentError(
            f"The legs of {model.name!r}, from {', '.join(map(repr, thighs))}, must differ and hang on one bone, "
            "which FootIK can lower. Give each as three names, from the thigh down."
        )
    return [limb_chain(model, foot, "FootIK", hips) for foot in feet]


def look_chain(model: Model, bone: str, forward: tuple[float, ...] | None) -> Chain:
    """A look-at chain. Its numbers are forward and up, in the bone's space."""
    rest = Skeleton(model.nodes)
    undo = conjugate(rest[require_bone(model, bone, "LookAt")].rotation)
    ahead = facing(rest, humanoid_bones(model)) if forward is None else np.array(forward)[:, None]
    side = cross(UP, ahead)
    up = cross(ahead, unit(side)) if length(side).item() > 1e-6 else np.array([[0.0], [0.0], [1.0]])
    return _chain(model, (bone,), {(bone, "rotation")}, rotate(undo, ahead), rotate(undo, up))


def _bones(model: Model, limb: Limb, user: str) -> tuple[str, str, str]:
    if isinstance(limb, str):
        line = lineage(model.nodes, require_bone(model, limb, user))
        human = humanoid_bones(model)
        for side in SIDES:  # A wrist or a twist bone may lie between, and a foot may have another parent.
            for parts in (("upper_arm", "lower_arm", "hand"), ("upper_leg", "lower_leg", "foot")):
                upper, lower, end = (human.get(f"{side}_{part}") for part in parts)
                if upper and lower and end == limb:
                    return upper, lower, limb
        if len(line) < 3:
            raise ArgumentError(
                f"{user} turns the two bones above {limb!r}, which has {len(line) - 1} in {model.name!r}. "
                "Name the end of the limb, such as a hand."
            )
        return line[2], line[1], limb
    upper, lower, end = (require_bone(model, name, user) for name in limb)
    if upper not in lineage(model.nodes, lower)[1:] or end in lineage(model.nodes, lower):
        raise ArgumentError(f"{limb} is no limb of {model.name!r}, as {user} needs. Name its bones from the top down.")
    return limb
