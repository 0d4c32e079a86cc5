"""The keeper: oilskins, a scarf and a lantern on nine bones, with four clips."""

from collections.abc import Callable
from math import cos, sin, tau

import numpy as np

from ancon import euler, vec3
from art.gltf import Bone, Motion, glb
from art.shapes import Piece, ball, drum, lathe

OILSKIN, SCARF, SKIN, BOOTS, BRASS = "#ffc02e", "#e0403a", "#ffcfa8", "#27324f", "#d99a4a"
SKELETON = {
    "Hips": Bone(None, vec3(0, 0.42, 0)),
    "Chest": Bone("Hips", vec3(0, 0.6, 0)),
    "Head": Bone("Chest", vec3(0, 0.9, 0)),
    "Scarf": Bone("Chest", vec3(0.06, 0.88, 0.17)),
    "Arm_L": Bone("Chest", vec3(-0.22, 0.8, 0)),
    "Arm_R": Bone("Chest", vec3(0.22, 0.8, 0)),
    "Lantern": Bone("Arm_R", vec3(0.22, 0.44, 0)),
    "Leg_L": Bone("Hips", vec3(-0.12, 0.42, 0)),
    "Leg_R": Bone("Hips", vec3(0.12, 0.42, 0)),
}
Pose = tuple[float, dict[str, tuple[float, float, float]]]  # The hips' rise, and each bone's pitch, yaw and roll.


def body() -> list[Piece]:
    coat = [(0, 0.36), (0.33, 0.3), (0.34, 0.35), (0.28, 0.55), (0.24, 0.74), (0.17, 0.87), (0, 0.9)]
    hat = [(0, 0), (0.38, -0.05), (0.39, -0.02), (0.26, 0.06), (0.22, 0.17), (0.13, 0.23), (0, 0.245)]
    hair = [(0, 0), (0.265, 0), (0.255, 0.08), (0.2, 0.18), (0.11, 0.245), (0, 0.265)]
    tail = lathe([(0, -0.52), (0.1, -0.5), (0.085, -0.33), (0.07, -0.16), (0.05, 0), (0, 0.02)], SCARF, 6)
    pieces = [
        lathe(coat, OILSKIN, 12).made_of("gloss").on("Hips", "Chest"),
        ball(0.245, SKIN, 12).at(0, 1.08, 0).on("Head"),
        lathe(hair, "#6b3a26", 12).turned(pitch=65).at(0, 1.08, 0).on("Head"),
        ball(0.045, "#f59a80", 6).at(0, 1.04, -0.245).on("Head"),
        lathe(hat, OILSKIN, 14).turned(pitch=14).at(0, 1.19, 0.03).made_of("gloss").on("Head"),
        ball(0.23, SCARF).scaled((1, 0.4, 1)).at(0, 0.87, 0).on("Chest"),
        tail.scaled((1, 1, 0.35)).at(0.06, 0.88, 0.19).on("Scarf"),
        drum(0.04, 0.07, BRASS, 6, top=0.02).at(0.22, 0.35, 0).made_of("metal").on("Lantern"),
        drum(0.11, 0.05, BRASS, 6, top=0.04).at(0.22, 0.31, 0).made_of("metal").on("Lantern"),
        drum(0.075, 0.15, "#ffffff", 6).at(0.22, 0.16, 0).made_of("flame").on("Lantern"),
        drum(0.1, 0.03, BRASS, 6).at(0.22, 0.13, 0).made_of("metal").on("Lantern"),
        *(ball(0.028, BOOTS, 4).at(0, y, z).on("Chest") for y, z in ((0.72, -0.24), (0.58, -0.27))),
    ]
    for side, name in ((-1, "L"), (1, "R")):
        sleeve = lathe([(0, 0.5), (0.09, 0.49), (0.08, 0.7), (0.07, 0.82), (0, 0.86)], OILSKIN, 8)
        pieces += [
            ball(0.034, "#1c1a2a", 6).scaled((1, 1.5, 0.6)).at(side * 0.095, 1.1, -0.218).on("Head"),
            sleeve.at(side * 0.22, 0, 0).made_of("gloss").on(f"Arm_{name}"),
            ball(0.07, SKIN, 6).at(side * 0.22, 0.46, 0).on(f"Arm_{name}"),
            drum(0.085, 0.38, BOOTS).at(side * 0.12, 0.04, 0).on(f"Leg_{name}"),
            ball(0.1, BOOTS, 8).scaled((1, 0.75, 1.5)).at(side * 0.12, 0.07, -0.04).on(f"Leg_{name}"),
        ]
    return pieces


def idle(turn: float) -> Pose:
    return 0.012 * sin(2 * turn), {
        "Chest": (2 * sin(2 * turn), 0, 0),
        "Head": (3, 22 * sin(turn), 0),
        "Scarf": (-28 + 7 * sin(3 * turn), 25, 0),
        "Arm_L": (0, 0, -22 - 2 * sin(2 * turn)),
        "Arm_R": (70, -35, 0),
        "Lantern": (-70 + 6 * sin(2 * turn), 0, 0),
    }


def run(turn: float) -> Pose:
    return 0.07 * abs(sin(turn)), {
        "Hips": (-9, 7 * sin(turn), 0),
        "Chest": (-5, -14 * sin(turn), 0),
        "Head": (10, 7 * sin(turn), 0),
        "Scarf": (-72 + 12 * cos(2 * turn), 14 * cos(turn), 0),
        "Arm_L": (-60 * sin(turn), 0, -28),
        "Arm_R": (80 + 12 * sin(turn), -45, 0),
        "Lantern": (-85 + 18 * cos(2 * turn), 0, 0),
        "Leg_L": (58 * sin(turn), 0, 0),
        "Leg_R": (-58 * sin(turn), 0, 0),
    }


def jump(turn: float) -> Pose:
    falling = turn / tau
    return 0, {
        "Hips": (-12 + 14 * falling, 0, 0),
        "Head": (14 - 24 * falling, 0, 0),
        "Scarf": (-45 - 85 * falling, 20, 0),
        "Arm_L": (-20, 0, -65 - 50 * falling),
        "Arm_R": (105, -60, 0),
        "Lantern": (-115 + 15 * falling, 0, 0),
        "Leg_L": (65 - 35 * falling, 0, -6),
        "Leg_R": (-50 + 25 * falling, 0, 6),
    }


def cheer(turn: float) -> Pose:
    hop = sin(turn / 2)
    return 0.3 * hop, {
        "Head": (14 * hop, 0, 8 * sin(turn)),
        "Scarf": (-55 + 30 * sin(turn), 25, 0),
        "Arm_L": (0, 0, -95 - 40 * hop),
        "Arm_R": (0, 0, 95 + 30 * hop),
        "Lantern": (0, 0, -75 - 25 * hop),
        "Leg_L": (0, 0, -22 * hop),
        "Leg_R": (0, 0, 22 * hop),
    }


def clip(pose: Callable[[float], Pose], seconds: float, keys: int) -> list[Motion]:
    """Samples `pose` once round the circle."""
    rises, angles = zip(*(pose(tau * key / keys) for key in range(keys + 1)), strict=True)
    motions = [Motion("Hips", "translation", seconds, np.array([(0, 0.42 + rise, 0) for rise in rises]))]
    for bone in angles[0]:
        turns = [euler(pitch=pitch, yaw=yaw, roll=roll) for pitch, yaw, roll in (each[bone] for each in angles)]
        motions.append(Motion(bone, "rotation", seconds, np.array([(q.x, q.y, q.z, q.w) for q in turns])))
    return motions


def keeper() -> bytes:
    clips = {"Idle": (idle, 4, 24), "Run": (run, 0.5, 12), "Jump": (jump, 0.7, 4), "Cheer": (cheer, 0.6, 10)}
    return glb(body(), SKELETON, {name: clip(*made) for name, made in clips.items()})
