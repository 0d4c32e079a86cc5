"""The particle system as a component."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from pyglm import glm

from ancon import ArgumentError, Behaviour, Floats, Vec3Like, check, engine_hook, freeze, mat4, quat, vec2, vec3, vec4
from ancon_scene._assets.texture import Texture
from ancon_scene._color import ColorLike, rgba
from ancon_scene._particles import cloud, shapes
from ancon_scene._particles.births import UNMOVED, Births, Distribution, Request
from ancon_scene._particles.drawing import refuse_too_many
from ancon_scene._particles.emitters import Emitter
from ancon_scene._particles.simulation import Particles
from ancon_scene._particles.table import PREFETCH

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


class _Stoppable(Behaviour):
    """Apart from `ParticleSystem.on_disable`, which a subclass may replace so as to keep its particles."""

    __slots__ = ("_row",)
    _row: int

    @engine_hook
    def on_disable(self) -> None:
        self.app[Particles].switch(self._row, stepped=False, shown=False)


class ParticleSystem(_Stoppable):
    """Emits unlit squares that face the camera, and draws them together with those of other systems.

    A value that is a (least, most) pair is drawn anew for each particle.
    """

    __slots__ = (
        *("_additive", "_colors", "_drag", "_early", "_emitter", "_gravity", "_intensity", "_known", "_lifetime"),
        *("_max_particles", "_owed", "_particles", "_random", "_rate", "_seed", "_size", "_sizes", "_space"),
        *("_speed", "_spin", "_texture"),
    )
    _early: tuple[Request, ...]  # Bursts from before it was attached.
    _known: Distribution | None
    _owed: float  # While it is attached, the table has this.
    _particles: Particles | None  # While it is attached.

    emitter = check.Field(check.instance, kind=Emitter, then="_retune")
    """Where they begin, and which way they go."""
    rate = check.Field(check.number, least=0, then="_set_rate")
    """Particles a second. With 0, only `burst` emits."""
    lifetime = check.Field(_range, above=0, then="_retune")
    """Seconds."""
    speed = check.Field(_range, then="_retune")
    """Metres a second at birth."""
    size = check.Field(_range, least=0, then="_retune")
    """Metres across, before `sizes`."""
    spin = check.Field(_range, then="_retune")
    """Degrees a second. Those that spin begin at any angle."""
    gravity = check.Field(check.vec3, then="_retune")
    """Metres a second squared, along the axes of `space`."""
    drag = check.Field(check.number, least=0, then="_retune")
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
    space = check.Field(check.choice, options=("world", "local"), then="_change_space")
    """Whether they stay behind when the entity moves, or go with it."""
    max_particles = check.Field(check.integer, least=1, most=MAX_PARTICLES, then="_retune")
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
        self._particles, self._early, self._owed = getattr(self, "_particles", None), (), 0.0
        self.emitter, self.rate, self.lifetime, self.speed = emitter or Emitter.cone(), rate, lifetime, speed
        self.size, self.spin, self.gravity, self.drag = size, spin, gravity, drag
        self.sizes, self.colors, self.intensity, self.texture = sizes, colors, intensity, texture
        self.additive, self.space, self.max_particles = additive, space, max_particles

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

    def burst(self, count: int, *, at: Vec3Like | None = None) -> None:
        """Emit `count` at once: from the entity, or as if it stood `at` a place in the world."""
        count = min(check.integer(count, "A burst's count", least=0), max(self.max_particles - self.count, 0))
        place = None if at is None else check.vec3(at, "The place of a burst")
        if self._particles is not None:
            table = self._particles.table
            refuse_too_many(int(table.counts[: table.count].sum()) + count)
        self._submit(self._request(count, place))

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

    def _retune(self) -> None:
        self._known = None
        if particles := getattr(self, "_particles", None):
            particles.table.changed.add(self._row)

    def _repaint(self) -> None:
        if particles := getattr(self, "_particles", None):
            particles.painter.changed.add(self._row)

    def _change_space(self) -> None:
        self.clear()
        self._retune()
        self._repaint()

    def _read_table(self) -> None:
        """Take back what is owed, and put the generator where it would be had it not been read ahead."""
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

    def _request(self, count: int, at: vec3 | None) -> Request:
        self._read_table()
        random, distribution, sampled = self._generator(), self._distribution(), None
        if not self.emitter._built_in():
            places, ways = (
                check.array(part, "What an emitter gives", (count, 3)) for part in self.emitter.sample(random, count)
            )
            sampled = places, ways
        return Request(count, distribution, random.random(distribution.draws * count), self._frames(at), sampled)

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
