"""The models of `horde`: public ones where they are to be had, and else stand-ins."""

import os
from functools import cache
from pathlib import Path

import protocol

PUBLIC = protocol.DATA / "art"
STAND_INS = Path(__file__).resolve().parents[1] / "build" / "stand-ins"
KNIGHT = "kaykit-adventurers/Knight.glb"
PIECES = {name: f"kaykit-dungeon/{name}.gltf.glb" for name in ("floor_tile_large", "pillar", "torch_mounted", "wall")}
SPARE = ("1H_Sword_Offhand", "2H_Sword", "Badge_Shield", "Rectangle_Shield", "Spike_Shield")  # The knight's, to hide.


@cache
def folder():
    """Where `KNIGHT` and `PIECES` start from. run.py chooses once, and tells each engine through BENCHMARK_ART."""
    if chosen := os.environ.get("BENCHMARK_ART"):
        return Path(chosen)
    return PUBLIC if all((PUBLIC / file).is_file() for file in (KNIGHT, *PIECES.values())) else make_stand_ins()


def make_stand_ins():
    import stand_ins  # It needs NumPy and Pillow, which the peers lack.

    models = {KNIGHT: stand_ins.knight(), **{file: stand_ins.piece(name) for name, file in PIECES.items()}}
    for file, model in models.items():
        (STAND_INS / file).parent.mkdir(parents=True, exist_ok=True)
        (STAND_INS / file).write_bytes(model)
    return STAND_INS


def description():
    if folder() == STAND_INS:
        return "generated stand-ins, with as many joints, meshes and clips as the public models"
    return f"KayKit's knight and dungeon by Kay Lousberg, from {folder()}"
