"""Many elements' quads, in as few meshes as their pictures allow."""

from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files
from itertools import accumulate
from typing import NamedTuple, Protocol

import numpy as np

from ancon import Floats
from ancon_scene import Material, Mesh, RenderTexture, Shader, Texture
from ancon_ui._paint import quads as columns
from ancon_ui._paint.quads import Stroke

_SAMPLERS = (0, 2, 8)  # The shader's variants.
_XS, _YS = [0, 0, 2, 2], [1, 3, 3, 1]  # A quad's corners, from its left, top, right and bottom.
_TRIANGLES = np.array((0, 1, 2, 0, 2, 3), np.uint32)
Pictures = dict[Texture | RenderTexture, int]


class Painted(Protocol):
    strokes: list[Stroke]
    placing: tuple[float, ...]
    """Six numbers of a matrix from its units to the canvas's, four edges that clip it, and its opacity."""
    hidden: bool


class Span(NamedTuple):
    mesh: Mesh
    material: Material
    triangles: tuple[int, int]


@cache
def _shader(samplers: int, in_world: bool, extras: bool) -> Shader:
    vertex, fragment = ((files(__package__) / name).read_text("utf-8") for name in ("ui.vert", "ui.frag"))
    defines = f"#define PICTURES {samplers}\n#define IN_WORLD {in_world:d}\n#define EXTRAS {extras:d}\n"
    return Shader(defines + fragment, vertex, name="UI")


class _Batch:
    def __init__(self) -> None:
        self.mesh = Mesh([], name="UI")
        self.material: Material
        self.needs: tuple[Pictures, bool] | None = None  # Its pictures, and whether it has lines or sweeps.
        self.first = self.end = 0  # In quads.


class Sheet:
    def __init__(self, glyphs: Texture, *, in_world: bool) -> None:
        self._glyphs, self._in_world = glyphs, in_world
        self._batches: list[_Batch] = []
        self._starts = [0]  # The first quad of each element, and the end.

    @property
    def quads(self) -> int:
        return self._starts[-1]

    def fill(self, elements: Sequence[Painted], scale: float) -> None:
        """Replace what it holds. `scale` takes canvas units to the meshes'."""
        groups: list[tuple[Pictures, list[Floats], list[tuple[float, ...]]]] = [({}, [], [])]
        counts = []
        for element in elements:
            count = 0
            for quads, picture in () if element.hidden else element.strokes:
                if picture is not None and picture not in groups[-1][0] and len(groups[-1][0]) == _SAMPLERS[-1]:
                    groups.append(({}, [], []))
                pictures, arrays, placings = groups[-1]
                arrays.append(quads)
                placings.append((*element.placing, pictures.setdefault(picture, len(pictures)) if picture else 0))
                count += len(quads)
            counts.append(count)
        self._starts = [0, *accumulate(counts)]
        wanted, first = len(groups) if self.quads else 0, 0
        self._batches = self._batches[:wanted] + [_Batch() for _ in range(wanted - len(self._batches))]
        for number, (batch, (pictures, arrays, placings)) in enumerate(zip(self._batches, groups, strict=False)):
            each = np.array(placings, np.float32).repeat([len(array) for array in arrays], axis=0)
            quads = np.concatenate(arrays)
            extras = bool(((quads[:, columns.KIND] == columns.LINE) | (quads[:, columns.SWEEP] < 1)).any())
            _write(batch.mesh, quads, each, scale)
            batch.first, batch.end = first, first + len(each)
            first = batch.end
            if (pictures, extras) != batch.needs:
                batch.needs, batch.material = (pictures, extras), self._material(pictures, extras, number)

    def spans(self, first: int = 0, end: int = -1) -> Iterator[Span]:
        """What draws the elements from `first` up to `end`."""
        for batch in self._batches:
            low, high = max(self._starts[first], batch.first), min(self._starts[end], batch.end)
            if low < high:
                yield Span(batch.mesh, batch.material, (2 * (low - batch.first), 2 * (high - low)))

    def _material(self, pictures: Pictures, extras: bool, order: int) -> Material:
        shader = _shader(next(count for count in _SAMPLERS if count >= len(pictures)), self._in_world, extras)
        uniforms = {"glyphs": self._glyphs, **{f"picture{slot}": picture for picture, slot in pictures.items()}}
        return Material(shader, uniforms, alpha_mode="blend", double_sided=True, order=order, name="UI")


def _write(mesh: Mesh, quads: Floats, placings: Floats, scale: float) -> None:
    """From (n, 18) quads and the (n, 12) placing of each, to four vertices a quad."""
    count, (a, b, c, d, across, down) = len(quads), placings.T[:6, :, None] * np.float32(scale)
    xs, ys, uvs = quads[:, _XS], quads[:, _YS], quads[:, columns.UVS]
    positions = np.empty((count, 4, 3), np.float32)
    positions[..., 0], positions[..., 1] = a * xs + c * ys + across, b * xs + d * ys + down
    positions[..., 2] = quads[:, columns.SWEEP, None]
    quads[:, columns.KIND] += (quads[:, columns.KIND] == columns.PICTURE) * placings[:, 11]
    quads[:, columns.ALPHA] *= placings[:, 10]
    mesh.update(
        positions=positions.reshape(-1, 3),
        indices=(np.arange(0, 4 * count, 4, dtype=np.uint32)[:, None] + _TRIANGLES).ravel(),
        normals=quads[:, columns.SHAPE].repeat(4, axis=0),
        uvs=np.stack((uvs[:, _XS], uvs[:, _YS]), axis=2).reshape(-1, 2),
        uvs2=(np.stack((xs, ys), axis=2) - quads[:, None, columns.MIDDLE]).reshape(-1, 2),
        tangents=(placings[:, 6:10] * np.float32(scale)).repeat(4, axis=0),
        colors=quads[:, columns.COLOR].repeat(4, axis=0),
    )
