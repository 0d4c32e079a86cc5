"""Which objects cast into which shadow maps of point and spot lights, for all such lights in one pass."""

import numpy as np

from ancon import AnyArray, ColumnStore, Floats, Rows, column, kernel
from ancon_render._front.batching import Batcher
from ancon_render._front.culling import CHUNK
from ancon_render._front.frustum import CUBE_FACES, box_planes
from ancon_scene import Renderables

FACES = len(CUBE_FACES)
_MARGIN = 6  # Texels around a map, for the filter and the bias offset.
_FORWARDS, _UPS = np.array(CUBE_FACES, float).transpose(1, 0, 2)
_CUBE_AXES = np.stack((np.cross(_FORWARDS, _UPS), _UPS, _FORWARDS), axis=1)  # (faces, right up and forward, 3)
_FACE_BITS = np.array((1, 4, 32, 2, 8, 16), np.uint8)[:, None, None]  # Of the faces along +X, +Y, +Z, -X, -Y and -Z.
_ALL_FACES = 2**FACES - 1
_OTHER_AXES, _NO_GAP = np.array((1, 2, 0, 1)), np.float32(0)
_FEW = 512  # Objects.


class Casters(ColumnStore[None]):
    """A row for each light. A point light has six faces, and a spot only the first. Sets of faces are bits."""

    lenses: Floats = column(np.float32, 8)  # As `LocalLights.lenses`.
    clips: Floats = column(np.float32, FACES, 4, 4)
    planes: Floats = column(np.float32, 6, 7)  # Around all its faces.
    faces: AnyArray = column(np.uint8)
    outdated: AnyArray = column(np.uint8)  # The faces in which something has changed since they were drawn.

    def __init__(self, side: int, layers: int) -> None:
        self._widening, self._layers = side / (side - 2 * _MARGIN), np.uint32(layers)
        self._masks: AnyArray = np.zeros((0, 0), np.uint8)  # By light and slot: the faces that the object is in.
        self._version = self._plan_version = -1
        self._total = 0
        super().__init__()

    def update(self, objects: Renderables, batcher: Batcher, rows: Rows, lenses: Floats | None) -> bool:
        """Apply the scene's changes, and any new `lenses` of some of the lights. Returns whether any has moved."""
        if self._masks.shape[0] < self.count or self._masks.shape[1] < objects.total:
            room = self.count - len(self._masks), len(objects.rows) - self._masks.shape[1]
            self._masks = np.pad(self._masks, [(0, max(more, 0)) for more in room])
        moved = rows[:0] if lenses is None else (self.lenses.take(rows, 0) != lenses).any(axis=1).nonzero()[0]
        if lenses is not None and len(moved):
            rows = rows.take(moved)
            self._aim(rows, lenses.take(moved, 0))
        if (objects.version, batcher.version) != (self._version, self._plan_version):
            if len(moved) < self.used:
                self._follow_objects(objects, batcher)
            self._version, self._plan_version, self._total = objects.version, batcher.version, objects.total
        if len(moved):
            self._mark(objects, batcher, rows, np.arange(objects.total))
            self._masks[rows, objects.total :], self.outdated[rows] = 0, self.faces[rows]
        return bool(len(moved))

    def to_draw(self, rows: Rows) -> tuple[Rows, Rows]:
        """For each caster in each outdated face: `FACES` times its light's place in `rows` plus the face; its slot."""
        return list_casters(self._masks, self.outdated, rows, self._total)

    def _follow_objects(self, objects: Renderables, batcher: Batcher) -> None:
        total, masks = objects.total, self._masks[: self.count]
        if total < self._total:
            self.outdated[: self.count] |= np.bitwise_or.reduce(masks[:, total : self._total], axis=1)
            masks[:, total : self._total] = 0
        changed = objects.stamps[:total] > self._version
        if batcher.version != self._plan_version and batcher.capacity:
            changed |= batcher.stamps.take(objects.look_numbers[:total], mode="clip") > self._plan_version
        if len(slots := changed.nonzero()[0]):
            self._mark(objects, batcher, np.arange(self.count), slots)

    def _mark(self, objects: Renderables, batcher: Batcher, rows: Rows, slots: Rows) -> None:
        casting = (objects.layers.take(slots) & self._layers != 0) & objects.casts.take(slots)
        if batcher.hides_any:
            casting &= batcher.draws(objects, slots)
        lights = self.planes, self.lenses, self.faces, self._widening
        mark_casters(self._masks, self.outdated, *lights, rows, slots, casting, objects.boxes)

    def _aim(self, rows: Rows, lenses: Floats) -> None:
        self.lenses[rows] = lenses
        positions, reaches, forwards, spreads = np.split(lenses.astype(float), (3, 4, 7), axis=1)
        spots = spreads[:, 0] > 0
        axes = np.tile(_CUBE_AXES, (len(rows), 1, 1, 1))
        if spots.any():
            forward = forwards[spots]
            right = np.cross(forward, np.where(np.abs(forward[:, 1:2]) < 0.9, (0, 1, 0), (0, 0, 1)))
            right /= np.linalg.norm(right, axis=1, keepdims=True)
            axes[spots, 0] = np.stack((right, np.cross(right, forward), forward), axis=1)
        # Rows that give a point's distance right of, above and ahead of the light, and from those its clip space.
        views = np.concatenate((axes, -(axes @ positions[:, None, :, None])), axis=3)
        nears = np.minimum(reaches / 100, 0.05)
        clips = np.empty((len(rows), FACES, 4, 4))
        clips[:, :, :2] = views[:, :, :2] / (np.where(spreads > 0, spreads, 1) * self._widening)[..., None, None]
        clips[:, :, 3] = views[:, :, 2]
        clips[:, :, 2] = views[:, :, 2] * -(nears / (reaches - nears))[..., None]  # Reversed: 1 near, and 0 far.
        clips[:, :, 2, 3] += nears * reaches / (reaches - nears)
        cubes = np.zeros((len(rows), 4, 4))  # Clip matrices of the cube around each light's range.
        cubes[:, :3, :3], cubes[:, :3, 3], cubes[:, 3, 3] = np.identity(3), -positions, reaches[:, 0]
        cubes[:, 2] = (cubes[:, 2] + cubes[:, 3]) / 2
        self.clips[rows], self.faces[rows] = clips, np.where(spots, 1, _ALL_FACES)
        self.planes[rows] = box_planes(np.where(spots[:, None, None], clips[:, 0], cubes))


@kernel.twin
def mark_casters(
    masks: AnyArray,
    outdated: AnyArray,
    planes: Floats,
    lenses: Floats,
    faces: AnyArray,
    widening: float,
    rows: Rows,
    slots: Rows,
    casting: AnyArray,
    boxes: Floats,
) -> None:
    """Put in `masks` which faces of some lights each of `slots` is in,
    and mark as outdated those that it is or was in.
    """
    found, casters = np.zeros((len(rows), len(slots)), np.uint8), casting.nonzero()[0]
    own_lenses, possible = lenses.take(rows, 0).T[:4, :, None], faces.take(rows)[:, None]
    any_spot = _ALL_FACES * len(rows) != sum(possible.tobytes())
    for start in range(0, len(casters), CHUNK):
        chunk = casters[start : start + CHUNK]
        own = boxes.take(slots.take(chunk), 1)
        if any_spot or len(chunk) > _FEW:  # A point light's range says all that its planes do, but they are quicker.
            near = np.minimum.reduce(planes.take(rows, 0) @ own, axis=1) >= 0
            some = np.logical_or.reduce(near).nonzero()[0]
            sides = _faces_of(own.take(some, 1), own_lenses, widening) * near.take(some, 1)
            found[:, chunk.take(some)] = np.where(possible == 1, sides != 0, sides) & possible
        else:
            found[:, chunk] = _faces_of(own, own_lenses, widening)
    places = (rows * masks.shape[1])[:, None] + slots
    outdated[rows] |= np.bitwise_or.reduce(masks.take(places) | found, axis=1)
    masks.put(places, found)


@np.errstate(over="ignore", invalid="ignore")  # Things of astronomical size.
def _faces_of(boxes: Floats, lenses: Floats, widening: float) -> AnyArray:
    """By light and box. One in range is in a face if it reaches farther along that axis than it lies off the others."""
    offsets, halves = boxes[:3, None] - lenses[:3], boxes[4:, None]
    gaps = np.maximum(np.abs(offsets) - halves, _NO_GAP)
    in_range = np.einsum("aln,aln->ln", gaps, gaps) <= lenses[3] * lenses[3]
    around = gaps.take(_OTHER_AXES, 0)
    sideways = np.maximum(around[:3], around[1:])
    sideways /= np.float32(widening)
    inside = np.concatenate((halves + offsets >= sideways, halves - offsets >= sideways)).view(np.uint8)
    inside *= _FACE_BITS
    result: AnyArray = np.bitwise_or.reduce(inside) * in_range
    return result


@kernel.twin
def list_casters(masks: AnyArray, outdated: AnyArray, rows: Rows, total: int) -> tuple[Rows, Rows]:
    wanted: AnyArray = masks.take(rows, 0)[:, :total] & outdated.take(rows)[:, None]
    found = (wanted != 0).ravel().nonzero()[0]
    bits = np.unpackbits(wanted.take(found), bitorder="little").view(np.bool_).nonzero()[0]
    pairs = found.take(bits >> 3)
    lights = pairs // max(total, 1)
    return lights * FACES + (bits & 7), pairs - lights * total
