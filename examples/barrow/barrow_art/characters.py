"""The knight and three kinds of wight, on one humanoid skeleton, so that foot IK and ragdolls find their bones."""

from collections.abc import Callable
from dataclasses import replace
from math import cos, sin, tau

import numpy as np

from ancon import euler, vec3
from art.gltf import Bone, Motion, glb
from art.shapes import Piece, ball, box, drum, lathe

STEEL, DARK, GOLD, LEATHER, BONE, RUST = "#d5dce8", "#191624", "#ffc247", "#6b4029", "#eadfc2", "#8a6248"
HIPS = 0.66  # Metres from the ground.
SIDES = ((-1, "L"), (1, "R"))
SKELETON = {
    "Hips": Bone(None, vec3(0, HIPS, 0)),
    "Chest": Bone("Hips", vec3(0, 0.84, 0)),
    "Head": Bone("Chest", vec3(0, 1.16, 0)),
    "Cape": Bone("Chest", vec3(0, 1.12, 0.17)),
    **{
        f"{bone}_{name}": Bone(parent.replace("?", name), vec3(side * x, y, z))
        for side, name in SIDES
        for bone, parent, x, y, z in (
            ("UpperArm", "Chest", 0.28, 1.07, 0),
            ("LowerArm", "UpperArm_?", 0.28, 0.85, 0.01),
            ("Hand", "LowerArm_?", 0.28, 0.64, 0),
            ("UpperLeg", "Hips", 0.12, 0.62, 0),
            ("LowerLeg", "UpperLeg_?", 0.12, 0.36, -0.02),
            ("Foot", "LowerLeg_?", 0.12, 0.1, 0),
        )
    },
    "Blade": Bone("Hand_R", vec3(0.28, 0.61, -0.85)),
}
Pose = dict[str, tuple[float, float, float]]  # Each bone's pitch, yaw and roll, and as "shift", the hips' move.


def on(bone: str, *pieces: Piece, finish: str = "paint") -> list[Piece]:
    return [replace(piece, bones=(bone,), finish=finish) for piece in pieces]


def in_hand(*pieces: Piece, finish: str = "paint") -> list[Piece]:
    """Stands a weapon that was made upright in the right fist, pointing forwards."""
    return on("Hand_R", *(piece.turned(pitch=-90).at(0.28, 0.61, 0) for piece in pieces), finish=finish)


def blade(length: float, width: float, color: str) -> Piece:
    return lathe([(0, 0.1), (width * 0.8, 0.1), (width, length * 0.8), (0, length)], color, 4).turned(yaw=45)


def cape(length: float, color: str, hem: str) -> list[Piece]:
    cloth = lathe(
        [(0, -length), (0.34, -length), (0.27, -length / 2), (0.2, 0), (0, 0.02)], [hem, hem, *[color] * 3], 8
    )
    return [cloth.scaled((1, 1, 0.16)).at(0, 1.12, 0.21)]


def knight() -> list[Piece]:
    """What is "cloth" is pale, for the game to dye."""
    helm = lathe([(0, 0), (0.25, 0), (0.28, 0.1), (0.28, 0.3), (0.22, 0.43), (0.1, 0.5), (0, 0.52)], STEEL, 10)
    tabard = lathe([(0, 0.5), (0.28, 0.46), (0.21, 0.72), (0, 0.72)], "#e6e6e6", 8)
    trunk = lathe([(0, 0.72), (0.2, 0.72), (0.26, 0.98), (0.2, 1.14), (0, 1.17)], "#ffffff", 8)
    shield = lathe([(0, -0.02), (0.27, 0), (0.25, 0.04), (0, 0.07)], "#ffffff", 10).turned(roll=90)
    rim = lathe([(0, -0.03), (0.31, -0.02), (0.3, 0.025), (0, 0.025)], GOLD, 10).turned(roll=90)
    plume = (ball(0.1 - 0.008 * n, "#ffffff", 6).scaled((0.7, 1.2, 1.3)) for n in range(5))
    pieces = [
        *on("Head", helm.at(0, 1.15, 0), box(0.05, 0.24, 0.05, GOLD).at(0, 1.2, -0.275), finish="steel"),
        *on("Head", drum(0.287, 0.045, GOLD, 10).at(0, 1.43, 0), finish="steel"),
        *on("Head", drum(0.25, 0.075, DARK, 10).at(0, 1.33, -0.045)),
        *on("Head", *(p.at(0, 1.74 - 0.022 * n * n, 0.1 * n) for n, p in enumerate(plume)), finish="cloth"),
        *on("Chest", trunk.scaled((1, 1, 0.8)), finish="cloth"),
        *on("Chest", box(0.11, 0.11, 0.03, GOLD).turned(roll=45).at(0.04, 0.92, -0.195), finish="steel"),
        *on("Hips", tabard.scaled((1, 1, 0.85)), finish="cloth"),
        *on("Hips", drum(0.225, 0.07, LEATHER).scaled((1, 1, 0.85)).at(0, 0.69, 0)),
        *on("Cape", *cape(0.72, "#e0e0e0", "#a8a8a8"), finish="cloth"),
        *on("LowerArm_L", shield.at(-0.37, 0.72, 0), finish="cloth"),
        *on("LowerArm_L", rim.at(-0.37, 0.72, 0), ball(0.07, GOLD, 6).at(-0.43, 0.72, 0), finish="steel"),
        *in_hand(
            blade(1, 0.075, "#ffffff").scaled((0.4, 1, 1)), box(0.06, 0.05, 0.3, GOLD).at(0, 0.08, 0), finish="steel"
        ),
        *in_hand(drum(0.03, 0.24, LEATHER, 5).at(0, -0.14, 0)),
    ]
    for side, name in SIDES:
        arm, leg = side * 0.28, side * 0.12
        pieces += [
            *on(f"UpperArm_{name}", ball(0.13, STEEL, 8).scaled((1.1, 0.85, 1)).at(arm, 1.07, 0), finish="steel"),
            *on(f"UpperArm_{name}", drum(0.065, 0.2, "#555a6e", 6).at(arm, 0.84, 0)),
            *on(f"LowerArm_{name}", drum(0.065, 0.19, STEEL, 6, top=0.085).at(arm, 0.67, 0), finish="steel"),
            *on(f"Hand_{name}", ball(0.08, LEATHER, 6).at(arm, 0.61, 0)),
            *on(f"UpperLeg_{name}", drum(0.08, 0.28, "#555a6e", 6, top=0.095).at(leg, 0.35, 0)),
            *on(f"LowerLeg_{name}", drum(0.075, 0.28, STEEL, 6, top=0.1).at(leg, 0.1, -0.01), finish="steel"),
            *on(f"Foot_{name}", ball(0.1, LEATHER, 6).scaled((1, 0.75, 1.6)).at(leg, 0.07, -0.05)),
        ]
    return pieces


def skeleton(rags: str) -> list[Piece]:
    ribs = (
        drum(radius, 0.045, BONE, 7).scaled((1, 1, 0.75)).at(0, y, 0)
        for radius, y in ((0.15, 0.86), (0.19, 0.95), (0.22, 1.04))
    )
    kilt = lathe([(0, 0.5), (0.24, 0.42), (0.2, 0.56), (0.15, 0.72), (0, 0.72)], rags, 7)
    pieces = [
        *on(
            "Head",
            ball(0.235, BONE, 8).scaled((1, 0.92, 1)).at(0, 1.42, 0),
            box(0.22, 0.08, 0.2, BONE).at(0, 1.14, -0.08),
        ),
        *on("Head", box(0.19, 0.05, 0.17, DARK).at(0, 1.21, -0.08), drum(0.035, 0.06, DARK, 3, top=0).at(0, 1.3, -0.2)),
        *on("Head", *(box(0.04, 0.06, 0.03, BONE).at(x, 1.225, -0.175) for x in (-0.07, 0, 0.07))),
        *on("Chest", drum(0.04, 0.48, BONE, 5).at(0, 0.72, 0.05), *ribs),
        *on("Chest", drum(0.125, 0.18, "#ffffff", 5, top=0.15).scaled((1, 1, 0.75)).at(0, 0.88, 0), finish="ghost"),
        *on("Hips", kilt.roughened(1, (0.01, 0.05, 0.01)).scaled((1, 1, 0.8))),
    ]
    for side, name in SIDES:
        arm, leg = side * 0.28, side * 0.12
        limb = lathe([(0, 0), (0.058, 0.02), (0.032, 0.11), (0.062, 0.22), (0, 0.25)], BONE, 5)
        pieces += [
            *on("Head", ball(0.078, DARK, 6).scaled((1, 1, 0.5)).at(side * 0.095, 1.41, -0.185)),
            *on("Head", ball(0.038, "#ffffff", 4).at(side * 0.092, 1.41, -0.215), finish="ghost"),
            *on(f"UpperArm_{name}", limb.at(arm, 0.85, 0)),
            *on(f"LowerArm_{name}", limb.at(arm, 0.63, 0)),
            *on(f"Hand_{name}", ball(0.065, BONE, 4).at(arm, 0.61, 0)),
            *on(f"UpperLeg_{name}", limb.scaled(1.15).at(leg, 0.35, 0)),
            *on(f"LowerLeg_{name}", limb.scaled(1.15).at(leg, 0.08, 0)),
            *on(f"Foot_{name}", box(0.12, 0.08, 0.25, BONE).at(leg, 0, -0.05)),
        ]
    return pieces


def pauldrons(color: str) -> list[Piece]:
    plate, spike = ball(0.15, color, 6).scaled((1.1, 0.75, 1)), drum(0.045, 0.22, BONE, 4, top=0)
    parts = ((name, side, part) for side, name in SIDES for part in (plate, spike.turned(roll=-35 * side)))
    return [piece for name, side, part in parts for piece in on(f"UpperArm_{name}", part.at(side * 0.28, 1.1, 0))]


def wight() -> list[Piece]:
    sword = blade(0.8, 0.075, RUST).scaled((0.4, 1, 1)), box(0.05, 0.04, 0.2, "#4a4038").at(0, 0.08, 0)
    return [*skeleton("#5b3a6e"), *in_hand(*sword)]


def brute() -> list[Piece]:
    cap = lathe([(0, 0), (0.26, 0), (0.22, 0.12), (0.1, 0.21), (0, 0.23)], "#565c6b", 8).at(0, 1.49, 0)
    horns = (drum(0.065, 0.36, BONE, 5, top=0).turned(roll=-42 * side).at(side * 0.17, 1.55, 0) for side, _ in SIDES)
    head = drum(0.3, 0.05, "#7b8394", 6).turned(roll=90).scaled((1, 0.75, 1.1)).at(0.025, 0.72, 0)
    axe = in_hand(drum(0.03, 1.15, LEATHER, 5).at(0, -0.2, 0), head)
    return [*skeleton("#8c2f2b"), *on("Head", cap, *horns), *pauldrons("#565c6b"), *axe]


def king() -> list[Piece]:
    points = (drum(0.06, 0.24, GOLD, 4, top=0).at(0, 1.62, -0.19).turned(yaw=turn) for turn in range(0, 360, 60))
    return [
        *skeleton("#241f3d"),
        *on("Head", drum(0.22, 0.1, GOLD, 8, top=0.25).at(0, 1.54, 0), *points, finish="steel"),
        *on("Cape", *cape(1, "#7a1630", "#3d0b20")),
        *pauldrons("#c9922e"),
        *in_hand(blade(1.15, 0.09, "#ffffff").scaled((0.4, 1, 1)), finish="ghost"),
        *in_hand(box(0.07, 0.06, 0.36, GOLD).at(0, 0.07, 0), finish="steel"),
    ]


def legs(left: tuple[float, float], right: tuple[float, float]) -> Pose:
    """Each is the thigh's pitch and the knee's bend. The soles stay level."""
    pose: Pose = {}
    for (side, name), (thigh, knee) in zip(SIDES, (left, right), strict=True):
        pose |= {f"UpperLeg_{name}": (thigh, 0, 4 * side), f"LowerLeg_{name}": (-knee, 0, 0)}
        pose[f"Foot_{name}"] = (knee - thigh, 0, -4 * side)
    return pose


GUARD: Pose = {
    "shift": (0, -0.03, 0),
    "Chest": (-5, 0, 0),
    "Head": (4, 0, 0),
    "Cape": (-10, 0, 0),
    "UpperArm_L": (10, -25, -20),
    "LowerArm_L": (65, 0, 0),
    "UpperArm_R": (0, -15, 18),
    "LowerArm_R": (55, 0, 0),
    "Hand_R": (-15, 0, 0),
    **legs((26, 32), (6, 32)),
}
LUNGE: Pose = {"shift": (0, -0.13, 0), "Cape": (-55, 0, 0), **legs((55, 65), (-15, 35))}
TUCK: Pose = {"shift": (0, -0.2, 0), "Chest": (-45, 0, 0), "Head": (-30, 0, 0), **legs((105, 125), (105, 125))}
RAISED: Pose = {"Chest": (14, -12, 0), "UpperArm_R": (165, 0, 10), "LowerArm_R": (35, 0, 0), "Hand_R": (-40, 0, 0)}
CHOPPED: Pose = LUNGE | {
    "Chest": (-30, 15, 0),
    "UpperArm_R": (75, 10, 0),
    "LowerArm_R": (5, 0, 0),
    "Hand_R": (-65, 0, 0),
}
KNEEL: Pose = {
    "shift": (0, -0.33, 0),
    "Chest": (-32, 0, 0),
    "Head": (-30, 0, 10),
    "UpperArm_L": (25, 0, -12),
    "LowerArm_L": (10, 0, 0),
    "UpperArm_R": (30, 0, 12),
    "LowerArm_R": (10, 0, 0),
    **legs((95, 115), (20, 125)),
}


def slash(turn: float) -> Pose:
    """The sword is held straight out, `turn` degrees to the left."""
    arm: Pose = {"UpperArm_R": (88, turn * 0.55, 0), "LowerArm_R": (8, 0, 0), "Hand_R": (-85, 0, 0)}
    return LUNGE | arm | {"Chest": (-10, turn * 0.45, 0), "Head": (8, -turn * 0.35, 0)}


def idle(part: float) -> Pose:
    breath = sin(part * tau)
    return {"Chest": (-5 + 2.5 * breath, 0, 0), "Head": (4, 9 * cos(part * tau), 0), "Cape": (-12 - 4 * breath, 0, 0)}


def run(part: float) -> Pose:
    swing, lift = sin(part * tau), cos(part * tau)
    return {
        "shift": (0, -0.06 + 0.07 * abs(swing), 0),
        "Chest": (-14, -12 * swing, 0),
        "Head": (11, 9 * swing, 0),
        "Cape": (-42 + 9 * cos(2 * part * tau), 0, 0),
        "UpperArm_L": (5 - 30 * swing, -15, -22),
        "UpperArm_R": (-5 + 32 * swing, -15, 20),
        **legs((18 + 46 * swing, 42 + 40 * lift), (18 - 46 * swing, 42 - 40 * lift)),
    }


def cheer(part: float) -> Pose:
    hop = sin(part * tau / 2)
    arms: Pose = {"UpperArm_R": (150 + 15 * hop, -25, 0), "LowerArm_R": (10, 0, 0), "Hand_R": (-75, 0, 0)}
    return arms | {"shift": (0, 0.25 * hop - 0.03, 0), "Head": (16, 0, 0), "UpperArm_L": (0, 0, -50 - 30 * hop)}


def keyed(*keys: tuple[float, Pose]) -> Callable[[float], Pose]:
    """Goes straight from pose to pose. Each has its time, from 0 to 1."""
    times, poses = [time for time, _ in keys], [{"Hips": (0.0, 0.0, 0.0)} | GUARD | pose for _, pose in keys]

    def at(part: float) -> Pose:
        mixed = {
            bone: [np.interp(part, times, axis) for axis in zip(*(pose[bone] for pose in poses), strict=True)]
            for bone in poses[0]
        }
        return {bone: (float(x), float(y), float(z)) for bone, (x, y, z) in mixed.items()}

    return at


def clip(pose: Callable[[float], Pose], seconds: float, keys: int) -> list[Motion]:
    poses = [GUARD | pose(key / keys) for key in range(keys + 1)]
    motions = [
        Motion("Hips", "translation", seconds, np.array([each["shift"] for each in poses]) + np.array((0, HIPS, 0)))
    ]
    for bone in poses[0]:
        if bone != "shift" and any(any(each[bone]) for each in poses):
            turns = [euler(pitch=pitch, yaw=yaw, roll=roll) for pitch, yaw, roll in (each[bone] for each in poses)]
            motions.append(Motion(bone, "rotation", seconds, np.array([(q.x, q.y, q.z, q.w) for q in turns])))
    return motions


def characters() -> dict[str, bytes]:
    """A clip has the name of the action that it shows."""
    both = {"idle": clip(idle, 2.4, 8), "run": clip(run, 0.56, 12), "rest": clip(lambda _: KNEEL, 1, 1)}
    drinking: Pose = {"Head": (30, 0, 0), "UpperArm_L": (95, -45, 0), "LowerArm_L": (85, 0, 0)}
    hero = {
        "swing": clip(keyed((0, slash(-90)), (0.2, slash(-125)), (0.5, slash(105)), (1, slash(115))), 0.4, 10),
        "backswing": clip(keyed((0, slash(105)), (0.2, slash(125)), (0.5, slash(-105)), (1, slash(-115))), 0.4, 10),
        "roll": clip(keyed((0, TUCK), (0.75, TUCK | {"Hips": (-360, 0, 0)}), (1, {"Hips": (-360, 0, 0)})), 0.6, 12),
        "ember": clip(keyed((0, RAISED), (0.2, CHOPPED), (0.8, CHOPPED), (1, {})), 0.5, 5),
        "potion": clip(keyed((0, {}), (0.4, drinking), (0.8, drinking), (1, {})), 0.5, 5),
        "cheer": clip(cheer, 0.6, 8),
    }
    reeling: Pose = {"Chest": (30, 15, 0), "Head": (25, 0, 12), "UpperArm_L": (30, 0, -70), "UpperArm_R": (30, 0, 70)}
    foe = {
        "chop": clip(keyed((0, {}), (0.3, RAISED), (0.5, RAISED), (0.6, CHOPPED), (0.8, CHOPPED), (1, {})), 1, 10),
        "reel": clip(keyed((0, reeling), (0.5, reeling), (1, {})), 0.4, 2),
    }
    models = {make.__name__: glb(make(), SKELETON, both | foe) for make in (wight, brute, king)}
    return models | {"knight": glb(knight(), SKELETON, both | hero)}
