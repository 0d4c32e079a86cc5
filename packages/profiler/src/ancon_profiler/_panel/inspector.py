"""Shows the selected entity's fields, and sets those that the user edits."""

import inspect
import math
import reprlib
from collections.abc import Iterator
from enum import Enum
from typing import Any

from pyglm import glm
from slimgui import imgui

from ancon import Component, annotations_of, euler, quat, vec2, vec3, vec4
from ancon_profiler._panel.selection import Selection
from ancon_scene import Material
from ancon_ui import gui

_INHERITED = frozenset(dir(Component)) - {"enabled"}
_LABEL_WIDTH = 125
_LARGEST = 2**31 - 1  # The largest value that ImGui's numbers hold.


def fields(holder: object) -> Iterator[str]:
    """The names of its public attributes, checked fields and properties that can be set."""
    names = dict.fromkeys(getattr(holder, "__dict__", ()))
    for kind in reversed(type(holder).__mro__):
        for name, member in vars(kind).items():
            settable = isinstance(member, property) and member.fset is not None
            if settable or inspect.ismemberdescriptor(member) or isinstance(member, bool | int | float | str):
                names[name] = None
    return (name for name in names if not name.startswith("_") and name not in _INHERITED)


def _is_float(holder: object, name: str) -> bool:
    """Whether the field is annotated as a float, as in `speed: float = 90`,
    and so should not be edited in whole steps.
    """
    return any(annotations_of(kind).get(name) in (float, "float") for kind in type(holder).__mro__)


def _like(old: Any, new: Any) -> Any:
    """Convert a widget's plain tuple back to the vector or named tuple that the game's code expects."""
    if isinstance(old, vec2 | vec3 | vec4):
        return (vec2, vec3, vec4)[len(old) - 2](*new)
    return old._make(new) if hasattr(old, "_make") else new


class Inspector:
    def __init__(self, selection: Selection) -> None:
        self._selection = selection
        # The last rejected edit: the holder's id, the field, and the reason.
        self._rejected: tuple[int, str, str] | None = None
        self._angles: dict[tuple[int, str], tuple[quat, vec3]] = {}

    def show(self) -> None:
        selection, entity = self._selection, self._selection.entity
        if entity is None:
            gui.text("Click something, or choose it above.")
            return
        imgui.push_item_width(-_LABEL_WIDTH)
        selection.mode = gui.choice("gizmo", selection.mode, ("translate", "rotate", "scale"))
        selection.space = gui.choice("gizmo space", selection.space, ("world", "local"))
        gui.separator()
        for holder, names in (
            (entity, ("name", "tag", "active")),
            (entity.transform, ("position", "rotation", "scale")),
        ):
            for name in names:
                self._field(holder, name)
        gui.text(f"layer: {entity.layer}")  # Read-only, since typing a name would use up a layer with each letter.
        for number, component in enumerate(entity.get_all(Component)):
            self._section(type(component).__name__, component, number, open=True)
        imgui.pop_item_width()

    def _section(self, title: str, holder: object, key: object, *, open: bool) -> None:
        with gui.tree(title, open=open, key=key) as unfolded:
            for name in fields(holder) if unfolded else ():
                self._field(holder, name)

    def _field(self, holder: object, name: str) -> None:
        try:
            value = getattr(holder, name)
        except Exception as error:  # A game's property may raise anything, and an unset slot does.
            gui.text(f"{name}: {error!r}")
            return
        if type(value) is int and abs(value) <= _LARGEST and _is_float(holder, name):
            value = float(value)
        edited = self._edited(name, value, (id(holder), name))
        try:
            if edited is not value:
                setattr(holder, name, edited)
                self._rejected = None
        except Exception as error:  # A mistaken edit must not end the game.
            self._rejected = (id(holder), name, str(error) or repr(error))
        if self._rejected and self._rejected[:2] == (id(holder), name):
            imgui.push_text_wrap_pos(0)
            gui.text(self._rejected[2], color="#ff8a70")
            imgui.pop_text_wrap_pos()

    def _edited(self, name: str, value: Any, key: tuple[int, str]) -> Any:
        """`value` itself, unless the user changed it."""
        if isinstance(value, bool):
            return gui.checkbox(name, value)
        if isinstance(value, Enum):
            return gui.choice(name, value, list(type(value)))
        if isinstance(value, str):
            return gui.input_text(name, value)
        if isinstance(value, quat) and math.isfinite(glm.length(quat(value))):
            return self._edit_rotation(name, value, key)
        if isinstance(value, Material):
            self._section(name, value, None, open=False)
            return value
        parts = list(value) if isinstance(value, vec2 | vec3 | vec4 | tuple) and 2 <= len(value) <= 4 else [value]
        if not all(isinstance(part, int | float) and abs(part) <= _LARGEST for part in parts):
            gui.text(f"{name}: {reprlib.repr(value)}")
            return value
        if len(parts) > 2 and name.endswith(("color", "tint", "emissive")) and 0 <= min(parts) <= max(parts) <= 1:
            edited = gui.color(name, value)
        else:
            edited = gui.drag(name, value, speed=0.2 if isinstance(value, int) else 0.02)
        return edited if edited is value else _like(value, edited)

    def _edit_rotation(self, name: str, value: quat, key: tuple[int, str]) -> quat:
        """Edit a rotation as pitch, yaw and roll. The last typed angles are kept, since several triples give one
        rotation.
        """
        known, angles = self._angles.get(key, (None, None))
        if known is None or angles is None or abs(glm.dot(known, quat(value))) < 1 - 1e-6:
            m = glm.mat3_cast(value)
            pitch = math.asin(max(-1.0, min(-m[2, 1], 1.0)))
            radians = (pitch, math.atan2(m[2, 0], m[2, 2]), math.atan2(m[0, 1], m[1, 1]))
            angles = vec3(*(math.degrees(angle) + 0.0 for angle in radians))
        edited = gui.drag(name, angles, speed=0.5)
        if edited is angles:
            return value
        turned = euler(pitch=edited.x, yaw=edited.y, roll=edited.z)
        self._angles = {key: (turned, edited)}
        return turned
