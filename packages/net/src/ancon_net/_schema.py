"""`synced` and `@rpc`, and what they make of a class. A class that uses neither can never be named over the wire."""

import copy
import dataclasses
import functools
import inspect
import sys
import typing
import zlib
from collections.abc import Callable
from enum import Enum
from operator import attrgetter
from types import MethodType, SimpleNamespace
from typing import Any, Literal, NamedTuple, TypeVar, cast
from weakref import WeakKeyDictionary

from ancon import ArgumentError, Component, annotations_of, check, signature_of
from ancon_net._errors import NetError, ProtocolError
from ancon_net._limits import MAX_VALUE_BYTES
from ancon_net._session import CurrentSession
from ancon_net._wire.values import Codec, Range, References, codec_for, record

_T = TypeVar("_T")
_F = TypeVar("_F", bound=Callable[..., None])
_BY = "ancon_net.by"
marked: WeakKeyDictionary[type, None] = WeakKeyDictionary()  # The classes that use them, oldest first.


class _Marker:
    """Marks a class as networked. It is an attribute, since a dataclass with slots is a new class made from the old
    one's attributes, less its fields.
    """

    def __set_name__(self, owner: type, name: str) -> None:
        marked[owner] = None


class _Synced(dataclasses.Field[Any]):
    """The result of `synced`. A dataclass treats it as a field. In a plain class,
    it gives each instance the default.
    """

    __slots__ = ()

    def __set_name__(self, owner: type, name: str) -> None:
        self.name, marked[owner] = name, None
        owner._ancon_marker = _Marker()  # type: ignore[attr-defined]

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else vars(instance).setdefault(self.name, _default_of(self))


def synced(default: _T, *, by: Literal["server", "owner"] = "server") -> _T:
    """A field that every client sees: `points: int = synced(100)`. Each instance gets its own copy of a list.

    Only the server writes it, unless `by` is "owner": then the owner's client may as well.
    """
    metadata = {_BY: check.choice(by, "by", ("server", "owner"))}
    if isinstance(default, bool | int | float | str | bytes | Enum | None):
        field: Any = dataclasses.field(default=default, metadata=metadata)
    else:
        field = dataclasses.field(default_factory=functools.partial(copy.deepcopy, default), metadata=metadata)
    field.__class__ = _Synced
    return cast("_T", field)


def _default_of(field: Any) -> Any:
    return field.default_factory() if field.default is dataclasses.MISSING else field.default


class _Rpc:
    """Replaces an `@rpc` method in its class. Calling it sends the call to where it is to run."""

    def __init__(self, function: Callable[..., None], to: str, anyone: bool) -> None:
        self.function, self.to, self.anyone = function, to, anyone
        functools.update_wrapper(self, function)

    def __set_name__(self, owner: type, name: str) -> None:
        self.name, marked[owner] = name, None

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __call__(self, component: Component, /, *args: object, **kwargs: object) -> None:
        schema = schema_of(type(component))
        method = schema.methods_by_name.get(self.name)
        if method is None or getattr(type(component), self.name) is not self:  # An override calls it by `super()`.
            self.function(component, *args, **kwargs)
            return
        try:
            bound = method.signature.bind(component, *args, **kwargs)
        except TypeError as error:
            raise ArgumentError(f"{method.title} was called wrongly: {error}.") from None
        bound.apply_defaults()
        component.app[CurrentSession].session.call(component, method, list(bound.arguments.values())[1:])


def rpc(*, to: Literal["server", "owner", "everyone"], anyone: bool = False) -> Callable[[_F], _F]:
    """Makes a component's method run elsewhere. It returns nothing, and each parameter needs an annotation.

    A client may call one that goes to the server if it owns the entity, if nobody does, or with `anyone`.
    Only the server may call the others.
    """
    check.choice(to, "to", ("server", "owner", "everyone"))
    if check.flag(anyone, "anyone") and to != "server":
        raise ArgumentError(f"anyone=True is for calls to the server. Have one of those make the call to {to!r}.")

    def mark(function: _F) -> _F:
        if inspect.isgeneratorfunction(function) or inspect.iscoroutinefunction(function):
            raise ArgumentError(f"{function.__qualname__} yields or is async, so it would never run. Make it plain.")
        return cast("_F", _Rpc(function, to, anyone))

    return mark


class Field(NamedTuple):
    name: str
    title: str
    codec: Codec
    by_owner: bool
    default: Any

    def encode(self, value: object, references: References) -> bytes:
        return _within_limit(self.codec.encode(value, references), self.title)


class Method(NamedTuple):
    key: int  # Its schema's key.
    number: int
    title: str
    name: str
    signature: inspect.Signature
    codec: Codec
    to: str
    anyone: bool

    def encode(self, arguments: list[Any], references: References) -> bytes:
        return _within_limit(self.codec.encode(arguments, references), f"The call of {self.title}")

    def run(self, component: Component, arguments: Any) -> None:
        bound = self.signature.bind_partial()
        bound.arguments.update(zip(self.signature.parameters, (component, *arguments), strict=True))
        # It is looked up each time, since hot reload may have replaced it.
        getattr(type(component), self.name).function(*bound.args, **bound.kwargs)


def _within_limit(data: bytes, title: str) -> bytes:
    if len(data) > MAX_VALUE_BYTES:
        raise ArgumentError(f"{title} takes {len(data):,} bytes, and the limit is {MAX_VALUE_BYTES:,}. Split it.")
    return data


class Schema:
    """A class's networked fields and methods. `key` is a hash of its name and all that it sends, so builds that differ
    cannot talk.
    """

    def __init__(self, cls: type[Component]) -> None:
        self.cls = cls
        members = {name: one for base in reversed(cls.__mro__) for name, one in vars(base).items()}
        members |= getattr(cls, "__dataclass_fields__", {})
        shapes: list[object] = [cls.__name__]
        self.fields: list[Field] = []
        for name, member in sorted(members.items()):
            if isinstance(member, dataclasses.Field) and _BY in member.metadata:
                default, title = _default_of(member), f"{cls.__name__}.{name}"
                hint = _field_hint(cls, name, title) or type(default)
                self.fields.append(Field(name, title, codec_for(hint, title), member.metadata[_BY] == "owner", default))
                shapes.append((name, _shape(hint), member.metadata[_BY]))
        calls = {name: one for name, one in sorted(members.items()) if isinstance(one, _Rpc)}
        hints = {name: _parameter_hints(one.function, f"{cls.__name__}.{name}") for name, one in calls.items()}
        codecs = {name: [codec_for(hint, what) for what, hint in hints[name].items()] for name in calls}
        shapes += [(name, one.to, [*map(_shape, hints[name].values())]) for name, one in calls.items()]
        self.command: Codec | None = None
        if getattr(cls, "_ancon_predicted", False):
            title, hint = next(iter(_parameter_hints(members["simulate"], f"{cls.__name__}.simulate", 1).items()))
            self.command = codec_for(hint, title)
            shapes.append(_shape(hint))
        self.key = zlib.crc32(repr(shapes).encode())
        self.methods = [
            Method(
                self.key,
                number,
                title := f"{cls.__name__}.{name}",
                name,
                signature_of(one.function),
                record(codecs[name], title),
                one.to,
                one.anyone,
            )
            for number, (name, one) in enumerate(calls.items())
        ]
        self.methods_by_name = dict(zip(calls, self.methods, strict=True))
        names = [field.name for field in self.fields]
        self.read: Callable[[Any], Any] | None = attrgetter(*names, "__class__") if names else None  # Always a tuple.


def schema_of(cls: Any) -> Schema:
    schema: Schema | None = vars(cls).get("_ancon_schema")
    if schema is None:
        schema = cls._ancon_schema = Schema(cls)
    return schema


def is_networked(component: Component) -> bool:
    return any(base in marked for base in type(component).__mro__)


def find_schema(module: str, name: str, key: int) -> Schema:
    """Find a schema among the game's classes. The module only breaks ties, since one side's may be `__main__`."""
    found, stack = [], list(marked)
    while stack:
        cls = stack.pop()
        stack += type.__subclasses__(cls)  # So the newest comes first, as after a class is defined again.
        if cls.__name__ == name and issubclass(cls, Component) and schema_of(cls).key == key:
            found.append(cls)
    if not found:
        raise ProtocolError(
            f"The server has a component {name!r:.80} that this game lacks, or has with other synced fields or calls. "
            "Run the same version on both sides, and import that class."
        )
    return schema_of(next((cls for cls in found if cls.__module__ == module), found[0]))


def _resolved(annotation: object, module: str, title: str) -> Any:
    """Resolve a single annotation, so that another one which names something local or unimported does not matter."""
    try:
        holder = SimpleNamespace(__annotations__={"it": annotation})
        names = vars(sys.modules[module]) if module in sys.modules else {}
        return typing.get_type_hints(holder, names, include_extras=True)["it"]
    except NameError as error:
        raise NetError(f"The annotation of {title} cannot be read: {error}. Define that in the module.") from None


def _field_hint(cls: type, name: str, title: str) -> Any:
    for base in cls.__mro__:
        if name in (annotations := annotations_of(base)):
            return _resolved(annotations[name], base.__module__, title)
    return None


def _parameter_hints(function: Callable[..., object], title: str, count: int | None = None) -> dict[str, Any]:
    hints = {}
    for parameter in list(signature_of(function).parameters.values())[1:][:count]:
        what = f"The argument {parameter.name!r} of {title}"
        if parameter.annotation is parameter.empty or parameter.kind in (
            parameter.VAR_POSITIONAL,
            parameter.VAR_KEYWORD,
        ):
            raise NetError(f"{what} needs an annotation such as `int`, by which it is checked, and cannot have stars.")
        hints[what] = _resolved(parameter.annotation, function.__module__, what)
    return hints


def _shape(hint: Any) -> object:
    """An annotation without modules' names, and with the fields of its dataclasses and the members of its enums."""
    if inner := typing.get_args(hint):
        origin = typing.get_origin(hint)
        if origin is typing.Annotated:
            inner = (inner[0], *(one for one in inner if isinstance(one, Range)))
        return [origin.__name__ if origin in (list, tuple, dict) else "", *map(_shape, inner)]
    if not isinstance(hint, type):
        return repr(hint)
    if issubclass(hint, Enum):
        return list(hint.__members__)
    if not issubclass(hint, Component) and (dataclasses.is_dataclass(hint) or issubclass(hint, tuple)):
        return [(name, _shape(one)) for name, one in typing.get_type_hints(hint, include_extras=True).items()]
    return hint.__name__
