"""Plain glTF models that cost an engine what `horde`'s public ones do.

They have as many nodes, joints, meshes, clips and moving channels, and nearly as many vertices and triangles.
"""

import io
import json
import math
import struct

import numpy as np
from PIL import Image

# The vertices, triangles, least corner and greatest corner of each.
PIECES = {
    "floor_tile_large": (311, 188, (-2, -0.1, -2), (2, 0.05, 2)),
    "pillar": (241, 136, (-0.75, 0, -0.75), (0.75, 4, 0.75)),
    "torch_mounted": (452, 278, (-0.2, -0.4, 0), (0.2, 0.7, 0.6)),
    "wall": (1037, 494, (-2, 0, -0.5), (2, 4, 0.5)),
}
SWORD, SHIELD = ((-0.06, -0.3, -0.04), (0.06, 1.4, 0.04)), ((-0.4, -0.5, 0.05), (0.4, 0.5, 0.2))
CARRIED = {  # Rigid meshes, each under a joint.
    "1H_Sword": ("grip.r", 359, 300, *SWORD),
    "2H_Sword": ("grip.r", 545, 412, *SWORD),
    "1H_Sword_Offhand": ("grip.l", 359, 300, *SWORD),
    "Badge_Shield": ("grip.l", 285, 262, *SHIELD),
    "Rectangle_Shield": ("grip.l", 286, 262, *SHIELD),
    "Round_Shield": ("grip.l", 322, 284, *SHIELD),
    "Spike_Shield": ("grip.l", 592, 420, *SHIELD),
    "helmet": ("head", 504, 480, (-0.55, 0.5, -0.55), (0.55, 1.2, 0.55)),
    "cape": ("chest", 56, 84, (-0.45, -0.85, -0.45), (0.45, 0.25, -0.35)),
}
SKINNED = {  # Each bends between two joints, from its bottom to its top.
    "body": (("hips", "chest"), 1141, 1052, (-0.35, 0.4, -0.3), (0.35, 1.25, 0.3)),
    "face": (("chest", "head"), 727, 956, (-0.45, 1.25, -0.45), (0.45, 2.2, 0.45)),
    "arm.l": (("elbow.l", "shoulder.l"), 486, 594, (0.38, 0.5, -0.12), (0.62, 1.2, 0.12)),
    "arm.r": (("elbow.r", "shoulder.r"), 486, 594, (-0.62, 0.5, -0.12), (-0.38, 1.2, 0.12)),
    "leg.l": (("knee.l", "thigh.l"), 438, 476, (0.05, 0, -0.13), (0.3, 0.55, 0.2)),
    "leg.r": (("knee.r", "thigh.r"), 438, 476, (-0.3, 0, -0.13), (-0.05, 0.55, 0.2)),
}
# Seconds, keys, and how many joints turn and shift. Every other channel holds still between two keys.
CLIPS = {"Walking_A": (32 / 30, 33, 20, 9), "Running_A": (0.8, 25, 22, 12), "Idle": (32 / 30, 33, 20, 9)}
CLIPS |= {f"Clip_{number}": (32 / 30, 33, 22, 10) for number in range(73)}


def skeleton():
    """41 joints, the limbs' first: for each, its parent and its offset. The `pole` and `roll` joints bend nothing."""
    joints = {"root": (None, (0, 0, 0)), "hips": ("root", (0, 0.4, 0)), "spine": ("hips", (0, 0.2, 0))}
    joints |= {"chest": ("spine", (0, 0.4, 0)), "head": ("chest", (0, 0.25, 0))}
    chains = [
        ("hips", (0.17, 0.1, 0), ("thigh", "knee", "ankle", "toe")),
        ("chest", (0.5, 0.15, 0), ("shoulder", "elbow", "wrist", "palm", "grip")),
        ("root", (0.17, 0.8, 0.2), ("roll0", "roll1", "roll2", "roll3")),
        *(("root", (0.5, 1, 0), (f"pole{number}",)) for number in range(3)),
        ("roll1", (0, 0, 0.1), ("roll4",)),
        ("roll2", (0, 0, 0.1), ("roll5",)),
    ]
    for top, (x, y, z), names in chains:
        for side, sign in ((".l", 1), (".r", -1)):
            parent, offset = top if top in joints else top + side, (x * sign, y, z)
            for name in names:
                joints[name + side] = parent, offset
                parent, offset = name + side, (0, -0.16, 0)
    return joints


def block(vertices, triangles, low, high):
    """A sphere's grid, pushed out to a box. Some triangles have corners of their own, to make up `vertices`."""
    rings = round(math.sqrt(triangles / 2) / 4) * 4  # With 8 segments or a multiple, the grid meets the box's edges.
    segments = max(round(triangles / 2 / rings / 8), 1) * 8
    down, around = np.mgrid[: rings + 1, : segments + 1].reshape(2, -1) / [[rings], [segments]]
    level = np.column_stack((np.sin(around * math.tau), np.cos(around * math.tau)))
    level *= (np.minimum(2 - abs(down * 4 - 2), 1) / abs(level).max(1))[:, None]
    unit = np.column_stack((level[:, 0], np.clip(2 - down * 4, -1, 1), level[:, 1]))
    corners = (np.arange(rings)[:, None] * (segments + 1) + np.arange(segments)).reshape(-1, 1)
    faces = (corners + np.array((0, segments + 1, segments + 2, 0, segments + 2, 1))).reshape(-1, 3)
    faces = np.resize(faces, (max(triangles, len(faces)), 3))
    apart = max(vertices - len(unit), 0) // 3
    sources = np.concatenate((np.arange(len(unit)), faces[:apart].ravel()))
    faces[:apart] = np.arange(len(unit), len(sources)).reshape(-1, 3)
    unit, sides = unit[sources], np.subtract(high, low)
    normals = unit**9 / sides
    attributes = {
        "POSITION": low + (unit + 1) / 2 * sides,
        "NORMAL": normals / np.linalg.norm(normals, axis=1, keepdims=True),
        "TEXCOORD_0": np.column_stack((around, down))[sources],
    }
    return attributes, faces


class Glb:
    """A binary glTF file with one textured material. Godot takes materials of the same name to be one."""

    def __init__(self, material, color, *, double_sided):
        self.binary = bytearray()
        self.json = {"asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": [0]}]}
        squares = (np.indices((1024, 1024)) // 128).sum(0) % 2
        pixels, picture = (
            np.where(squares[..., None], (*color, 255), (*(part * 0.8 for part in color), 255)),
            io.BytesIO(),
        )
        Image.fromarray(pixels.astype(np.uint8)).save(picture, "png")
        image = self.add("images", {"bufferView": self.view(picture.getvalue()), "mimeType": "image/png"})
        texture = {"index": self.add("textures", {"source": image})}
        surface = {"baseColorTexture": texture, "metallicFactor": 0, "roughnessFactor": 0.5}
        self.add("materials", {"name": material, "pbrMetallicRoughness": surface, "doubleSided": double_sided})

    def add(self, kind, item):
        self.json.setdefault(kind, []).append(item)
        return len(self.json[kind]) - 1

    def view(self, data):
        view = self.add("bufferViews", {"buffer": 0, "byteOffset": len(self.binary), "byteLength": len(data)})
        self.binary += data + bytes(-len(data) % 4)
        return view

    def accessor(self, values, *, whole=False):
        array = np.array(values, "<u2" if whole else "<f4").reshape(len(values), -1)
        accessor = {"bufferView": self.view(array.tobytes()), "componentType": 5123 if whole else 5126}
        accessor |= {"count": len(array), "min": array.min(0).tolist(), "max": array.max(0).tolist()}
        kind = {1: "SCALAR", 16: "MAT4"}.get(array.shape[1], f"VEC{array.shape[1]}")
        return self.add("accessors", {**accessor, "type": kind})

    def node(self, name, parent=None, **fields):
        number = self.add("nodes", {"name": name, **fields})
        if parent is not None:
            self.json["nodes"][parent].setdefault("children", []).append(number)
        return number

    def mesh(self, name, attributes, faces):
        numbers = {key: self.accessor(values, whole=key == "JOINTS_0") for key, values in attributes.items()}
        primitive = {"attributes": numbers, "indices": self.accessor(faces.ravel(), whole=True), "material": 0}
        return self.add("meshes", {"name": name, "primitives": [primitive]})

    def to_bytes(self):
        text = json.dumps({**self.json, "buffers": [{"byteLength": len(self.binary)}]}).encode()
        text += b" " * (-len(text) % 4)
        chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(self.binary), b"BIN")
        return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks) + len(self.binary)) + chunks + self.binary


def piece(name):
    glb = Glb("stone", (150, 150, 160), double_sided=False)
    glb.node(name, mesh=glb.mesh(name, *block(*PIECES[name])))
    return glb.to_bytes()


def knight():
    glb, joints = Glb("armor", (110, 150, 230), double_sided=True), skeleton()
    nodes, rests = {None: glb.node("Rig")}, {None: np.zeros(3)}
    for name, (parent, offset) in joints.items():
        nodes[name], rests[name] = glb.node(name, nodes[parent], translation=offset), rests[parent] + offset
    inverses = glb.accessor([np.vstack((np.eye(3, 4), (*-rests[name], 1))) for name in joints])
    skin = glb.add("skins", {"joints": [nodes[name] for name in joints], "inverseBindMatrices": inverses})
    for name, (joint, *shape) in CARRIED.items():
        glb.node(name, nodes[joint], mesh=glb.mesh(name, *block(*shape)))
    for name, (ends, *shape) in SKINNED.items():
        attributes, faces = block(*shape)
        down = attributes["TEXCOORD_0"][:, 1]
        attributes["JOINTS_0"] = np.tile((*map(list(joints).index, ends), 0, 0), (len(down), 1))
        attributes["WEIGHTS_0"] = np.column_stack((down, 1 - down, 0 * down, 0 * down))
        glb.node(name, nodes[None], mesh=glb.mesh(name, attributes, faces), skin=skin)
    for name, clip in CLIPS.items():
        glb.add("animations", {"name": name, **animation(glb, joints, nodes, *clip)})
    return glb.to_bytes()


def animation(glb, joints, nodes, seconds, keys, turning, shifting):
    """Limbs swing about X, the left against the right."""
    wave, times = np.sin(np.linspace(0, math.tau, keys)), np.linspace(0, seconds, keys)
    inputs, samplers, channels = {keys: glb.accessor(times), 2: glb.accessor([0, seconds])}, [], []
    for number, (name, (_, offset)) in enumerate(joints.items()):
        half = wave * {".l": 0.15, ".r": -0.15}.get(name[-2:], 0.02)
        turns = np.column_stack((np.sin(half), 0 * half, 0 * half, np.cos(half)))
        paths = {
            "translation": offset + np.outer(wave, (0, 0.02, 0)) if 0 < number <= shifting else [offset] * 2,
            "rotation": turns if 0 < number <= turning else [(0, 0, 0, 1)] * 2,
            "scale": [(1, 1, 1)] * 2,
        }
        for path, values in paths.items():
            channels.append({"sampler": len(samplers), "target": {"node": nodes[name], "path": path}})
            samplers.append({"input": inputs[len(values)], "output": glb.accessor(values), "interpolation": "LINEAR"})
    return {"samplers": samplers, "channels": channels}
