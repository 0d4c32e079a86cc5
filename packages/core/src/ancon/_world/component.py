"""The base classes that plugins and games extend, and their class decorators."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import deepcopy
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, NoReturn, Self, TypeVar

from ancon._errors import ArgumentError, StateError
from ancon._math import check
from ancon._math.types import QuatLike, Vec3Like
from ancon._saveable import Saveable
from ancon._world.coroutines import Coroutine, GeneratorCoroutine
from ancon._world.timers import Timer
from ancon._world.tweens import Tween

if TYPE_CHECKING:
    from ancon._app import App
    from ancon._transforms.transform import Transform
    from ancon._world.entity import Entity
    from ancon._world.kinds import ComponentType
    from ancon._world.world import World

# Bits of `Component._ancon_stage`: its lifecycle state, which ensures that each callback is paired with exactly one
# call of its opposite.
ATTACHED = 1  # It belongs to an entity.
SET_UP = 2  # `on_attach` has returned.
AWAKE = 4
LIVE = 8  # Between `on_enable` and `on_disable`.
STARTED = 16
WAKING = 32  # Inside `awake`, which ends before `on_enable` may run.
LEAVING = 64  # Being detached: it cannot be enabled again.


class _Unattached:
    """Stands in for `entity`, `transform`, `world` and `app` until there are real ones."""

    def _refuse(self, *_: object) -> NoReturn:
        raise StateError(
            "This component is not attached yet, so it has no entity, transform, world or app. "
            "Pass it to world.spawn() first, or move this code from __init__ to awake()."
        )

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        self._refuse()

    __setattr__ = __getitem__ = _refuse

    def __bool__(self) -> bool:
        return False

    def __repr__(self) -> str:
        return "<unattached>"


_UNATTACHED: Any = _Unattached()
_allocate, _NO_INIT, _SET = object.__new__, object.__init__, object.__setattr__


class Built(NamedTuple):
    """An entity that a component spawns by itself, and its initial state. A save holds only what differs from that."""

    entity: "Entity"
    """The entity itself, which may since have been destroyed."""
    parent: "Entity"
    """Its initial parent."""
    position: Vec3Like
    """In metres from that parent."""
    rotation: QuatLike
    """Relative to that parent."""
    scale: Vec3Like
    """Relative to that parent."""
    components: Sequence["Component"]
    """Unattached copies of its initial components."""


class Component(Saveable):
    """Something that an entity has. Subclasses need no `super().__init__()`.

    On an entity that is being spawned, every `on_attach` runs before any `on_enable`, and plain
    components go before behaviours. So build in `on_attach`, and join a service in `on_enable`.
    Mark those `@engine_hook` in a class that others extend.
    """

    # The prefix leaves names such as `_stage` and `_order` free for subclasses.
    __slots__ = ("_ancon_enabled", "_ancon_kind", "_ancon_order", "_ancon_stage", "app", "entity", "transform", "world")

    plugin: ClassVar[str | None] = None
    """The plugin that must be loaded for this component to work."""

    _ancon_requires: ClassVar[tuple[type["Component"], ...]] = ()
    _ancon_only_one_of: ClassVar[tuple[type["Component"], ...]] = ()
    _ancon_deterministic: ClassVar[bool] = False
    _ancon_on_rank: ClassVar[int] = 0  # Behaviours are enabled after plain components, and disabled before them.
    _ancon_off_rank: ClassVar[int] = 1

    if TYPE_CHECKING:  # At run time, annotations here would become fields of subclasses' type hints.
        entity: Entity
        """What it is attached to. Like `transform`, `world` and `app`, it cannot be used in `__init__`."""
        transform: Transform
        """Its entity's pose."""
        world: World
        """Its entity's world."""
        app: App
        """Its world's app."""
        _ancon_enabled: bool
        _ancon_kind: ComponentType  # Set when it is attached.
        _ancon_stage: int
        _ancon_order: int  # Counts attachments in its world.

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        if (args or kwargs) and cls.__init__ is _NO_INIT:
            raise ArgumentError(f"{cls.__name__}() takes no arguments. Make it a @dataclass, or give it an __init__.")
        self = _allocate(cls)
        try:
            self.entity = self.transform = self.world = self.app = _UNATTACHED
        except AttributeError:
            raise ArgumentError(
                f"{cls.__name__} cannot be a component, because the engine cannot set its entity, transform, "
                "world and app. Do not make it frozen, and keep those names free."
            ) from None
        self._ancon_enabled = True
        self._ancon_stage = 0
        return self

    @property
    def attached(self) -> bool:
        """Whether it is on an entity: from `add` or `spawn` until it is removed or the entity is freed."""
        return bool(self._ancon_stage)

    @property
    def enabled(self) -> bool:
        """Whether it is enabled. It runs only while this is true and its entity is active in the hierarchy."""
        return self._ancon_enabled

    @enabled.setter
    def enabled(self, value: bool) -> None:
        value = check.flag(value, "enabled")
        if not self._ancon_stage:
            self._ancon_enabled = value
            return
        lifecycle = self.world._lifecycle
        with lifecycle:
            self._ancon_enabled = value
            lifecycle.refresh([self])

    def on_attach(self) -> None:
        """Called once it is on its entity, active or not. Raising here undoes the whole spawn."""

    def on_detach(self) -> None:
        """Called last, when it is removed or its entity is freed."""

    def on_enable(self) -> None:
        """Called whenever it begins to run."""

    def on_disable(self) -> None:
        """Called at once when it is disabled or removed, or its entity is deactivated or destroyed."""

    def built_entities(self) -> Mapping[str, Built]:
        """Define this if `on_attach` spawns entities, so that loading does not make them twice. Use stable keys."""
        return {}

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """A component that is or was attached is only referred to. Any other is a template, and is copied."""
        return self if self.entity else copy_component(self, memo, {})


class Behaviour(Component):
    """A script. Define any of these callbacks; those that you leave out cost nothing."""

    __slots__ = ("_ancon_coroutines",)

    _ancon_on_rank, _ancon_off_rank = 1, 0

    if TYPE_CHECKING:
        _ancon_coroutines: dict[Coroutine, None] | None  # Set when it is attached, and None until it starts one.

    def awake(self) -> None:
        """Called once, when attached to an active entity or when that entity first becomes active."""

    def start(self) -> Iterator[Any] | None:
        """Called once, before its first update. If it yields, it runs as a coroutine."""

    def fixed_update(self, dt: float) -> None:
        """Called before each physics step; `dt` is `time.fixed_delta`."""

    def update(self, dt: float) -> None:
        """Called once a frame; `dt` is the scaled time since the last, in seconds."""

    def late_update(self, dt: float) -> None:
        """Called once a frame, after every `update`, coroutine and animation."""

    def render(self) -> None:
        """Called before the cameras draw: the place to enqueue meshes."""

    def post_render(self) -> None:
        """Called after every `render`, when the frame's draw list is whole."""

    def on_gui(self) -> None:
        """Called after the cameras draw: the place for overlays and debug panels."""

    def on_destroy(self) -> None:
        """Called once when it is removed or its entity is freed, if `awake` has run. The entity is still readable."""

    def start_coroutine(self, routine: Iterator[Any]) -> "Coroutine":
        """Run a generator up to its first `yield` now, and on from there after each wait.

        It yields None to wait a frame, a number of scaled seconds, or a `Loading` or a future, whose result it gets
        back. It is stopped when this behaviour is removed, or its entity is deactivated or destroyed.
        """
        return self.world._coroutines.start(GeneratorCoroutine(self, routine))

    def start_tween(
        self,
        target: object,
        attribute: str,
        to: object,
        seconds: float,
        *,
        ease: str | Callable[[float], float] = "in_out_sine",
        unscaled: bool = False,
    ) -> "Coroutine":
        """Take a number, vector, tuple or rotation of `target` from its present value to `to`, as a coroutine.

        `ease` is "linear"; "in_", "out_" or "in_out_" with quad, cubic, sine, expo, back, elastic or bounce;
        or a function from 0 to 1. With `unscaled`, it runs while the game is paused.
        """
        return self.world._coroutines.start(Tween(self, target, attribute, to, seconds, ease, unscaled))

    def start_timer(self, seconds: float, callback: Callable[[], object], *, repeat: bool = False) -> "Coroutine":
        """Call `callback` after so many scaled seconds, or with `repeat` that often but at most once a frame."""
        return self.world._coroutines.start(Timer(self, seconds, callback, repeat))


_C = TypeVar("_C", bound=Component)
_ENGINE_SLOTS = {*Component.__slots__, *Behaviour.__slots__} - {"_ancon_enabled"}
_IMMUTABLE = frozenset((type(None), bool, int, float, str, bytes))


def copy_component(source: _C, memo: dict[int, Any], lasting: dict[int, Any]) -> _C:
    """An unattached deep copy. Assets, entities and attached components copy as themselves.

    `lasting` gathers such values by their id(), so that the next copy need not ask them.
    """
    copy = memo[id(source)] = Component.__new__(cls := type(source))
    set_field = setattr if cls.__setattr__ is _SET else _SET
    attributes, slots = object.__getstate__(source)  # type: ignore[misc]
    for name, value in (slots | attributes if attributes else slots).items():  # type: ignore[has-type]
        if name in _ENGINE_SLOTS:
            continue
        own = value
        if type(value) not in _IMMUTABLE and id(value) not in lasting:
            try:
                own = deepcopy(value, memo)
            except TypeError as error:
                raise ArgumentError(
                    f"{cls.__name__}.{name} cannot be copied ({error}). Set it in awake() instead."
                ) from error
            if own is value:
                lasting[id(value)] = value
        set_field(copy, name, own)
    return copy


def _component_class(value: object, decorator: str) -> None:
    if not (isinstance(value, type) and issubclass(value, Component)):
        raise ArgumentError(f"@{decorator} works with subclasses of Component, not with {value!r}.")


def disallow_multiple(cls: type[_C]) -> type[_C]:
    """Class decorator: an entity may have only one of this class, subclasses included."""
    _component_class(cls, "disallow_multiple")
    cls._ancon_only_one_of = (cls,)
    return cls


def require(*kinds: type[Component]) -> Callable[[type[_C]], type[_C]]:
    """Class decorator: the entity must have each of `kinds`. They are checked for, never added."""
    for kind in kinds:
        _component_class(kind, "require")

    def decorate(cls: type[_C]) -> type[_C]:
        _component_class(cls, "require")
        cls._ancon_requires = (*vars(cls).get("_ancon_requires", ()), *kinds)
        return cls

    return decorate


def deterministic(cls: type[_C]) -> type[_C]:
    """Class decorator: its callbacks raise if they read the wall clock or a live tracked pose."""
    _component_class(cls, "deterministic")
    cls._ancon_deterministic = True
    return cls
