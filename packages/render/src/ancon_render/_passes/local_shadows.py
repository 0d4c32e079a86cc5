"""The shadow maps of point and spot lights, which every camera that sees the same layers shares."""

import numpy as np

from ancon import AnyArray, Rows
from ancon_render._back.draw_list import Draws, Variant
from ancon_render._back.gpu import Gpu, Shared, ViewValues
from ancon_render._back.materials import MaterialBinding
from ancon_render._back.pool import IDLE_TICKS
from ancon_render._descriptors import VIEW_BYTES
from ancon_render._front.casters import FACES, Casters
from ancon_render._front.lights import LocalLights
from ancon_render._passes.shadows import appearance, depth_layers, shaping_materials

_PLAIN = Variant()
_Light = tuple[int, int]  # A light's id, and how many faces it has.


class LocalShadows:
    """A layer of one texture for each face. A light keeps its layers for as long as some camera wants it."""

    def __init__(self, gpu: Gpu, layers: int, side: int) -> None:
        self._gpu, self._side = gpu, side
        self._casters = Casters(side, layers)
        self._draws = Draws(gpu, gpu.planner.plan(shadows=True))
        self._clips, self._views = gpu.device.buffer("table"), gpu.device.buffer("block")
        self._shared = gpu.shared | {"AnconView": self._views}
        self._places: dict[_Light, tuple[int, int]] = {}  # Its row of `_casters`, and its first layer.
        self._wanted: dict[object, tuple[set[_Light], int]] = {}  # By camera: its lights, and when it last asked.
        self._shaped: dict[tuple[int, int], tuple[list[MaterialBinding], object]] = {}  # By row and face: `appearance`.
        self._grow(1)

    def update(self, camera: object, lights: LocalLights, chosen: Rows, view_values: ViewValues) -> AnyArray:
        """Draw the maps of the `chosen` lights. Returns, for each of them, the code that `lamps.glsl` takes."""
        gpu, casters = self._gpu, self._casters
        lenses = lights.lenses.take(chosen, 0)
        faces = [1 if spread else FACES for spread in lenses[:, 7].tolist()]
        ids = [id(lights.components[number]) for number in lights.numbers.take(chosen).tolist()]
        wanted = list(zip(ids, faces, strict=True))
        rearranged = self._allocate(camera, wanted)
        rows, firsts = np.array([self._places[light] for light in wanted], np.intp).reshape(-1, 2).T.copy()
        if casters.update(gpu.finest_objects, self._draws.plan.batcher, rows, lenses) or rearranged:
            self._write_clips()
        for (row, face), (materials, shown) in self._shaped.items():
            if appearance(gpu, materials, view_values) != shown:
                casters.outdated[row] |= 1 << face
        if len(outdated := casters.outdated.take(rows).nonzero()[0]):
            self._draw(rows.take(outdated), firsts.take(outdated), view_values)
        return np.where(lenses[:, 7], firsts + 1, -1 - firsts)

    @property
    def shared(self) -> Shared:
        """What shaders read of it."""
        return {"ancon_lamp_shadows": self._image, "ancon_lamp_shadow_rows": self._clips}

    def _draw(self, rows: Rows, firsts: Rows, view_values: ViewValues) -> None:
        """All outdated faces share one sort and one upload."""
        gpu, casters, draws = self._gpu, self._casters, self._draws
        views, slots = casters.to_draw(rows)
        batches = draws.plan.batcher.batch_views(gpu.finest_objects, slots, views)
        draws.write_commands(batches)
        draws.write_objects(gpu.finest_objects, batches.slots)
        blocks = np.frombuffer(gpu.view.packed(view_values), np.float32)[None].repeat(len(rows) * FACES, 0)
        blocks[:, :16] = casters.clips.take(rows, 0).transpose(0, 1, 3, 2).reshape(-1, 16)  # `clip_from_world`.
        self._views.write(blocks)
        for light, (row, first) in enumerate(zip(rows.tolist(), firsts.tolist(), strict=True)):
            outdated = int(casters.outdated[row])
            for face in range(outdated.bit_length()):
                if outdated >> face & 1:
                    self._draw_face((row, face), first + face, light * FACES + face, view_values)
            casters.outdated[row] = 0

    def _draw_face(self, face: tuple[int, int], layer: int, view: int, view_values: ViewValues) -> None:
        gpu, runs = self._gpu, self._draws.runs.get(view, ())
        gpu.shadow_maps += 1
        lists = [self._draws.commands(view, _PLAIN)[0]] if runs else []
        gpu.device.render(self._targets[layer], lists, self._shared, clear_depth=True, view_offset=view * VIEW_BYTES)
        if materials := shaping_materials(self._draws.plan, runs):
            self._shaped[face] = materials, appearance(gpu, materials, view_values)
        else:
            self._shaped.pop(face, None)

    def _allocate(self, camera: object, wanted: list[_Light]) -> bool:
        """Allocate a row and layers to each light, from those that no camera wants. Returns whether any was new."""
        now = self._gpu.pool.now
        self._wanted[camera] = set(wanted), now
        new = [light for light in wanted if light not in self._places]
        if not new:
            return False
        self._wanted = {key: asked for key, asked in self._wanted.items() if now - asked[1] <= IDLE_TICKS}
        for light in self._places.keys() - set().union(*(lights for lights, _ in self._wanted.values())):
            row, _ = self._places.pop(light)
            self._casters.remove_row(row)
            for face in range(light[1]):
                self._shaped.pop((row, face), None)
        places = dict(self._places)  # They are recorded only once the GPU has allocated the memory.
        for light in new:
            places[light] = -1, _first_gap(places, light[1])
        needed = max(first + faces for (_, faces), (_, first) in places.items())
        if needed > len(self._targets):
            self._grow(max(needed, len(self._targets) * 3 // 2))
        self._places |= {light: (self._casters.add_row(), places[light][1]) for light in new}
        return True

    def _grow(self, layers: int) -> None:
        self._image = depth_layers(self._gpu, "depth32f", self._side, layers)
        self._targets = [self._gpu.device.target(None, self._image, layer=layer) for layer in range(layers)]
        self._casters.outdated[:] = self._casters.faces
        self._write_clips()

    def _write_clips(self) -> None:
        clips = np.zeros((len(self._targets), 4, 4), np.float32)
        for (_, faces), (row, first) in self._places.items():
            clips[first : first + faces] = self._casters.clips[row, :faces]
        self._clips.write(clips)


def _first_gap(places: dict[_Light, tuple[int, int]], faces: int) -> int:
    first = 0
    for start, taken in sorted((start, taken) for (_, taken), (_, start) in places.items()):
        if start - first >= faces:
            break
        first = start + taken
    return first
