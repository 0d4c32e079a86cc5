"""Information about each component class, which a world gathers once."""

import inspect
import logging
from collections.abc import Callable, Mapping

from ancon._annotations import signature_of
from ancon._errors import ArgumentError, ComponentError, PluginError
from ancon._plugins.plugin import Plugin, providers
from ancon._world.calls import call, defines, notifier
from ancon._world.component import Behaviour, Component
from ancon._world.engine_hooks import find_overrides

_log = logging.getLogger("ancon")

_UPDATES = ("fixed_update", "update", "late_update")  # These take dt.
FRAME_CALLBACKS = (*_UPDATES, "render", "post_render", "on_gui")
_CALLBACKS = (
    *FRAME_CALLBACKS,
    *("awake", "start", "on_enable", "on_disable", "on_destroy", "on_attach", "on_detach"),
    *("on_parent_changed", "on_layer_changed"),
)


class ComponentType:
    """A component class: its rules, the callbacks that it defines, and its instances in one world."""

    __slots__ = (
        *("awake", "on_attach", "on_destroy", "on_detach", "on_disable", "on_enable", "start"),
        *("changes", "frame_callbacks", "instances", "is_behaviour", "needs_setting_up", "only_one_of", "overrides"),
        *("requires", "starts"),
    )

    def __init__(self, cls: type[Component], plugins: Mapping[str, Plugin]) -> None:
        messages = [message for plugin in plugins.values() for message in plugin.messages]
        self.instances: dict[int, Component] = {}  # By attach order.
        self.changes = 0  # How many instances have been attached or detached.
        self.is_behaviour = issubclass(cls, Behaviour)
        self.requires: list[type[Component]] = _inherited(cls, "_ancon_requires")
        self.only_one_of: list[type[Component]] = _inherited(cls, "_ancon_only_one_of")
        self.overrides = find_overrides(cls)
        defined = [name for name in (*_CALLBACKS, *messages) if defines(cls, name)]
        self.frame_callbacks = tuple(name for name in FRAME_CALLBACKS if name in defined and self.is_behaviour)
        open_ended = cls.__dictoffset__ != 0  # An instance may then be given a callback of its own.

        def caller(name: str) -> Callable[[Component], object]:
            return (lambda component: call(component, name)) if name in self.overrides else notifier(cls, name)

        # Each of these calls that callback on an instance. It is None if there is never anything to call.
        self.on_enable, self.on_disable, self.start = caller("on_enable"), caller("on_disable"), caller("start")
        self.on_attach = caller("on_attach") if open_ended or "on_attach" in defined else None
        self.on_detach = caller("on_detach") if open_ended or "on_detach" in defined else None
        self.awake = caller("awake") if self.is_behaviour else None
        self.on_destroy = caller("on_destroy") if self.is_behaviour else None
        self.needs_setting_up = bool(self.requires or self.on_attach)
        self.starts = self.is_behaviour and ("start" in defined or bool(self.frame_callbacks))
        _refuse_shadowed_names(cls)
        if self.is_behaviour:
            _refuse_callbacks_that_never_run(cls, defined)
            _warn_of_near_misses(cls, [name for name in (*_CALLBACKS, *messages) if name not in defined], defined)
        elif update := next((name for name in _UPDATES if name in defined), None):
            _log.warning("%s.%s is never called by the engine. Extend Behaviour, not Component.", cls.__name__, update)


def learn(component: object, plugins: Mapping[str, Plugin]) -> ComponentType:
    """Inspect the class of a world's first `component` of that class, and check that it may be attached."""
    if not isinstance(component, Component):
        if isinstance(component, type) and issubclass(component, Component):
            raise ArgumentError(f"{component.__name__} is a class. Give an instance: {component.__name__}().")
        raise ArgumentError(
            f"{component!r:.200} is not a component, whose class must extend Behaviour or Component. "
            "If it is a part of one, as a collider is of a body, pass it to that."
        )
    cls = type(component)
    if cls.plugin is not None and not providers(cls.plugin, plugins):
        raise PluginError(
            f"{cls.__name__} needs the plugin {cls.plugin!r}, which this app has not loaded. Install its package "
            f"(ancon-{cls.plugin}), and name it in App(plugins=...) or [tool.ancon] plugins if you list them."
        )
    return ComponentType(cls, plugins)


def _inherited(cls: type, name: str) -> list[type[Component]]:
    return [kind for base in cls.__mro__ for kind in vars(base).get(name, ())]


def _refuse_shadowed_names(cls: type[Component]) -> None:
    fields = getattr(cls, "__dataclass_fields__", ())
    for name in ("entity", "transform", "world", "app", "enabled", "attached"):
        if name in fields or not inspect.isdatadescriptor(inspect.getattr_static(cls, name)):
            raise ComponentError(
                f"{cls.__name__} defines {name!r}, which hides the attribute that every component has. Rename it."
            )


def _refuse_callbacks_that_never_run(cls: type, defined: list[str]) -> None:
    for name in defined:
        method = getattr(cls, name)
        waits = inspect.iscoroutinefunction(method) or inspect.isasyncgenfunction(method)
        if waits or (inspect.isgeneratorfunction(method) and name != "start"):
            raise ComponentError(
                f"{cls.__name__}.{name} is {'async' if waits else 'a generator'}, so its body would never run. "
                "Make it a plain method, and hand a generator to self.start_coroutine()."
            )
        if name in _CALLBACKS and inspect.isfunction(inspect.getattr_static(cls, name)):
            parameters = ("self", "dt") if name in _UPDATES else ("self",)
            try:
                signature_of(method, follow_wrapped=False).bind(*parameters)
            except TypeError:
                raise ComponentError(
                    f"{cls.__name__}.{name} has the wrong parameters. Write def {name}({', '.join(parameters)})."
                ) from None


def _warn_of_near_misses(cls: type, missing: list[str], defined: list[str]) -> None:
    for name in dir(cls):
        if name.startswith("_") or name in defined or hasattr(Behaviour, name):
            continue
        if inspect.isfunction(inspect.getattr_static(cls, name)):
            for callback in missing:
                if _is_near_miss(name, callback):
                    _log.warning("%s.%s is never called by the engine. Did you mean %s?", cls.__name__, name, callback)
                    break


def _is_near_miss(name: str, callback: str) -> bool:
    """Whether the names differ only by case, underscores, a stray "on", swapped letters or a single typo."""
    typed, meant = name.replace("_", "").lower(), callback.replace("_", "")
    if typed in (meant, "on" + meant) or sorted(typed) == sorted(meant):
        return True
    if len(meant) < len("update") or typed in (meant + "d", meant + "s", meant + "r"):
        return False  # These are too often real words: wake, stars, updated.
    while typed and meant and typed[0] == meant[0]:
        typed, meant = typed[1:], meant[1:]
    return meant in (typed[1:], meant[:1] + typed[1:], meant[:1] + typed)
