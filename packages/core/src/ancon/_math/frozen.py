"""Read-only vectors, quaternions, matrices and arrays.

The engine hands out copies. If they were mutable, `transform.position.x = 5` would change a
temporary and nothing else, so they refuse. `+=` makes a new value, which Python then assigns.
"""

import copy
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar, cast

import numpy as np
from pyglm.glm import mat4, quat, vec2, vec3, vec4

from ancon._errors import FrozenError
from ancon._math.types import AnyArray

_T = TypeVar("_T", bound=vec2 | vec3 | vec4 | quat | mat4 | AnyArray)
_OPERATORS = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "matmul")


def _as_quats(name: str) -> Any:
    """PyGLM recognises a subclass only by its four floats, and so would multiply a frozen quat as a vec4."""
    operator = getattr(quat, name)
    return lambda self, other: operator(quat(self), quat(other) if type(other) is FrozenQuat else other)


def _frozen_class(base: type) -> type:
    name = base.__name__

    def refuse(self: object, *_: object) -> NoReturn:
        raise FrozenError(
            f"This {name} is a frozen copy, so changing part of it would have no effect. "
            f"Assign a whole new value, or edit a copy made with {name}(value) and assign that."
        )

    def column(self: mat4, index: Any) -> Any:
        value = mat4(self)[index]  # A column is a live reference into its matrix, so it must be frozen too.
        return value if isinstance(value, float) else FrozenVec4(value)

    members: dict[str, object] = {
        "__slots__": (),
        "__setattr__": refuse,
        "__setitem__": refuse,
        "__repr__": lambda self: repr(base(self)),
        "__str__": lambda self: str(base(self)),
        "__reduce__": lambda self: (_unpickle, (name, tuple(self))),
        "__copy__": lambda self: self,
        "__deepcopy__": lambda self, _: self,
    }
    for operator in _OPERATORS:
        forward, reflected, in_place = (f"__{prefix}{operator}__" for prefix in ("", "r", "i"))
        if base is quat and hasattr(base, forward):
            members |= {forward: _as_quats(forward), reflected: _as_quats(reflected)}
        if hasattr(base, in_place):
            members[in_place] = members.get(forward, getattr(base, forward))
    if base is mat4:
        members |= {"__getitem__": column, "__iter__": lambda self: (self[index] for index in range(4))}
    else:
        members["to_tuple"] = lambda self: (*self,)  # PyGLM's own version leaks the floats.
    return type(f"Frozen{name.capitalize()}", (base,), members)


if TYPE_CHECKING:
    FrozenVec2, FrozenVec3, FrozenVec4, FrozenQuat, FrozenMat4 = vec2, vec3, vec4, quat, mat4
else:
    FrozenVec2, FrozenVec3, FrozenVec4, FrozenQuat, FrozenMat4 = map(_frozen_class, (vec2, vec3, vec4, quat, mat4))


class FrozenArray(np.ndarray[Any, Any]):
    """A read-only array whose `+=` makes a new array. Its copies and results are writable."""

    def __setitem__(self, key: Any, value: Any) -> None:
        if not self.flags.writeable:
            raise FrozenError(
                "This array is frozen, so changing part of it would have no effect. Edit array.copy(), and assign that."
            )
        super().__setitem__(key, value)

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        plain = array.view(np.ndarray)
        return plain[()] if plain.ndim == 0 else plain

    def __deepcopy__(self, memo: object) -> Any:
        return self.copy() if self.flags.writeable else freeze(self.copy())

    def __repr__(self) -> str:
        return repr(self.view(np.ndarray))


def _copy_on_write(operator: str) -> Any:
    in_place, fresh = getattr(np.ndarray, f"__i{operator}__"), getattr(np.ndarray, f"__{operator}__")
    return lambda self, other: (in_place if self.flags.writeable else fresh)(self, other)


for _operator in _OPERATORS:
    setattr(FrozenArray, f"__i{_operator}__", _copy_on_write(_operator))

FROZEN: dict[type, Any] = {vec2: FrozenVec2, vec3: FrozenVec3, vec4: FrozenVec4, quat: FrozenQuat, mat4: FrozenMat4}

# PyGLM's own deep copy leaks the original, and a snapshot deep-copies every vector in the world.
getattr(copy, "_deepcopy_dispatch", {}).update(dict.fromkeys(FROZEN, lambda value, _: type(value)(value)))


def freeze(value: _T) -> _T:
    """A read-only copy of a vector, quaternion or matrix, or a read-only view of an array."""
    if isinstance(value, np.ndarray):
        view = value.view(FrozenArray)
        view.setflags(write=False)
        return cast("_T", view)
    frozen = FROZEN.get(type(value))
    return value if frozen is None else cast("_T", frozen(value))


def _unpickle(name: str, parts: tuple[Any, ...]) -> Any:
    """PyGLM's own pickles import it by a name that it has deprecated."""
    return next(frozen(*parts) for base, frozen in FROZEN.items() if base.__name__ == name)


ZERO: vec3 = FrozenVec3(0, 0, 0)
"""The origin."""
ONE: vec3 = FrozenVec3(1, 1, 1)
"""The scale that changes nothing."""
RIGHT: vec3 = FrozenVec3(1, 0, 0)
"""+X."""
LEFT: vec3 = FrozenVec3(-1, 0, 0)
"""-X."""
UP: vec3 = FrozenVec3(0, 1, 0)
"""+Y."""
DOWN: vec3 = FrozenVec3(0, -1, 0)
"""-Y."""
FORWARD: vec3 = FrozenVec3(0, 0, -1)
"""-Z, where cameras and lights point."""
BACK: vec3 = FrozenVec3(0, 0, 1)
"""+Z."""
