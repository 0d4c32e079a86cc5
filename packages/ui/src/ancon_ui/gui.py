"""Dear ImGui for `on_gui`: each widget takes a value and returns it as the user left it.

Labels show as typed. Two widgets with one label in one window need a `key` each, as does one whose label changes.
For anything else, call `slimgui.imgui` in the same place.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from typing import Any, TypeVar

import numpy as np
from slimgui import imgui

from ancon import ArgumentError, ArrayLike, Vec2Like, check, vec2, vec3, vec4
from ancon_scene import ColorLike, RenderTexture, Texture, TextureMap, rgba
from ancon_ui._imgui.context import GuiContext
from ancon_ui._imgui.strings import labelled, literal, sendable

__all__ = [
    "button",
    "checkbox",
    "choice",
    "color",
    "drag",
    "image",
    "input_text",
    "literal",
    "plot",
    "same_line",
    "separator",
    "slider",
    "text",
    "texture_id",
    "tree",
    "window",
]

_T = TypeVar("_T")
_Number = TypeVar("_Number", int, float)
_MAX_INT, _MAX_FLOAT = 2**30 - 1, 1e38  # ImGui refuses a slider that spans more than half its type.


def _label(label: object, key: object) -> str:
    GuiContext.current()
    return labelled(label, key) or "##"


@contextmanager
def _closed_by(close: Callable[[], None]) -> Iterator[None]:
    try:
        yield
    except BaseException:
        with suppress(RuntimeError):  # ImGui's error about what the block left open must not hide the real one.
            close()
        raise
    close()


@contextmanager
def window(
    title: str, *, position: Vec2Like | None = None, size: Vec2Like | None = None, key: object = None
) -> Iterator[bool]:
    """A window for the widgets in the block, which yields whether it is unfolded.

    `position` and `size` are in pixels, and hold until the user drags it. With no size, it fits what it holds.
    """
    name, flags = _label(title, key), imgui.WindowFlags.NO_FOCUS_ON_APPEARING
    place = None if position is None else _pair(position, "A window's position")
    if size is None:
        flags |= imgui.WindowFlags.ALWAYS_AUTO_RESIZE
    else:
        imgui.set_next_window_size(_pair(size, "A window's size"), imgui.Cond.ONCE)
    if place is not None:
        imgui.set_next_window_pos(place, imgui.Cond.ONCE)
    unfolded, _ = imgui.begin(name, flags=flags)
    with _closed_by(imgui.end):
        yield unfolded


@contextmanager
def tree(label: str, *, open: bool = False, key: object = None) -> Iterator[bool]:
    """A heading that folds, and yields whether it is unfolded: draw what is under it only if so."""
    flags = imgui.TreeNodeFlags.DEFAULT_OPEN if open else imgui.TreeNodeFlags.NONE
    unfolded = imgui.tree_node(_label(label, key), flags)
    with _closed_by(imgui.tree_pop) if unfolded else nullcontext():
        yield unfolded


def text(value: object, *, color: ColorLike | None = None) -> None:
    """Show `str(value)`."""
    GuiContext.current()
    if color is None:
        imgui.text(sendable(value))
    else:
        imgui.text_colored(_parts(color, "A text's color"), sendable(value))


def button(label: str, *, key: object = None) -> bool:
    """Whether it was clicked."""
    return imgui.button(_label(label, key))


def checkbox(label: str, value: bool, *, key: object = None) -> bool:
    """A tick box."""
    return imgui.checkbox(_label(label, key), check.flag(value, f"The value of {label!r}"))[1]


def slider(label: str, value: _Number, low: _Number, high: _Number, *, key: object = None) -> _Number:
    """A number from `low` to `high`: an integer, if all three are."""
    name, whole = _label(label, key), all(isinstance(part, int | np.integer) for part in (value, low, high))
    what, most = f"Each number of {label!r}", _MAX_INT if whole else _MAX_FLOAT
    numbers = [
        (int if whole else float)(check.number(part, what, least=-most, most=most)) for part in (value, low, high)
    ]
    widget: Any = imgui.slider_int if whole else imgui.slider_float
    changed, result = widget(name, *numbers, flags=imgui.SliderFlags.ALWAYS_CLAMP)
    return result if changed else value  # ImGui's floats have 32 bits, which would round a value nobody touched.


def drag(label: str, value: _T, *, speed: float = 0.1, key: object = None) -> _T:
    """A number, or a tuple or vector of 2 to 4, with no bounds. It changes by `speed` for each pixel dragged."""
    name, what, speed = _label(label, key), f"The value of {label!r}", check.number(speed, "speed", above=0)
    result: Any
    if isinstance(value, int | np.integer):
        changed, result = imgui.drag_int(name, check.integer(value, what, least=-(2**31), most=2**31 - 1), speed)
    elif isinstance(value, float | np.floating):
        changed, result = imgui.drag_float(name, check.number(value, what), speed)
    else:
        parts = check.array(value, what, (None,)).tolist()
        if not 2 <= len(parts) <= 4:
            raise ArgumentError(f"{what} must be a number, or 2 to 4 of them, not {len(parts)}.")
        changed, result = getattr(imgui, f"drag_float{len(parts)}")(name, tuple(parts), speed)
        result = next((kind(result) for kind in (vec2, vec3, vec4, list) if isinstance(value, kind)), result)
    return result if changed else value


def input_text(label: str, value: str, *, hint: str = "", key: object = None) -> str:
    """A line of text. `hint` shows while it is empty."""
    name, shown = _label(label, key), sendable(check.text(value, f"The value of {label!r}"))
    changed, result = imgui.input_text_with_hint(name, literal(hint), shown)
    return result if changed else value


def choice(label: str, value: _T, options: Sequence[_T], *, key: object = None) -> _T:
    """One of `options`, from a list that drops down."""
    if imgui.begin_combo(_label(label, key), literal(value)):
        for number, option in enumerate(options):
            if imgui.selectable(labelled(option, number), bool(option == value))[0]:
                value = option
        imgui.end_combo()
    return value


def color(label: str, value: ColorLike, *, key: object = None) -> ColorLike:
    """An sRGB colour, with alpha unless `value` has three parts. Once edited, it is a tuple."""
    name, parts = _label(label, key), _parts(value, f"The value of {label!r}")
    opaque = not isinstance(value, str) and len(value) == 3
    changed, result = imgui.color_edit3(name, parts[:3]) if opaque else imgui.color_edit4(name, parts)
    return tuple(min(max(part, 0.0), 1.0) for part in result) if changed else value


def plot(
    label: str, values: ArrayLike, *, low: float | None = None, high: float | None = None, height: float = 60
) -> None:
    """A line through `values`, between `low` and `high` or else their own extremes."""
    name, points = _label(label, None), check.array(values, f"The values of {label!r}", (None,))
    least, most = (imgui.FLT_MAX if end is None else check.number(end, "A plot's bound") for end in (low, high))
    imgui.plot_lines(name, points, None, least, most, (0, check.number(height, "A plot's height", above=0)))


def image(texture: Texture | RenderTexture, size: Vec2Like | None = None) -> None:
    """A picture, of its own size in pixels unless given."""
    number = texture_id(texture)
    imgui.image(number, _pair(texture.size if size is None else size, "An image's size"))


def _pair(value: Vec2Like, what: str) -> tuple[float, float]:
    x, y = check.vec2(value, what)
    return x, y


def _parts(value: ColorLike, what: str) -> tuple[float, float, float, float]:
    red, green, blue, alpha = rgba(value, what)
    return red, green, blue, alpha


def texture_id(texture: Texture | RenderTexture) -> int:
    """What slimgui's own calls take for `texture`. Ask in each frame that shows it."""
    return GuiContext.current().backend.texture_id(TextureMap(texture).texture)


def same_line() -> None:
    """Put the next widget to the right of the last."""
    GuiContext.current()
    imgui.same_line()


def separator() -> None:
    """A line across the window."""
    GuiContext.current()
    imgui.separator()
