"""The particle system as a component."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from pyglm import glm

from ancon import (
    BACK,
    UP,
    ArgumentError,
    Behaviour,
    Floats,
    Vec3Like,
    check,
    engine_hook,
    freeze,
    mat4,
    quat,
    vec2,
    vec3,
    vec4,
)
from ancon_scene._assets.texture import Texture
from ancon_scene._color import ColorLike, rgba
from ancon_scene._curves import several
from ancon_scene._particles import cloud, shapes
from ancon_scene._particles.births import UNMOVED, Births, Distribution, Request
from ancon_scene._particles.drawing import refuse_too_many
from ancon_scene._particles.emitters import Emitter
from ancon_scene._particles.simulation import Particles
from ancon_scene._particles.table import PREFETCH

Range: TypeAlias = float | tuple[float, float]
MAX_PARTICLES = 2**20  # Their mesh takes 150 MB.
MAX_CELLS = 256  # Along a side of a flipbook.
Plane: TypeAlias = float | tuple[Vec3Like, Vec3Like]


def _range(value: Any, what: str, **limits: float) -> tuple[float, float]:
    value = value.tolist() if isinstance(value, np.ndarray) else value
    ends = value if isinstance(value, tuple | list | vec2) and len(value) == 2 else (value, value)
    low, high = sorted(check.number(end, f"{what}, a number or a (least, most) pair,", **limits) for end in ends)
    return low, high


def _flipbook(value: Any, what: str) -> tuple[int, int, int] | None:
    if value is None:
        return None
    if not isinstance(value, tuple | list) or len(value) not in (2, 3):
        raise ArgumentError(f"{what} must be (columns, rows), (columns, rows, frames) or None, not {value!r}.")
    columns, rows = (check.integer(side, f"Each side of {what}", least=1, most=MAX_CELLS) for side in value[:2])
    frames = value[2] if len(value) == 3 else columns * rows
    return columns, rows, check.integer(frames, f"The frames of {what}", least=1, most=columns * rows)


def _plane(value: Any, what: str) -> tuple[vec3, vec3] | None:
    if value is None:
        return None
    if not isinstance(value, tuple | list) or len(value) != 2:
        value = (0, check.number(value, f"{what}, a height or a (point, normal) pair,"), 0), UP
    point, normal = check.vec3(value[0], f"The point of {what}"), check.vec3(value[1], f"The normal of {what}")
    # A normal of unit length is left alone, so that a saved one is restored exactly.
    unit = abs(glm.length(normal) - 1) < 1e-6
    return freeze(point), freeze(normal if unit else check.direction(normal, f"The normal of {what}"))


def _turn(start: vec3, end: vec3) -> Floats:
    """(3, 3): the shortest rotation from one unit vector to another."""
    halfway = start + end
    if glm.length2(halfway) < 1e-8:  # Any axis at right angles will do.
        halfway = glm.cross(start, BACK if abs(start.z) < 0.9 else UP)
    halfway = glm.normalize(halfway)
    return np.array(glm.mat3_cast(quat(glm.dot(start, halfway), *glm.cross(start, halfway))))


class _Stoppable(Behaviour):
    """Kept apart from `ParticleSystem.on_disable`, which a subclass may override so as to keep its particles."""

    __slots__ = ("_row",)
    _row: int

    @engine_hook
    def on_disable(self) -> None:
        self.app[Particles].switch(self._row, stepped=False, shown=False)


class ParticleSystem(_Stoppable):
    """Emits squares that face the camera, and draws them together with those of other systems.

    A value that is a (least, most) pair is chosen at random for each particle.
    """

    __slots__ = (
        *("_additive", "_colors", "_drag", "_early", "_emitter", "_gravity", "_intensity", "_known", "_lifetime"),
        *("_max_particles", "_owed", "_particles", "_random", "_rate", "_seed", "_size", "_sizes", "_space"),
        *("_speed", "_spin", "_texture"),
        *("_restitution", "_cycles", "_flipbook", "_friction", "_lit", "_plane", "_softness", "_stretch"),
    )
    _early: tuple[Request, ...]  # Bursts from before it was attached.
    _known: Distribution | None
    _owed: float  # While it is attached, the table has this.
    _particles: Particles | None  # While it is attached.

    emitter = check.Field(check.instance, kind=Emitter, then="_motion_changed")
    """Where they begin, and which way they go."""
    rate = check.Field(check.number, least=0, then="_set_rate")
    """Particles a second. With 0, only `burst` emits."""
    lifetime = check.Field(_range, above=0, then="_motion_changed")
    """Seconds."""
    speed = check.Field(_range, then="_motion_changed")
    """Metres a second at birth."""
    size = check.Field(_range, least=0, then="_motion_changed")
    """Metres across, before `sizes`."""
    spin = check.Field(_range, then="_motion_changed")
    """Degrees a second. Those that spin begin at any angle."""
    gravity = check.Field(check.vec3, then="_motion_changed")
    """Metres a second squared, along the axes of `space`."""
    drag = check.Field(check.number, least=0, then="_motion_changed")
    """Slows them by a factor of e in `1 / drag` seconds."""
    sizes = check.Field(several(check.number), least=0, then="_repaint")
    """Factors on `size`, evenly spaced from birth to death."""
    colors = check.Field(several(rgba), then="_repaint")
    """sRGB colours with alpha, evenly spaced from birth to death."""
    intensity = check.Field(check.number, least=0, then="_repaint")
    """Multiplies their light. Above 1, they bloom."""
    texture = check.Field(check.optional(check.instance), kind=Texture, then="_repaint")
    """With None, a soft dot."""
    additive = check.Field(check.flag, then="_repaint")
    """Whether they add light, as sparks do. If not they are blended, and sorted for the main camera."""
    flipbook = check.Field(_flipbook, then="_repaint")
    """The (columns, rows) of frames in `texture`, read row by row, or None. A third number says how many are used."""
    cycles = check.Field(check.number, least=0, most=1e4, then="_repaint")
    """How many times the flipbook plays in a particle's life."""
    stretch = check.Field(check.number, least=0, most=1e3, then="_repaint")
    """Each is stretched by the distance that it moves in this many seconds, with the picture's top ahead, and no spin.
    """
    softness = check.Field(check.number, least=0, then="_repaint")
    """Metres in front of an opaque surface over which they fade out, so that it does not cut them off."""
    lit = check.Field(check.flag, then="_repaint")
    """Whether lights and shadows fall on them, as on matt balls."""
    plane = check.Field(_plane, then="_motion_changed")
    """What they bounce off, in `space`: a (point, normal) pair, or None. Assign a number for a floor at that height."""
    restitution = check.Field(check.number, least=0, most=1, then="_motion_changed")
    """The fraction of their speed into the `plane` that they keep when they bounce."""
    friction = check.Field(check.number, least=0, then="_motion_changed")
    """The coefficient of friction with the `plane`: at 0 they slide for ever."""
    space = check.Field(check.choice, options=("world", "local"), then="_change_space")
    """Whether they stay behind when the entity moves, or go with it."""
    max_particles = check.Field(check.integer, least=1, most=MAX_PARTICLES, then="_motion_changed")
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
        flipbook: tuple[int, int] | tuple[int, int, int] | None = None,
        cycles: float = 1.0,
        stretch: float = 0.0,
        softness: float = 0.0,
        lit: bool = False,
        plane: Plane | None = None,
        restitution: float = 0.5,
        friction: float = 0.3,
    ) -> None:
        """With no `seed`, it takes one from `app.random` when it first emits."""
        self._seed = check.optional(check.integer)(seed, "The seed", least=0)
        self._random: np.random.Generator | None = None
        self._particles, self._early, self._owed = getattr(self, "_particles", None), (), 0.0
        self.emitter, self.rate, self.lifetime, self.speed = emitter or Emitter.cone(), rate, lifetime, speed
        self.size, self.spin, self.gravity, self.drag = size, spin, gravity, drag
        self.sizes, self.colors, self.intensity, self.texture = sizes, colors, intensity, texture
        self.additive, self.space, self.max_particles = additive, space, max_particles
        self.flipbook, self.cycles, self.stretch, self.softness, self.lit = flipbook, cycles, stretch, softness, lit
        self.plane, self.restitution, self.friction = plane, restitution, friction

    @property
    def count(self) -> int:
        """How many are alive."""
        if self._particles is None:
            return sum(request.total for request in self._early)
        return self._particles.table.counts.item(self._row)

    @property
    def positions(self) -> Floats:
        """(count, 3), in `space` and in no order; frozen."""
        if self._particles is not None:
            return freeze(self._particles.positions(self._row))
        if not self._early:
            return freeze(np.zeros((0, 3), np.float32))
        return freeze(Births.of([0] * len(self._early), self._early).make(None)[0][cloud.POSITION].T.copy())

    def burst(self, count: int, *, at: Vec3Like | None = None, direction: Vec3Like | None = None) -> None:
        """Emit `count` at once: from the entity, or as if it stood `at` a place in the world.

        With a `direction` in the world, such as a hit's normal, it is as if the entity's +Y pointed that way.
        """
        count = min(check.integer(count, "A burst's count", least=0), max(self.max_particles - self.count, 0))
        place = None if at is None else check.vec3(at, "The place of a burst")
        way = None if direction is None else check.direction(direction, "The direction of a burst")
        if self._particles is not None:
            table = self._particles.table
            refuse_too_many(int(table.counts[: table.count].sum()) + count)
        self._submit(self._request(count, place, way))

    def clear(self) -> None:
        """Remove every particle."""
        self._early, self._owed = (), 0.0
        if particles := getattr(self, "_particles", None):
            particles.clear(self._row)

    def save_state(self) -> dict[str, Any]:
        """Its settings and its random state, but not the living particles."""
        self._read_table()
        return super().save_state() | {"seed": self._seed, "random": self._random, "owed": self._owed}

    def load_state(self, state: Mapping[str, Any]) -> None:
        self._read_table()
        settings = dict(state)
        self._seed = check.optional(check.integer)(settings.pop("seed", self._seed), "The seed", least=0)
        random, owed = settings.pop("random", self._random), settings.pop("owed", self._owed)
        super().load_state(settings)
        if self._seed is None and not self.attached:  # Else every copy of a prefab would throw the same sparks.
            random = None
        self._random = check.optional(check.instance)(random, "A saved generator", kind=np.random.Generator)
        self._owed = check.number(owed, "The share of a particle that is owed", least=0, most=1)
        if self._particles is not None:
            self._particles.table.owed[self._row] = self._owed

    def on_disable(self) -> None:
        super().on_disable()
        self.clear()

    # The engine does these two for all systems in one pass, unless a subclass has its own.

    def late_update(self, dt: float) -> None:
        if self._particles is not None:
            self._particles.step_alone(self._row, dt)

    def render(self) -> None:
        if self._particles is not None:
            self._particles.painter.asked.append(self._row)

    late_update._ancon_batched = render._ancon_batched = True  # type: ignore[attr-defined]

    # Its row in the table

    @engine_hook
    def on_attach(self) -> None:
        particles = self._particles = self.app[Particles]
        self._row = particles.table.enter(self)
        self._repaint()
        early, self._early = self._early, ()
        for request in early:
            self._submit(request)

    @engine_hook
    def on_enable(self) -> None:
        if type(self) is not ParticleSystem:
            self.app[Particles].table.subclasses.setdefault(type(self), self._batched())
        self._switch_on()
        self._repaint()

    @engine_hook
    def on_layer_changed(self) -> None:
        self._repaint()

    @engine_hook
    def on_detach(self) -> None:
        self._read_table()
        self.app[Particles].leave(self._row)
        self._particles = None

    @classmethod
    def _batched(cls) -> tuple[bool, bool]:
        """Whether the class leaves `late_update`, and `render`, to the engine."""
        return cls.late_update is ParticleSystem.late_update, cls.render is ParticleSystem.render

    def _switch_on(self) -> None:
        stepped, shown = self._batched()
        self.app[Particles].switch(self._row, stepped=stepped, shown=shown)

    def _set_rate(self) -> None:
        if particles := getattr(self, "_particles", None):
            particles.table.rates[self._row] = self.rate

    def _motion_changed(self) -> None:
        self._known = None
        if particles := getattr(self, "_particles", None):
            particles.table.changed.add(self._row)

    def _repaint(self) -> None:
        if particles := getattr(self, "_particles", None):
            particles.painter.changed.add(self._row)

    def _change_space(self) -> None:
        self.clear()
        self._motion_changed()
        self._repaint()

    def _read_table(self) -> None:
        """Copy the leftover fraction from the table, and rewind the generator to where it would be without the
        prefetch.
        """
        if self._particles is not None:
            table = self._particles.table
            self._owed = table.owed.item(self._row)
            if unread := table.unread.item(self._row):
                self._generator().bit_generator.advance(-unread)  # type: ignore[attr-defined]
                table.unread[self._row] = 0

    # New particles

    def _generator(self) -> "np.random.Generator":
        if self._random is None:
            self._random = np.random.default_rng(self.app.random.integers(2**63) if self._seed is None else self._seed)
        return self._random

    def _distribution(self) -> Distribution:
        if self._known is None:
            shape = self.emitter._built_in() or shapes.POINT
            self._known = Distribution.of(shape, self.speed, self.lifetime, self.size, self.spin)
        return self._known

    def _prefetch(self, needed: int) -> bool:
        """Fill its row's random numbers, if `needed` fit and the generator can be wound back."""
        random, table = self._generator(), self.app[Particles].table
        if needed > PREFETCH or type(random.bit_generator) is not np.random.PCG64:
            return False
        numbers, unread = table.random[self._row], table.unread.item(self._row)
        numbers[:unread] = numbers[PREFETCH - unread :]
        random.random(out=numbers[unread:])
        return True

    def _stream(self, count: int, timing: Sequence[float]) -> None:
        if self._particles is not None:  # Another's emitter may have removed it.
            self._submit(self._request(count, None)._replace(timing=timing))

    def _request(self, count: int, at: vec3 | None, direction: vec3 | None = None) -> Request:
        self._read_table()
        random, distribution, sampled = self._generator(), self._distribution(), None
        if not self.emitter._built_in():
            places, ways = (
                check.array(part, "What an emitter gives", (count, 3)) for part in self.emitter.sample(random, count)
            )
            sampled = places, ways
        frames = self._frames(at)
        if direction is not None:
            if self.space == "local":
                direction = glm.conjugate(quat(self.transform.world_rotation)) * direction
            frames[:, :, :3] = _turn(vec3(*frames[1, :, 1].tolist()), direction) @ frames[:, :, :3]
        return Request(count, distribution, random.random(distribution.draws * count), frames, sampled)

    def _frames(self, at: vec3 | None) -> Floats:
        frames = UNMOVED.copy()
        if self.space == "world":
            frames[0] = np.asarray(self.transform.world_matrix)[:3]
            frames[1, :, :3] = np.asarray(glm.mat3_cast(quat(self.transform.world_rotation)))
        if at is not None:
            if self.space == "local":
                at = vec3(glm.inverse(mat4(self.transform.world_matrix)) * vec4(at, 1))
            frames[0, :, 3] = [part if math.isfinite(part) else 0 for part in at]  # Not finite at a scale of 0.
        return frames

    def _submit(self, request: Request) -> None:
        if self._particles is None:
            self._early += (request,)
        else:
            self._particles.request(self._row, request)
