"""Draws every system from one buffer. Each is an instance, which the renderer culls and sorts like any object."""

from collections.abc import Mapping
from functools import cache
from itertools import count, pairwise
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary, WeakValueDictionary

import numpy as np

from ancon import AnyArray, App, Floats, Rows, StateError
from ancon_scene._assets.material import Material, StorageBuffer
from ancon_scene._assets.mesh import Mesh
from ancon_scene._assets.shader import Shader
from ancon_scene._assets.texture import Texture
from ancon_scene._drawing.quads import draw_key, numbered_quads, split_draw_key
from ancon_scene._drawing.records import MeshDraw
from ancon_scene._particles.cloud import DRAWN, LARGE, POSITION, SIZE, VELOCITY, ParticlePool
from ancon_scene._particles.table import SystemTable
from ancon_scene._tables.scene import Scene

if TYPE_CHECKING:
    from ancon_scene._particles.system import ParticleSystem

MAX_IN_APP = 2**24  # An instance's tint holds its particles' offset, and a float32 is exact no further.
_MIN_QUADS = 64
_STRETCH = 4  # In `SystemTable.options`.


@cache
def _shader(defines: tuple[str, ...]) -> Shader:
    """A "LARGE" system has its curves in uniforms, which spares software GL a quarter of its time."""
    fragment, vertex = ((Path(__file__).parent / f"particles.{stage}").read_text("ascii") for stage in ("frag", "vert"))
    header = "".join(f"#define {name}\n" for name in defines)
    return Shader(header + fragment, header + vertex, name="Particles")


def refuse_too_many(total: int) -> None:
    if total > MAX_IN_APP:
        raise StateError(
            f"An app can have {MAX_IN_APP:,} particles at once, not {total:,}. "
            "Lower the systems' max_particles, rates or lifetimes."
        )


class ParticleDrawing:
    """Systems share a material unless they differ in texture, blending or the features used, or are large."""

    def __init__(self, app: App, table: SystemTable) -> None:
        self.changed: set[int] = set()  # Rows whose appearance has changed.
        self.asked: list[int] = []  # Rows whose `render` was called.
        self._app, self._table = app, table
        self._particles, self._curves, self._spaces = (StorageBuffer(np.zeros(1, np.float32)) for _ in range(3))
        self._options, self._velocities = (StorageBuffer(np.zeros(4, np.float32)) for _ in range(2))
        self._any_options = self._any_stretch = False  # Whether a shader has read them; whether any particle does.
        self._materials: dict[int, Material] = {}  # By row.
        self._shared: WeakValueDictionary[tuple[Texture | None, bool, tuple[str, ...]], Material] = (
            WeakValueDictionary()
        )
        self._numbers: WeakKeyDictionary[Material, int] = WeakKeyDictionary()
        self._serials = count()
        self._rows = b""  # Those in the buffers.
        self._batches: list[tuple[Rows | slice, Mesh, int, int]] = []  # Instances, their mesh, a row and their layer.
        self._keys = b""

    def leave(self, row: int) -> None:
        self.changed.discard(row)
        self._materials.pop(row, None)

    def draws(self, shared: ParticlePool, separate: Mapping[int, ParticlePool]) -> list[MeshDraw]:
        table, asked, self.asked = self._table, self.asked, []
        clouds = [cloud for cloud in (shared, *separate.values()) if cloud.count]
        if not clouds:
            return []
        refuse_too_many(sum(cloud.count for cloud in clouds))
        if table.any_local or table.changed:
            table.refresh()
        rows = table.counts[: table.count].nonzero()[0]
        if separate:
            alone = [cloud.only for cloud in clouds if cloud.only is not None]
            rows = np.array([*rows[~np.isin(rows, alone)].tolist(), *alone]) if shared.count else np.array(alone)
        self._describe(rows)
        camera = self._app[Scene].main_camera if np.count_nonzero(table.blended.take(rows)) else None
        forward = None if camera is None else np.array(camera.transform.forward)
        orders = [self._order(cloud, forward) for cloud in clouds]
        parts = [
            cloud.fields[:DRAWN] if order is None else cloud.values.T[:DRAWN].take(order, 1)
            for cloud, order in zip(clouds, orders, strict=True)
        ]
        fields = parts[0] if len(parts) == 1 else np.concatenate(parts, 1)
        self._particles.update(fields)

        counts = table.counts.take(rows)
        starts = counts.cumsum() - counts
        tails = self._stretch(clouds, orders, rows, counts, starts) if self._any_stretch else None
        matrices, tints = self._bounds(rows, fields, starts, tails), np.empty((len(rows), 4), np.float32)
        tints[:, 0], tints[:, 1], tints[:, 2], tints[:, 3] = starts, counts, np.arange(len(rows)), fields.shape[1]
        shown = table.shown.take(rows)
        if asked:
            shown |= np.isin(rows, asked)
        return [
            MeshDraw(mesh, self._materials[row], matrices[instances], tints[instances], layer, False, True)
            for instances, mesh, row, layer in self._batch(rows, counts, shown)
        ]

    def _describe(self, rows: Rows) -> None:
        """Give the shader the curves and the space of each system that has particles."""
        table, others = self._table, rows.tobytes() != self._rows
        changed = self.changed.intersection(rows.tolist()) if self.changed else ()
        for row in changed:
            system = table.owners[row]
            assert system is not None
            table.read_curves(row, system)
            material = self._materials[row] = self._material(row, system)
            layer = self._app.world.layers.index(system.entity.layer)
            table.batches[row] = draw_key(self._numbers[material], layer)
            table.blended[row] = not system.additive
            self.changed.remove(row)
        if changed or others:
            self._curves.update(table.curves.take(rows, 0))
            self._rows, self._keys = rows.tobytes(), b"" if others else self._keys
            options = table.options.take(rows, 0)
            self._any_stretch = bool(np.count_nonzero(options[:, _STRETCH]))
            if self._any_options and not self._any_stretch:  # Else `_stretch` gives them.
                self._options.update(options)
        if changed or others or table.any_local:
            self._spaces.update(table.spaces.take(rows, 0))

    def _material(self, row: int, system: "ParticleSystem") -> Material:
        texture, additive, large = system.texture, system.additive, bool(self._table.counts[row] >= LARGE)
        uses = {"FLIPBOOK": system.flipbook, "STRETCHED": system.stretch, "SOFT": system.softness, "LIT": system.lit}
        defines = tuple(name for name, used in (*uses.items(), ("LARGE", large)) if used)
        material = None if large else self._shared.get((texture, additive, defines))
        if material is None:
            uniforms: dict[str, object] = {"Particles": self._particles, "Spaces": self._spaces}
            uniforms |= {"own_curves": self._table.curves[row].reshape(-1, 4)} if large else {"Curves": self._curves}
            if system.flipbook or system.stretch or system.softness:
                uniforms |= {"Options": self._options} | ({"Velocities": self._velocities} if system.stretch else {})
                self._any_options = True
            material = Material(
                _shader(defines),
                uniforms if texture is None else {**uniforms, "ancon_premultiplied_picture": texture},
                alpha_mode="additive" if additive else "blend",
                double_sided=True,
                name="Particles",
            )
            self._numbers[material] = next(self._serials)
            if not large:
                self._shared[texture, additive, defines] = material
        return material

    def _order(self, cloud: ParticlePool, forward: Floats | None) -> Rows | None:
        """The drawing order: by system, and within each from far to near if it needs sorting. None keeps the stored
        order.
        """
        table, positions = self._table, cloud.fields[POSITION]
        if cloud.only is not None:
            if forward is None or not table.blended[cloud.only]:
                return None
            order = _far_to_near(forward @ table.spaces[cloud.only, :, :3] @ positions)
        elif forward is None:
            order = cloud.systems[: cloud.count].astype(np.min_scalar_type(table.count)).argsort(kind="stable")
        elif table.any_local:
            ways = (-forward @ table.spaces[: table.count, :, :3]).T.take(cloud.systems[: cloud.count], 1)
            order = _by_system(cloud.systems[: cloud.count], table.count, np.einsum("in,in->n", ways, positions))
        else:
            order = _by_system(cloud.systems[: cloud.count], table.count, -forward @ positions)
        return order

    def _stretch(
        self, clouds: list[ParticlePool], orders: list[Rows | None], rows: Rows, counts: Rows, starts: Rows
    ) -> Floats:
        """Give the shader the velocities of the systems that stretch. Returns how far each system's tails reach."""
        table, parts = self._table, []
        stretching, options = table.options[: table.count, _STRETCH] > 0, table.options.take(rows, 0)
        for cloud, order in zip(clouds, orders, strict=True):
            if cloud.only is None:
                assert order is not None
                parts.append(cloud.values.T[VELOCITY].take(order[stretching.take(cloud.systems.take(order))], 1))
            elif stretching[cloud.only]:
                parts.append(cloud.fields[VELOCITY] if order is None else cloud.values.T[VELOCITY].take(order, 1))
        velocities, chosen = np.concatenate(parts, 1), stretching.take(rows).nonzero()[0]
        own = counts.take(chosen)
        firsts, tails = own.cumsum() - own, np.zeros((len(rows), 3), np.float32)
        options[chosen, 6], options[:, 7] = starts.take(chosen) - firsts, velocities.shape[1]
        self._velocities.update(velocities)
        self._options.update(options)
        tails[chosen] = np.maximum.reduceat(np.abs(velocities), firsts, 1).T
        tails *= options[:, _STRETCH, None]
        return tails

    def _bounds(self, rows: Rows, fields: Floats, starts: Rows, tails: Floats | None) -> Floats:
        """(n, 4, 4), from the unit cube to a box around each system's particles."""
        table = self._table
        low = np.minimum.reduceat(fields[POSITION], starts, 1)
        high = np.maximum.reduceat(fields[: POSITION.stop], starts, 1)
        centers, sides = (low + high[POSITION]).T / 2, (high[POSITION] - low).T
        if tails is not None:
            sides += 2 * tails
        if table.any_local:
            spaces = table.spaces.take(rows, 0)
            centers = np.einsum("nij,nj->ni", spaces[..., :3], centers) + spaces[..., 3]
            sides = np.einsum("nij,nj->ni", np.abs(spaces[..., :3]), sides)
        matrices = np.zeros((len(rows), 16), np.float32)
        matrices[:, 0:11:5] = sides + (1.5 * high[SIZE] * table.widest.take(rows))[:, None]  # A square may be turned.
        matrices[:, 3:12:4], matrices[:, 15] = centers, 1
        return matrices.reshape(-1, 4, 4)

    def _batch(self, rows: Rows, counts: Rows, shown: AnyArray) -> list[tuple[Rows | slice, Mesh, int, int]]:
        """Group the instances by material, layer and mesh. A system keeps its mesh until that is far too large."""
        table = self._table
        quads = table.quads.take(rows)
        unfit = (counts > quads) | (np.maximum(counts, _MIN_QUADS) * 4 < quads)
        if np.count_nonzero(unfit):
            quads[unfit] = 1 << np.frexp(np.maximum(counts[unfit], _MIN_QUADS) - 1)[1]
            table.quads[rows] = quads
        keys = np.where(shown, table.batches.take(rows) + quads, -1)
        if keys.tobytes() != self._keys:
            order = keys.argsort(kind="stable")
            edges = (keys.take(order[1:]) != keys.take(order[:-1])).nonzero()[0] + 1
            self._keys, self._batches = keys.tobytes(), []
            for start, end in pairwise([0, *edges.tolist(), len(rows)]):
                first = order[start]
                if (key := int(keys[first])) >= 0:
                    instances = order[start:end] if len(edges) else slice(None)
                    layer, count = split_draw_key(key)
                    self._batches.append((instances, numbered_quads(count), int(rows[first]), layer))
        return self._batches


def _far_to_near(depths: Floats) -> Rows:
    far = depths.max()
    ranks: Floats = (far - depths) * np.float32(65535 / max(far - depths.min(), 1e-20))
    return ranks.astype(np.uint16).argsort(kind="stable")  # NumPy radix-sorts 16 bits.


def _by_system(systems: Rows, system_count: int, nearness: Floats) -> Rows:
    """The order by system, and then by nearness. Sorting keys that hold the index is three times as
    fast as `argsort`.
    """
    index_bits = len(systems).bit_length()
    depth_bits = min(62 - index_bits - system_count.bit_length(), 32)
    ranks = nearness.view(np.int32)
    ranks ^= (ranks >> 31) & 0x7FFFFFFF  # Now these integers are in the order of the floats.
    keys: Rows = systems << depth_bits
    keys += ranks >> (32 - depth_bits)
    keys <<= index_bits
    keys += np.arange(len(keys))
    keys.sort()
    keys &= (1 << index_bits) - 1
    return keys
