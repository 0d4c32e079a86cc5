"""Every running decal, as columns, and the pass that ages them."""

from collections.abc import Mapping
from itertools import count
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from ancon import AnyArray, App, ColumnStore, Floats, Phase, Rows, Service, column
from ancon_scene._assets.texture import Texture
from ancon_scene._color import to_linear

if TYPE_CHECKING:
    from ancon_scene._effects.decal import Decal

_SLACK = 1e-9  # Sixty frames of 1/60 add up to a little less than a second.
_STEEP = 1e6  # The slope of a fade that has no width.
_DIAGONALS = np.array([(1, 1, 1, 0), (1, 1, -1, 0), (1, -1, 1, 0), (-1, 1, 1, 0)], np.float32).T / 2
_NOWHERE = np.array([(0, 0, 0, 1)] * 4, np.float32)  # A matrix that maps every point outside the unit box.


class DecalList(NamedTuple):
    """The running decals, from the bottom one to the top."""

    spheres: Floats
    """(5, n): the centre of each box, 1, and a radius that holds it."""
    layers: AnyArray
    """uint32, with the bit of each one's own layer."""
    opacities: Floats
    """Each one's `opacity`, times its fade with age. At 0 or less, it does not show."""
    distances: Floats
    """Each one's `max_distance`, or infinity."""
    pictures: Rows
    """(n, 2): the numbers in `Decals.textures` of its texture and its normal map, or 0 for none."""
    values: Floats
    """(n, 8, 4). By row: three of the matrix from the world to the unit box; the cosine of `max_angle`, the slopes of
    the fades by that and by depth, and the bits of `layers`; the linear tint; two left to the renderer; and roughness
    and metallic or -1, emission, and whether it has a normal map.
    """


class DecalTable(ColumnStore["Decal"]):
    """The running decals. Ages and opacities are written at once; for other values,
    decals mark themselves as changed.
    """

    ages: AnyArray = column(float)
    lifetimes: AnyArray = column(float, fill=np.inf)
    opacities: Floats = column(np.float32, fill=None)

    entities: Rows = column(np.intp)  # Rows of `world.table`. Row 0, of a free row, never moves.
    orders: Rows = column(np.intp, fill=None)
    layers: AnyArray = column(np.uint32, fill=None)
    fade_times: AnyArray = column(float, fill=None)
    distances: Floats = column(np.float32, fill=None)
    pictures: Rows = column(np.intp, 2, fill=None)
    spheres: Floats = column(np.float32, 5, fill=None, order="F")
    values: Floats = column(np.float32, 8, 4, fill=None)

    def __init__(self, app: App) -> None:
        super().__init__()
        self.textures = [WeakKeyDictionary[Texture, int]() for _ in range(2)]  # Pictures, and then normal maps.
        self._app, self._numbers = app, count(1)
        self._touched: set[int] = set()
        self._order: Rows | None = None  # The rows in use, from the bottom one up.
        self._list: DecalList | None = None
        self._synced = self._named_layers = 0
        self._ageing = False

    def enter(self, decal: "Decal") -> int:
        row = self.add_row(decal)
        self.entities[row], self.ages[row], self.opacities[row] = decal.entity.row, decal._age, decal._opacity
        self.touch(row, decal._lifetime)
        self._order = None
        return row

    def leave(self, row: int) -> None:
        self._touched.discard(row)
        self.remove_row(row)
        self._order = self._list = None

    def touch(self, row: int, lifetime: float | None) -> None:
        self._touched.add(row)
        self.lifetimes[row] = np.inf if lifetime is None else lifetime
        if lifetime is not None and not self._ageing:
            self._ageing = True
            self._app.add_system(self._age, Phase.UPDATE, name="decals.age", after="behaviours.coroutines")

    def _age(self, dt: float) -> None:
        ages, lifetimes = self.ages[: self.count], self.lifetimes[: self.count]
        np.add(ages, dt, out=ages, where=lifetimes < np.inf)
        if len(ended := (ages >= lifetimes - _SLACK).nonzero()[0]):
            entities = [decal.entity for decal in map(self.owners.__getitem__, ended.tolist()) if decal]
            for entity in sorted(entities, key=lambda entity: entity.id):  # In an order that a rollback keeps.
                entity.destroy()

    def listed(self) -> DecalList:
        world = self._app.world
        if len(names := world.layers.names) != self._named_layers:  # A mask may name a layer that is new.
            self._named_layers = len(names)
            self._touched.update(self.entities[: self.count].nonzero()[0].tolist())
        since, self._synced = self._synced, world.table.sync()
        if self._touched or since != self._synced:
            moved = world.table.changed(self.entities[: self.count], since)
            if self._touched:
                touched, self._touched = list(self._touched), set()
                self._read(touched)
                moved[touched] = True
            if len(rows := moved.nonzero()[0]):
                self._place(rows)
                self._list = None
        if self._order is None:
            rows = self.entities[: self.count].nonzero()[0]
            self._order = rows.take(np.lexsort((world.table.ids(self.entities.take(rows)), self.orders.take(rows))))
        rows = self._order
        opacities = self.opacities.take(rows)
        if self._ageing:
            opacities *= np.minimum((self.lifetimes - self.ages).take(rows) / self.fade_times.take(rows), 1)
        if self._list is None:
            rest = self.distances.take(rows), self.pictures.take(rows, 0), self.values.take(rows, 0)
            self._list = DecalList(self.spheres.T.take(rows, 1), self.layers.take(rows), opacities, *rest)
        return self._list._replace(opacities=opacities)

    def _number(self, texture: Texture | None, kind: int) -> int:
        if texture is None:
            return 0
        return self.textures[kind].get(texture) or self.textures[kind].setdefault(texture, next(self._numbers))

    def _read(self, rows: list[int]) -> None:
        layers, decals = self._app.world.layers, [one for one in map(self.owners.__getitem__, rows) if one]
        own = {name: 1 << layers.index(name) for name in {one.entity.layer for one in decals}}
        masks = {mask: layers.bits(mask) for mask in {one._layers for one in decals}}
        numbers = np.array([
            (
                *one._tint, one._roughness, one._metallic, one._emission, one._max_angle, one._depth_fade,
                one._max_distance or np.inf, one._fade_seconds, one._order, own[one.entity.layer], masks[one._layers],
                self._number(one._texture, 0), self._number(one._normal_map, 1),
            )
            for one in decals
        ], float)  # fmt: skip
        angles, depths, distances, seconds, orders, own_bits, mask_bits = numbers.T[7:14]
        if not np.array_equal(orders, self.orders[rows]):
            self.orders[rows], self._order = orders, None
        self.distances[rows], self.fade_times[rows] = distances, np.maximum(seconds, _SLACK)
        self.layers[rows], self.pictures[rows] = own_bits, numbers[:, 14:]
        values = np.zeros((len(rows), 5, 4), np.float32)
        # A fade between the cosines -2 and -1 leaves every side whole.
        ends, starts = np.where(angles == 180, [[-2], [-1]], np.cos(np.radians(angles * [[1], [0.8]])))
        values[:, 0, 0], values[:, 0, 1] = ends, 1 / np.maximum(starts - ends, 1 / _STEEP)
        values[:, 0, 2] = 2 / np.maximum(depths, 1 / _STEEP)
        values.view(np.uint32)[:, 0, 3] = mask_bits
        values[:, 1], values[:, 4, :3] = to_linear(numbers[:, :4]), np.fmax(numbers[:, 4:7], -1)  # None became NaN.
        values[:, 4, 3] = numbers[:, 15] != 0
        self.values[rows, 3:] = values

    def _place(self, rows: Rows) -> None:
        matrices = self._app.world.table.world_matrices(self.entities.take(rows))
        try:
            inverses = np.linalg.inv(matrices)
        except np.linalg.LinAlgError:  # Some have a scale of zero.
            whole, inverses = np.linalg.det(matrices.astype(float)) != 0, np.tile(_NOWHERE, (len(rows), 1, 1))
            inverses[whole] = np.linalg.inv(matrices[whole])
        corners = matrices @ _DIAGONALS
        self.values[rows, :3], self.spheres[rows, :4] = inverses[:, :3], matrices[:, :, 3]
        self.spheres[rows, 4] = np.sqrt(np.maximum.reduce(np.einsum("nij,nij->jn", corners, corners)))


class Decals(Service):
    """`app[Decals]`: what a renderer needs to know of the running decals. Nothing is computed until it asks."""

    def __init__(self, app: App) -> None:
        self._table = DecalTable(app)

    @property
    def count(self) -> int:
        """How many decals are running."""
        return self._table.used

    @property
    def textures(self) -> Mapping[int, tuple[Texture, bool]]:
        """By a number from 1: each texture that `listed` has met and still exists, and whether it holds colours."""
        kinds = zip(self._table.textures, (True, False), strict=True)
        return {number: (texture, colors) for numbers, colors in kinds for texture, number in numbers.items()}

    def listed(self) -> DecalList:
        """All of them, brought up to date. Do not write to its arrays."""
        return self._table.listed()
