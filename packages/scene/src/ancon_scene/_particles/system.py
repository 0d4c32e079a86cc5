"""The particle system as a component."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from pyglm import glm

from ancon import AnyArray, ArgumentError, Behaviour, Floats, Vec3Like, check, freeze, mat4, vec2, vec3, vec4
from ancon_scene._assets.texture import Texture
from ancon_scene._color import ColorLike, rgba
from ancon_scene._particles import cloud
from ancon_scene._particles.drawing import Painter
from ancon_scene._particles.emitters import Emitter

Range: TypeAlias = float | tuple[float, float]
MAX_PARTICLES = 2**20  # Their mesh takes 150 MB.


def _range(value: Any, what: str, **limits: float) -> tuple[float, float]:
    value = value.tolist() if isinstance(value, np.ndarray) else value
    ends = value if isinstance(value, tuple | list | vec2) and len(value) == 2 else (value, value)
    low, high = sorted(check.number(end, f"{what}, a number or a (least, most) pair,", **limits) for end in ends)
    return low, high


def _several(convert: Callable[..., Any]) -> Callable[..., tuple[Any, ...]]:
    def each(values: object, what: str, **limits: float) -> tuple[Any, ...]:
        values = values.tolist() if isinstance(values, np.ndarray) else values
        if isinstance(values, str) or not isinstance(values, Sequence) or not values:
            raise ArgumentError(f"{what} must be a list of one or more, from birth to death, not {values!r}.")
        return tuple(convert(value, f"Each of {what}", **limits) for value in values)

    return each


class ParticleSystem(Behaviour):
    """Emits unlit squares that face the camera, and draws them all in one call.

    A value that is a (least, most) pair is drawn anew for each particle.
    """

    __slots__ = (
        *(
            "_additive",
            "_cloud",
            "_colors",
            "_drag",
            "_emitter",
            "_gravity",
            "_intensity",
            "_lifetime",
            "_max_particles",
        ),
        *("_origin", "_owed", "_painter", "_random", "_rate", "_seed", "_size", "_sizes", "_space", "_speed"),
        *("_spin", "_texture"),
    )
    _painter: Painter | None

    emitter = check.Field(check.instance, kind=Emitter)
    """Where they begin, and which way they go."""
    rate = check.Field(check.number, least=0)
    """Particles a second. With 0, only `burst` emits."""
    lifetime = check.Field(_range, above=0)
    """Seconds."""
    speed = check.Field(_range)
    """Metres a second at birth."""
    size = check.Field(_range, least=0)
    """Metres across, before `sizes`."""
    spin = check.Field(_range)
    """Degrees a second. Those that spin begin at any angle."""
    gravity = check.Field(check.vec3)
    """Metres a second squared, along the axes of `space`."""
    drag = check.Field(check.number, least=0)
    """Slows them by a factor of e in `1 / drag` seconds."""
    sizes = check.Field(_several(check.number), least=0, then="_repaint")
    """Factors on `size`, evenly spaced from birth to death."""
    colors = check.Field(_several(rgba), then="_repaint")
    """Likewise, sRGB colours with alpha."""
    intensity = check.Field(check.number, least=0, then="_repaint")
    """Multiplies their light. Above 1, they bloom."""
    texture = check.Field(check.optional(check.instance), kind=Texture, then="_repaint")
    """With None, a soft dot."""
    additive = check.Field(check.flag, then="_repaint")
    """Whether they add light, as sparks do. If not they are blended, and sorted for the main camera."""
    space = check.Field(check.choice, options=("world", "local"), then="clear")
    """Whether they stay behind when the entity moves, or go with it."""
    max_particles = check.Field(check.integer, least=1, most=MAX_PARTICLES)
    """How many may live at once. While that many do, no more are born."""

    def __init__(
        self,
        emitter: Emitter | None = None,
        *,
        rate: float = 50.0,
        lifetime: Range = 1.0,
        speed: Range = 2.0,
        size: Range = 0.1,
        spin: Range = 0.0,
        gravity: Vec3Like = (0, 0, 0),
        drag: float = 0.0,
        sizes: Sequence[float] = (1,),
        colors: Sequence[ColorLike] = ((1, 1, 1, 1), (1, 1, 1, 0)),
        intensity: float = 1.0,
        texture: Texture | None = None,
        additive: bool = False,
        space: Literal["world", "local"] = "world",
        max_particles: int = 100_000,
        seed: int | None = None,
    ) -> None:
        """With no `seed`, it takes one from `app.random` when it first emits."""
        self._seed = check.optional(check.integer)(seed, "The seed", least=0)
        self._random: np.random.Generator | None = None
        self.emitter, self.rate, self.lifetime, self.speed = emitter or Emitter.cone(), rate, lifetime, speed
        self.size, self.spin, self.gravity, self.drag, self.sizes, self.colors = (
            size,
            spin,
            gravity,
            drag,
            sizes,
            colors,
        )
        self.intensity, self.texture, self.additive, self.space, self.max_particles = (
            intensity,
            texture,
            additive,
            space,
            max_particles,
        )

    @property
    def count(self) -> int:
        """How many are alive."""
        return self._cloud.count

    @property
    def positions(self) -> Floats:
        """(count, 3), in `space` and in no order; frozen."""
        return freeze(self._cloud.rows[cloud.POSITION].T.copy())

    def burst(self, count: int, *, at: Vec3Like | None = None) -> None:
        """Emit `count` at once: from the entity, or as if it stood `at` a place in the world."""
        count = min(check.integer(count, "A burst's count", least=0), max(self.max_particles - self.count, 0))
        born = self._born(count)
        if at is not None:
            place = check.vec3(at, "The place of a burst")
            if self.space == "world":
                shift = place - self.transform.world_position
            else:
                shift = vec3(glm.inverse(mat4(self.transform.world_matrix)) * vec4(place, 1))
            born[cloud.POSITION] += np.nan_to_num(np.array(shift), posinf=0, neginf=0)[:, None]  # At a scale of 0.
        self._cloud.add(born)

    def clear(self) -> None:
        """Remove every particle."""
        self._cloud, self._owed = cloud.Cloud(), 0.0
        self._origin: vec3 | None = None

    def save_state(self) -> dict[str, Any]:
        """Its settings and its luck, but not the living particles."""
        return super().save_state() | {"seed": self._seed, "random": self._random, "owed": self._owed}

    def load_state(self, state: Mapping[str, Any]) -> None:
        settings = dict(state)
        self._seed = check.optional(check.integer)(settings.pop("seed", self._seed), "The seed", least=0)
        random, owed = settings.pop("random", self._random), settings.pop("owed", self._owed)
        super().load_state(settings)
        if self._seed is None and not self.attached:  # Else every copy of a prefab would throw the same sparks.
            random = None
        self._random = check.optional(check.instance)(random, "A saved generator", kind=np.random.Generator)
        self._owed = check.number(owed, "The share of a particle that is owed", least=0, most=1)

    def on_disable(self) -> None:
        self.clear()

    def late_update(self, dt: float) -> None:
        before, self._origin = self._origin, self.transform.world_position
        if self.count:
            cloud.advance(self._cloud.rows, dt, self.gravity, self.drag)
            self._cloud.bury()
        due, self._owed = divmod(self._owed + self.rate * dt + 1e-9, 1)
        if count := int(min(due, self.rate * self.lifetime[1] + 1, max(self.max_particles - self.count, 0))):
            # Each was born at its own moment in the frame, and where the entity was then, so a stream has no clumps.
            born, ages = self._born(count), (np.arange(count) + self._owed) / self.rate
            if before is not None and self.space == "world" and dt:
                born[cloud.POSITION] += np.outer(np.array(before - self._origin), np.minimum(ages / dt, 1))
            cloud.advance(born, ages, self.gravity, self.drag)
            self._cloud.add(born[:, born[cloud.AGE] < 1])

    def render(self) -> None:
        if self.count:
            colors: Sequence[vec4] = self.colors
            self._painter = self._painter or Painter(self.sizes, colors, self.intensity, self.texture, self.additive)
            to_world = self.transform.world_matrix if self.space == "local" else mat4()
            self._painter.draw(self.app, self._cloud.rows, to_world, self.entity.layer)

    def _repaint(self) -> None:
        self._painter = None

    def _born(self, count: int) -> Floats:
        if self._random is None:
            self._random = np.random.default_rng(self.app.random.integers(2**63) if self._seed is None else self._seed)
        random, born = self._random, np.zeros((cloud.FIELDS, count), np.float32)
        sampled = self.emitter.sample(random, count)
        places, ways = (check.array(part, "What an emitter gives", (count, 3)).T for part in sampled)
        if self.space == "world":
            matrix: AnyArray = np.array(self.transform.world_matrix)
            turn = np.array(
                [tuple(axis) for axis in (self.transform.right, self.transform.up, -self.transform.forward)]
            )
            places, ways = matrix[:3, :3] @ places + matrix[:3, 3:], turn.T @ ways
        born[cloud.POSITION], born[cloud.VELOCITY] = places, ways * random.uniform(*self.speed, count)
        born[cloud.PACE], born[cloud.SIZE] = (
            1 / random.uniform(*self.lifetime, count),
            random.uniform(*self.size, count),
        )
        if any(self.spin):
            born[cloud.TURN], born[cloud.SPIN] = (
                random.uniform(0, math.tau, count),
                np.radians(random.uniform(*self.spin, count)),
            )
        return born
