"""Draws a scatter: plants are generated in the chunks near a camera, and each batch of them is one instance."""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from pyglm import glm

from ancon import AnyArray, Floats
from ancon_scene import Look, Material, Mesh, MeshDraw, StandardMaterial, StorageBuffer, TextureMap, to_linear
from ancon_terrain._drawing.data_maps import DataMaps
from ancon_terrain._drawing.eyes import Eye, have_moved, seeing
from ancon_terrain._drawing.ground import box_matrices
from ancon_terrain._drawing.quadtree import Quadtree
from ancon_terrain._drawing.shaders import plant_shader
from ancon_terrain._grid import TILE, Grid
from ancon_terrain._placement import Placement
from ancon_terrain._sowing import FLOATS_PER_PLANT, PlantGenerator

if TYPE_CHECKING:
    from ancon_terrain._scatter import Scatter

_CHUNKS_IN_RANGE = 5  # Chunks across the scatter's `max_distance`.
_BATCHES = 4  # In a full chunk. The last of each is part empty, and its spare copies still cost the GPU their vertices.
_MAX_VERTICES = 2**16  # In a batch.
_RESELECT_DISTANCE = 0.25  # The share of a chunk that a camera moves before chunks are selected again.


class _Chunk(NamedTuple):
    plants: Floats
    batches: Floats
    """(n, 7): the two corners of the box around each batch's plant origins, and how many plants it has."""


class PlantRenderer:
    def __init__(self, scatter: "Scatter", grid: Grid, placement: Placement) -> None:
        self._scatter, self._grid, self._version = scatter, grid, grid.version
        self._made_for, self._cell = _inputs(scatter, grid, placement), placement.cell
        self._generator = PlantGenerator(scatter, grid, placement.cell)
        reach = min(scatter.max_distance / placement.scale, max(self._generator.size))
        self._plots = max(round(reach / _CHUNKS_IN_RANGE / self._generator.plot), 1)
        self._side = self._plots * self._generator.plot  # Of a chunk, in the terrain's metres.
        self._copies = max(min(self._plots**2 // _BATCHES, _MAX_VERTICES // len(scatter.mesh.positions)), 1)
        self._mesh = _repeated(scatter.mesh, self._copies)
        self._radius = float(np.linalg.norm(scatter.mesh.positions, axis=1).max()) * scatter.scale[1]
        self._buffer, self._maps = StorageBuffer(np.zeros(FLOATS_PER_PLANT, np.float32)), DataMaps()
        self._material = self._make_material()
        self._chunks: dict[int, _Chunk] = {}  # By row and column, as one number.
        self._eyes: list[Eye] | None = None
        self._options: tuple[object, ...] = ()
        self._draws: list[MeshDraw] = []

    @property
    def look(self) -> Look:
        return Look(self._mesh, self._material, False, False)

    def fits(self, scatter: "Scatter", grid: Grid, placement: Placement) -> bool:
        return _inputs(scatter, grid, placement) == self._made_for

    def draws(self, placement: Placement, layer: int, tree: Quadtree, eyes: list[Eye]) -> list[MeshDraw]:
        eyes = seeing(eyes, layer)
        scatter, grid, slack = self._scatter, self._grid, _RESELECT_DISTANCE * self._side * placement.scale
        options = placement, scatter.sway, scatter.wind, scatter.cast_shadows, layer, _version(scatter.material)
        changed, edited = options != self._options, grid.version != self._version
        if changed:
            if self._options and options[-1] != self._options[-1]:
                self._material = self._make_material()
            self._set_options(placement)
        self._maps.refresh()
        if changed or edited or have_moved(eyes, self._eyes, slack):
            lost = edited and self._forget_edited()
            wanted = self._wanted(eyes, placement, (scatter.max_distance + slack) / placement.scale, tree)
            missing = [key for key in wanted if key not in self._chunks]
            generated = self._chunks | self._generate(missing) if missing else self._chunks
            # Chunks that have fallen out of reach draw nothing, and can wait for the next upload.
            if lost or any(len(generated[key].plants) for key in missing) or len(generated) > 1.25 * len(wanted):
                generated, changed = {key: generated[key] for key in wanted}, True
                if plants := [chunk.plants for chunk in generated.values()]:
                    self._buffer.update(np.concatenate(plants))
            self._chunks, self._eyes, self._options = generated, eyes, options
            if changed:
                self._draws = self._batch(placement, layer)
        return self._draws

    def _wanted(self, eyes: list[Eye], placement: Placement, reach: float, tree: Quadtree) -> list[int]:
        side, (cell_x, cell_z), found = self._side, self._cell, []
        lows, highs = tree.level(tree.lows[1], 0), tree.level(tree.highs[1], 0)
        for eye in eyes:
            x, y, z = placement.to_grid * eye.position
            tiles = tuple(
                slice(max(int((at - reach / cell) // TILE), 0), max(int((at + reach / cell) // TILE) + 1, 0))
                for at, cell in ((z, cell_z), (x, cell_x))
            )
            above = max(y - highs[tiles].max(initial=-math.inf), lows[tiles].min(initial=math.inf) - y, 0)
            if above < reach:
                numbers, gaps = [], []
                for at, size in zip((x * cell_x, z * cell_z), self._generator.size, strict=True):
                    numbers.append(
                        np.arange(max(int((at - reach) // side), 0), math.ceil(min(at + reach, size) / side))
                    )
                    gaps.append(np.maximum(np.abs((numbers[-1] + 0.5) * side - at) - side / 2, 0) ** 2)
                near = gaps[0] + gaps[1][:, None] < reach**2 - above**2
                found += (numbers[0] | numbers[1][:, None] << 32)[near].tolist()
        return list(dict.fromkeys(found))

    def _generate(self, keys: list[int]) -> dict[int, _Chunk]:
        """Generate the plants of these chunks, all in one pass."""
        plots, copies, chunks = self._plots, self._copies, np.array(keys)[:, None]
        down, across = np.divmod(np.arange(plots * plots), plots)
        columns, rows = (chunks & 2**32 - 1) * plots + across, (chunks >> 32) * plots + down
        plants, kept = self._generator.plants(columns.ravel(), rows.ravel())
        firsts = kept.searchsorted(np.arange(len(keys) + 1) * plots * plots).tolist()
        starts = [np.arange(firsts[n], firsts[n + 1], copies) for n in range(len(keys))]
        batches = np.empty((sum(map(len, starts)), 7), np.float32)
        if len(batches):
            joined, feet = np.concatenate(starts), plants[:, :3]
            batches[:, :3], batches[:, 3:6] = np.minimum.reduceat(feet, joined), np.maximum.reduceat(feet, joined)
            batches[:, 6] = np.diff(joined, append=len(plants))
        generated, at = {}, 0
        for n, key in enumerate(keys):
            generated[key] = _Chunk(plants[firsts[n] : firsts[n + 1]], batches[at : at + len(starts[n])])
            at += len(starts[n])
        return generated

    def _forget_edited(self) -> bool:
        """Drop the chunks that lie on edited ground, and return whether there were any."""
        edited, self._version = self._grid.stamps > self._version, self._grid.version
        across, down = (self._side / cell / TILE for cell in self._cell)  # Tiles to a chunk.
        before = len(self._chunks)
        for key in list(self._chunks):
            row, column = divmod(key, 2**32)
            rows = slice(int(row * down), int((row + 1) * down) + 1)
            if edited[rows, int(column * across) : int((column + 1) * across) + 1].any():
                del self._chunks[key]
        return len(self._chunks) < before

    def _batch(self, placement: Placement, layer: int) -> list[MeshDraw]:
        scatter, parts = self._scatter, [chunk.batches for chunk in self._chunks.values() if len(chunk.batches)]
        if not parts:
            return []
        batches, margin = np.concatenate(parts), self._radius * (1 + scatter.sway)
        boxes = box_matrices(batches[:, :3] - margin, batches[:, 3:6] + margin)
        tints = np.ones((len(batches), 4), np.float32)
        tints[:, 0], tints[:, 1] = batches[:, 6].cumsum() - batches[:, 6], batches[:, 6]
        matrices = np.array(placement.metres_to_world, np.float32) @ boxes
        matrices.flags.writeable = tints.flags.writeable = False  # So that the renderer need not compare them.
        draw = MeshDraw(self._mesh, self._material, matrices, tints, layer, scatter.cast_shadows, True)
        return [draw.with_entity(scatter.entity)]

    def _set_options(self, placement: Placement) -> None:
        scatter = self._scatter
        speed = glm.length(scatter.wind)
        self._material["wind"] = (*(scatter.wind / (speed or 1)), speed, scatter.sway)
        self._material["world_from_terrain"] = np.array(placement.metres_to_world)

    def _make_material(self) -> Material:
        scatter, self._maps = self._scatter, DataMaps()
        source, (low, size) = scatter.material or StandardMaterial(roughness=0.9), _box(scatter.mesh)
        cut_out, defines = source.alpha_mode != "opaque", ["UNLIT"] * source.unlit
        values: dict[str, object] = {
            "Plants": self._buffer,
            "mesh_low": low,
            "mesh_size": size,
            "reach": scatter.max_distance,
            "variation": scatter.variation,
            "color": to_linear(source.color),
            "emissive": to_linear(source.emissive)[:3] * source.emissive_intensity * (source.emissive_map is None),
            "finish": (
                source.metallic * (source.metallic_roughness_map is None),
                source.roughness,
                source.alpha_cutoff,
            ),
        }
        if (color := source.color_map) is not None:
            defines.append("CUT_OUT" if cut_out else "COLOR_MAP")
            values["ancon_premultiplied_color_map" if cut_out else "color_map"] = color.texture
            values["color_mapping"] = _mapping(color)
        if (normal := source.normal_map) is not None:
            defines.append("NORMAL_MAP")
            values["normal_map"] = self._maps.of(normal.texture) if hasattr(normal.texture, "srgb") else normal.texture  # type: ignore[arg-type]
            values |= {"normal_mapping": _mapping(normal), "normal_scale": source.normal_scale}
        shader = plant_shader(tuple(defines), sways=scatter.sway > 0)
        mode = "mask" if cut_out else "opaque"
        return Material(shader, values, alpha_mode=mode, double_sided=source.double_sided, name="Scatter")  # type: ignore[arg-type]


def _version(asset: object) -> int:
    return getattr(asset, "version", 0)


def _inputs(scatter: "Scatter", grid: Grid, placement: Placement) -> tuple[object, ...]:
    """If any of these changes, everything is made again."""
    own = scatter._revision, scatter.mesh.version, _version(scatter.density_map), scatter.sway > 0
    return *own, grid, placement.cell, round(placement.scale, 3)


def _box(mesh: Mesh) -> tuple[AnyArray, AnyArray]:
    return np.array(mesh.bounds.min), np.array(mesh.bounds.size)


def _repeated(mesh: Mesh, copies: int) -> Mesh:
    """Numbered copies of a mesh, scaled into the unit cube. Two unused vertices make that cube its bounds."""
    (low, size), count = _box(mesh), len(mesh.positions)

    def tiled(values: AnyArray) -> AnyArray:
        return np.concatenate((np.tile(values, (copies, 1)), np.zeros((1, values.shape[1])), values[:1] * 0 + 1))

    numbers = np.append(np.arange(copies).repeat(count), (0, 0))
    return Mesh(
        tiled((mesh.positions - low) / np.where(size > 0, size, 1)),
        (np.asarray(mesh.indices) + (np.arange(copies) * count)[:, None, None]).ravel(),
        normals=tiled(mesh.normals),
        uvs=tiled(np.zeros((count, 2)) if mesh.uvs is None else mesh.uvs),
        uvs2=np.column_stack((numbers, numbers)),
        colors=tiled(np.ones((count, 4)) if mesh.colors is None else mesh.colors),
        name=mesh.name,
    )


def _mapping(each: TextureMap) -> list[tuple[float, float, float]]:
    cosine, sine = math.cos(math.radians(each.rotation)), math.sin(math.radians(each.rotation))
    (across, down), (right, lower) = each.scale, each.offset
    return [(cosine * across, sine * down, right), (-sine * across, cosine * down, lower), (0, 0, 1)]
