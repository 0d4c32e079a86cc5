"""Turns what ImGui drew into overlays."""

import ctypes
from itertools import count

import numpy as np
from slimgui import imgui

from ancon import ArgumentError
from ancon_scene import Draw, Mesh, RenderTexture, StandardMaterial, Texture

ORDER = 1_000_000  # Over any canvas.
_VERTEX = np.dtype([("position", "f4", 2), ("uv", "f4", 2), ("color", "u1", 4)])
_INDEX = np.dtype(f"u{imgui.INDEX_SIZE}")
_KEPT_FRAMES = 120  # How long a game's texture is held after it was last shown.


class ImguiBackend:
    def __init__(self, draw: Draw) -> None:
        self._draw = draw
        self._mesh = Mesh([], name="ImGui")
        self._built_from: list[bytes] = []
        self._numbers = count(1)
        self._materials: dict[int, StandardMaterial] = {}
        self._shown: dict[Texture | RenderTexture, tuple[int, int]] = {}  # Each one's number, and its last frame.

    @property
    def holds_textures(self) -> bool:
        """Whether it has any of the game's, which `submit` releases once they are unused."""
        return bool(self._shown)

    def texture_id(self, texture: Texture | RenderTexture) -> int:
        number = self._shown[texture][0] if texture in self._shown else self._admit(texture)
        self._shown[texture] = number, imgui.get_frame_count()
        return number

    def submit(self, data: imgui.DrawData) -> bool:
        """Returns whether there was anything to draw."""
        for texture, (number, frame) in list(self._shown.items()):
            if imgui.get_frame_count() - frame > _KEPT_FRAMES:
                del self._shown[texture], self._materials[number]
        lists = [each for each in data.commands_lists if each.idx_buffer_size]
        if not lists:
            return False
        for atlas in data.textures or ():
            self._update_texture(atlas)
        sources: list[bytes] = []
        runs: list[tuple[int, int, int]] = []  # The first index, the index count, and the base vertex.
        looks: list[tuple[int, tuple[float, float, float, float]]] = []
        vertices = indices = 0
        for each in lists:
            sources.append(ctypes.string_at(each.vtx_buffer_data, each.vtx_buffer_size * _VERTEX.itemsize))
            sources.append(ctypes.string_at(each.idx_buffer_data, each.idx_buffer_size * _INDEX.itemsize))
            for command in each.commands:
                if command.run_callback(each) == imgui.DrawListCallbackResult.DRAW and command.elem_count:
                    runs.append((indices + command.idx_offset, command.elem_count, vertices + command.vtx_offset))
                    looks.append((command.tex_ref.get_tex_id(), command.clip_rect))
            vertices, indices = vertices + each.vtx_buffer_size, indices + each.idx_buffer_size
        if sources != self._built_from:
            self._build(sources, runs)
        for (first, length, _), (number, (left, top, right, bottom)) in zip(runs, looks, strict=True):
            if number not in self._materials:
                raise ArgumentError(f"ImGui was given the texture {number}. Get each frame's from gui.texture_id().")
            clip, span = (left, top, right - left, bottom - top), (first // 3, length // 3)
            self._draw.overlay(self._mesh, self._materials[number], clip=clip, span=span, order=ORDER)
        return True

    def _build(self, sources: list[bytes], runs: list[tuple[int, int, int]]) -> None:
        vertices = np.frombuffer(b"".join(sources[0::2]), _VERTEX)
        indices = np.frombuffer(b"".join(sources[1::2]), _INDEX).astype(np.uint32)
        for first, length, base in runs:
            indices[first : first + length] += base
        flat = np.zeros((len(vertices), 3), np.float32)
        positions = flat.copy()
        positions[:, :2] = np.nan_to_num(vertices["position"])  # A plot of NaN makes such vertices.
        colors = vertices["color"] * np.float32(1 / 255)
        self._mesh.update(positions=positions, indices=indices, normals=flat, uvs=vertices["uv"], colors=colors)
        self._built_from = sources

    def _update_texture(self, atlas: imgui.TextureData) -> None:
        """Carry out ImGui's request to create, update or destroy a font texture."""
        if atlas.status in (imgui.TextureStatus.WANT_CREATE, imgui.TextureStatus.WANT_UPDATES):
            pixels = np.asarray(atlas.get_pixels()).reshape(atlas.height, atlas.width, 4)
            self._materials.pop(atlas.get_tex_id(), None)
            atlas.set_tex_id(self._admit(Texture(pixels, wrap="clamp", mipmaps=False, name="ImGui fonts")))
            atlas.set_status(imgui.TextureStatus.OK)
        elif atlas.status == imgui.TextureStatus.WANT_DESTROY and atlas.unused_frames > 0:
            self._materials.pop(atlas.get_tex_id(), None)
            atlas.set_tex_id(0)
            atlas.set_status(imgui.TextureStatus.DESTROYED)

    def _admit(self, texture: Texture | RenderTexture) -> int:
        number = next(self._numbers)
        self._materials[number] = StandardMaterial(unlit=True, alpha_mode="blend", color_map=texture, name="ImGui")
        return number
