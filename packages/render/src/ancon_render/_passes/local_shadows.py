"""The shadow maps of point and spot lights, which every camera that sees the same layers shares."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ancon import AnyArray, Floats, Rows
from ancon_render._back.draw_list import Draws, Variant
from ancon_render._back.gpu import Gpu, Shared, ViewValues
from ancon_render._back.materials import MaterialBinding
from ancon_render._back.pool import IDLE_TICKS
from ancon_render._contract import DepthPass
from ancon_render._descriptors import VIEW_BYTES
from ancon_render._front.casters import FACES, Casters
from ancon_render._front.grouping import Run
from ancon_render._front.lights import LocalLights
from ancon_render._passes.shadows import appearance, depth_layers, shaping_materials

_PLAIN = Variant()
_FACES_IN = [[face for face in range(FACES) if bits >> face & 1] for bits in range(2**FACES)]
_Light = tuple[int, int]  # A light's id, and how many faces it has.


@dataclass(slots=True)
class _Asked:
    """What a camera last asked for, and what it was given."""

    lights: LocalLights
    chosen: bytes
    wanted: list[_Light]
    rows: Rows
    firsts: Rows
    codes: AnyArray
    when: int = 0


class LocalShadows:
    """A layer of one texture for each face. A light keeps its layers for as long as some camera wants it."""

    def __init__(self, gpu: Gpu, layers: int, side: int) -> None:
        self._gpu, self._side = gpu, side
        self._casters = Casters(side, layers)
        self._draws = Draws(gpu, gpu.planner.plan(shadows=True))
        self._clips, self._views = gpu.device.buffer("table"), gpu.device.buffer("block")
        self._shared = gpu.shared | {"AnconView": self._views}
        self._places: dict[_Light, tuple[int, int]] = {}  # Its row of `_casters`, and its first layer.
        self._asked: dict[object, _Asked] = {}  # By camera.
        self._shaped: dict[tuple[int, int], tuple[list[MaterialBinding], object]] = {}  # By row and face: `appearance`.
        self._grow(1)

    def update(self, camera: object, lights: LocalLights, chosen: Rows, view_values: ViewValues) -> AnyArray:
        """Draw the maps of the `chosen` lights. Returns, for each of them, the code that `lamps.glsl` takes."""
        gpu, casters, asked = self._gpu, self._casters, self._asked.get(camera)
        rearranged, lenses = False, None
        if asked is None or asked.lights is not lights or asked.chosen != chosen.tobytes():
            lenses = lights.lenses.take(chosen, 0)
            asked, rearranged = self._ask(camera, lights, chosen, lenses)
        rows, firsts, asked.when = asked.rows, asked.firsts, gpu.pool.now
        if casters.update(gpu.finest_objects, self._draws.plan.batcher, rows, lenses) or rearranged:
            self._write_clips()
        for (row, face), (materials, shown) in self._shaped.items():
            if appearance(gpu, materials, view_values) != shown:
                casters.outdated[row] |= 1 << face
        if np.count_nonzero(casters.outdated.take(rows)):
            if len(self._asked) > 1:
                rows, firsts = self._with_next_cameras(asked)
            outdated = casters.outdated.take(rows).nonzero()[0]
            self._draw(rows.take(outdated), firsts.take(outdated), view_values)
        return asked.codes

    def _with_next_cameras(self, asked: _Asked) -> tuple[Rows, Rows]:
        """Its rows and first layers, with those of the cameras that are likely to follow, since one pass is cheaper."""
        wanted = set(asked.wanted)
        for other in self._asked.values():
            if other.lights is asked.lights and other.when == asked.when - 1:
                wanted.update(other.wanted)
        rows, firsts = zip(*sorted(map(self._places.__getitem__, wanted)), strict=True)
        return np.array(rows), np.array(firsts)

    def _ask(self, camera: object, lights: LocalLights, chosen: Rows, lenses: Floats) -> tuple[_Asked, bool]:
        """Also returns whether any light was new."""
        faces = [1 if spread else FACES for spread in lenses[:, 7].tolist()]
        ids = [id(lights.components[number]) for number in lights.numbers.take(chosen).tolist()]
        wanted = list(zip(ids, faces, strict=True))
        self._asked.pop(camera, None)
        rearranged = self._allocate(wanted)
        rows, firsts = np.array([self._places[light] for light in wanted], np.intp).reshape(-1, 2).T.copy()
        codes = np.where(lenses[:, 7], firsts + 1, -1 - firsts)
        self._asked[camera] = _Asked(lights, chosen.tobytes(), wanted, rows, firsts, codes)
        return self._asked[camera], rearranged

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
        passes: list[DepthPass] = []
        columns = rows.tolist(), firsts.tolist(), casters.outdated.take(rows).tolist()
        for light, (row, first, outdated) in enumerate(zip(*columns, strict=True)):
            for face in _FACES_IN[outdated]:
                view = light * FACES + face
                commands = draws.commands(view, _PLAIN)[0] if view in draws.runs else None
                passes.append((self._targets[first + face], commands, view * VIEW_BYTES))
                if draws.plan.any_binding:
                    self._note_shaping((row, face), draws.runs.get(view, ()), view_values)
        gpu.device.render_depths(passes, self._shared)
        gpu.shadow_maps += len(passes)
        casters.outdated[rows] = 0

    def _note_shaping(self, face: tuple[int, int], runs: Sequence[Run], view_values: ViewValues) -> None:
        if materials := shaping_materials(self._draws.plan, runs):
            self._shaped[face] = materials, appearance(self._gpu, materials, view_values)
        else:
            self._shaped.pop(face, None)

    def _allocate(self, wanted: list[_Light]) -> bool:
        """Allocate a row and layers to each light, from those that no camera wants. Returns whether any was new."""
        now = self._gpu.pool.now
        new = [light for light in wanted if light not in self._places]
        if not new:
            return False
        self._asked = {key: asked for key, asked in self._asked.items() if now - asked.when <= IDLE_TICKS}
        for light in self._places.keys() - set(wanted).union(*(asked.wanted for asked in self._asked.values())):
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
