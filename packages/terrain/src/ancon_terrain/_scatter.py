"""Grass, rocks and trees over a terrain, with no entity for each."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ancon import ArgumentError, Component, Floats, Vec2Like, check, engine_hook, require
from ancon_scene import Mesh, StandardMaterial, Texture
from ancon_terrain._layers import CHANNELS, Channel, Limits, check_range
from ancon_terrain._sowing import PlantGenerator, matrices_of
from ancon_terrain._terrain import Terrain
from ancon_terrain._terrains import Terrains

MAX_IN_RANGE = 2_000_000  # 64 MB on the GPU, which are uploaded again as the camera moves.


def _mesh(value: object, what: str) -> Mesh:
    mesh = check.instance(value, what, Mesh)
    if mesh.topology != "triangles" or not len(mesh.indices):
        raise ArgumentError(f"{what} must have triangles, and {mesh!r} has none.")
    return mesh


def _scale(value: object, what: str) -> tuple[float, float]:
    pair = value if isinstance(value, Sequence) else (value, value)
    least, most = (check.number(end, what, above=0, most=1e4) for end in check_range(pair, what))
    return least, most


def _check_count(density: float, radius: float, name: str) -> None:
    if (count := density * math.pi * radius**2) > MAX_IN_RANGE:
        raise ArgumentError(
            f"A density of {density:g} puts {count:,.0f} plants within {radius:g} m, and the limit is "
            f"{MAX_IN_RANGE:,}. Lower the density or the {name}."
        )


@require(Terrain)
class Scatter(Component):
    """Copies of a mesh over the `Terrain` of its entity. They are placed as a camera nears, and are never stored.

    The same `seed`, `density` and rules give the same places, so two of them can draw a tree's trunk and its leaves.
    """

    __slots__ = (
        "_align",
        "_cast_shadows",
        "_channel",
        "_density",
        "_density_map",
        "_height_range",
        "_material",
        "_max_distance",
        "_mesh",
        "_revision",
        "_scale",
        "_seed",
        "_slope_range",
        "_sway",
        "_variation",
        "_wind",
    )

    mesh = check.Field(_mesh, then="_changed")
    """One plant, with its base at the origin."""
    material = check.Field(check.optional(check.instance), kind=StandardMaterial, then="_changed")
    """How it looks; with None, white times the mesh's colours. Of its maps, those of colour and normals are used."""
    seed = check.Field(check.integer, least=0, most=2**32 - 1, then="_changed")
    """Picks the positions, rotations and sizes. Give each kind of plant its own."""
    scale = check.Field(_scale, then="_changed")
    """The (least, most) by which the mesh is scaled. Assign a pair or one number."""
    height_range = check.Field(check_range, then="_changed")
    """The (least, most) metres of the terrain's heights at which it grows. None is no limit."""
    slope_range = check.Field(check_range, then="_changed")
    """The (least, most) degrees from level at which it grows."""
    density_map = check.Field(check.optional(check.instance), kind=Texture, then="_changed")
    """A picture stretched over the terrain, as its `blend_map` is, that multiplies `density`."""
    channel = check.Field(check.choice, options=CHANNELS, then="_changed")
    """The channel of `density_map` that counts."""
    align = check.Field(check.number, least=0, most=1, then="_changed")
    """0 stands upright, as a tree does, and 1 leans with the ground."""
    variation = check.Field(check.number, least=0, most=1, then="_changed")
    """How much its colour differs from plant to plant."""
    sway = check.Field(check.number, least=0, most=1)
    """How far the wind bends its top, as a share of its height."""
    wind = check.Field(check.vec2)
    """Metres a second, along the terrain's X and Z, at which gusts pass over."""
    cast_shadows = check.Field(check.flag)
    """Whether it blocks light."""

    def __init__(
        self,
        mesh: Mesh,
        material: StandardMaterial | None = None,
        *,
        density: float,
        max_distance: float = 100.0,
        seed: int = 0,
        scale: tuple[float, float] | float = (0.8, 1.2),
        height_range: Limits = (None, None),
        slope_range: Limits = (None, None),
        density_map: Texture | None = None,
        channel: Channel = "r",
        align: float = 0.0,
        variation: float = 0.3,
        sway: float = 0.0,
        wind: Vec2Like = (4.0, 2.0),
        cast_shadows: bool = True,
    ) -> None:
        self._revision = 0
        self._set_density_and_distance(density, max_distance)
        self.mesh, self.material, self.seed, self.scale = mesh, material, seed, scale
        self.height_range, self.slope_range = height_range, slope_range
        self.density_map, self.channel = density_map, channel
        self.align, self.variation, self.sway, self.wind = align, variation, sway, wind
        self.cast_shadows = cast_shadows

    @property
    def density(self) -> float:
        """Plants to a square metre, where its rules allow any. Changing it moves them all."""
        return self._density

    @density.setter
    def density(self, value: float) -> None:
        self._set_density_and_distance(value, self._max_distance)

    @property
    def max_distance(self) -> float:
        """Metres from a camera past which none is drawn. Over the last two fifths they shrink away, one by one."""
        return self._max_distance

    @max_distance.setter
    def max_distance(self, value: float) -> None:
        self._set_density_and_distance(self._density, value)

    def matrices(self, x: float, z: float, *, radius: float) -> Floats:
        """(n, 4, 4): from the mesh's space to the world, for each plant within `radius` of a world X and Z.

        `[:, :3, 3]` are their positions. Use it to give nearby trees colliders.
        """
        terrain = self.entity[Terrain]
        grid, placement = terrain._grid, terrain._placement
        column, row = placement.below(check.number(x, "x"), check.number(z, "z"), self.entity)
        reach = check.number(radius, "The radius", least=0) / placement.scale
        _check_count(self._density, min(reach, max(tuple(terrain.size))), "radius")
        generator = PlantGenerator(self, grid, placement.cell)
        plants = generator.around(float(column) * placement.cell[0], float(row) * placement.cell[1], reach)
        matrices: Floats = (np.array(placement.metres_to_world) @ matrices_of(plants)).astype(np.float32)
        return matrices.compress(np.hypot(matrices[:, 0, 3] - x, matrices[:, 2, 3] - z) <= radius, 0)

    def load_state(self, state: Mapping[str, Any]) -> None:
        settings = dict(state)  # These two are checked together.
        spread = settings.pop("density", self._density), settings.pop("max_distance", self._max_distance)
        if spread != (self._density, self._max_distance):
            self._set_density_and_distance(*spread)
        super().load_state(settings)

    @engine_hook
    def on_attach(self) -> None:
        self.app[Terrains].scatters[id(self)] = self

    @engine_hook
    def on_detach(self) -> None:
        self.app[Terrains].scatters.pop(id(self), None)
        self.app[Terrains].forget_plants(self)

    @engine_hook
    def on_disable(self) -> None:
        self.app[Terrains].forget_plants(self)

    def _set_density_and_distance(self, density: float, max_distance: float) -> None:
        density = check.number(density, "Scatter.density", least=1e-8, most=1e4)
        max_distance = check.number(max_distance, "Scatter.max_distance", least=0.1)
        _check_count(density, max_distance, "max_distance")
        self._density, self._max_distance = density, max_distance
        self._changed()

    def _changed(self) -> None:
        self._revision += 1
