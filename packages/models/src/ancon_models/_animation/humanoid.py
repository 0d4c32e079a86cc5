"""Finds which node of a model is which humanoid bone, from the names that riggers use."""

import re
from collections.abc import Mapping

import numpy as np

from ancon import AnyArray, NotFoundError, check
from ancon_models._animation.quaternions import cross, dot, length, unit
from ancon_models._animation.skeleton import Skeleton, common_ancestor, lineage, require_bone
from ancon_models._model import Model

SIDES = ("left", "right")
UP = np.array([[0.0], [1.0], [0.0]])
# Each part's names, the likeliest first. "Leg" is a thigh, but a shin where there is an "UpLeg" above it.
_LIMBS = (
    {
        "upper_arm": ("upperarm", "uparm", "arm", "shoulder"),
        "lower_arm": ("lowerarm", "forearm", "elbow"),
        "hand": ("hand", "wrist", "palm"),
    },
    {
        "upper_leg": ("upperleg", "upleg", "thigh", "leg", "hip"),
        "lower_leg": ("lowerleg", "calf", "shin", "knee", "leg"),
        "foot": ("foot", "ankle"),
    },
)
ROLES = ("hips", "chest", "head", *(f"{side}_{part}" for side in SIDES for limb in _LIMBS for part in limb))
_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_SIDE_WORDS = {"l": "left", "left": "left", "r": "right", "right": "right"}
_PREFIXES = frozenset(("armature", "b", "bind", "bip", "bone", "def", "j", "jnt", "joint", "mixamorig", "skeleton"))
_STRAIGHT = 0.1  # The sine of a bend so slight that it does not reliably give the joint's axis.


def humanoid_bones(model: Model, bones: Mapping[str, str] | None = None) -> dict[str, str]:
    """The node for each part of a human that the model has, judged by names. `bones` gives those that it gets wrong.

    The parts are "hips", "chest", "head", and "left_" or "right_" before "upper_arm", "lower_arm", "hand",
    "upper_leg", "lower_leg" and "foot".
    """
    check.instance(model, "The model", Model)
    given = check.instance({} if bones is None else bones, "The bones", Mapping)  # type: ignore[type-abstract]
    found = {
        check.choice(role, "A part of a humanoid", ROLES): require_bone(model, name, f"the part {role!r}")
        for role, name in given.items()
    }
    named: dict[tuple[str | None, str], list[str]] = {}
    for name in sorted(model.nodes, key=lambda name: bool(model.nodes[name].parts)):  # A mesh may share a bone's name.
        named.setdefault(_read(name), []).append(name)
    for side in SIDES:
        for limb in _LIMBS:
            above = None
            for part, words in limb.items():
                names = [name for word in words for name in named.get((side, word), ()) if name not in found.values()]
                below = [name for name in names if above is None or above in lineage(model.nodes, name)]
                # A rig that was animated with IK may keep its feet apart from its legs.
                for name in (below or (names if part == "foot" else []))[:1]:
                    found.setdefault(f"{side}_{part}", name)
                above = found.get(f"{side}_{part}", above)
    for name in named.get((None, "head"), [])[:1]:
        found.setdefault("head", name)
    arms, legs = ([found[role] for side in SIDES if (role := f"{side}_upper_{x}") in found] for x in ("arm", "leg"))
    for role, limbs, needed in (("chest", arms, arms), ("hips", legs + arms, legs)):
        if len(needed) == len(SIDES) and (fork := common_ancestor(model.nodes, limbs)) is not None:
            found.setdefault(role, fork)
    return {role: found[role] for role in ROLES if role in found}


def _read(name: str) -> tuple[str | None, str]:
    """The side that a name indicates, and its other words joined: "mixamorig:LeftUpLeg" is ("left", "upleg")."""
    words = [word.lower() for word in _WORDS.findall(re.split("[:|]", name)[-1])]
    side = next((_SIDE_WORDS[word] for word in words if word in _SIDE_WORDS), None)
    return side, "".join(word for word in words if word not in _SIDE_WORDS and word not in _PREFIXES and word != "c")


def require_parts(model: Model, found: Mapping[str, str], roles: list[str], fix: str) -> None:
    if missing := [role for role in roles if role not in found]:
        raise NotFoundError(f"No bone of {model.name!r} is named like {', '.join(map(repr, missing))}. {fix}")


def facing(rest: Skeleton, found: Mapping[str, str]) -> AnyArray:
    """(3, 1): the way that a model faces, from where its left and right are; or else forward."""
    for part in ("upper_leg", "upper_arm"):
        if all(f"{side}_{part}" in found for side in SIDES):
            ahead = cross(rest[found[f"left_{part}"]].position - rest[found[f"right_{part}"]].position, UP)
            if length(ahead).item() > 0:
                return unit(ahead)
    return np.array([[0.0], [0.0], [-1.0]])


def hinge_axis(rest: Skeleton, upper: str, lower: str, end: str, pole: AnyArray) -> AnyArray:
    """(3, 1): the axis about which a limb folds. If it is straight at rest, its joint is taken to go towards `pole`."""
    first = unit(rest[lower].position - rest[upper].position)
    bend = cross(first, unit(rest[end].position - rest[lower].position))
    if length(bend).item() > _STRAIGHT:
        return unit(bend)
    return unit(cross(pole if abs(dot(pole, first).item()) < 1 - _STRAIGHT**2 else -UP, first))
