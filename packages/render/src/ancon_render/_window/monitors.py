"""GLFW's monitors. Their handles become invalid when one is unplugged, so none is kept."""

from typing import Any

from ancon_render._window.glfw_library import glfw
from ancon_scene import Monitor, VideoMode


def list_monitors() -> tuple[Monitor, ...]:
    return tuple(map(_describe, glfw.get_monitors()))


def choose_monitor(index: int | None, window: tuple[int, int, int, int]) -> Any:
    """That one if it is plugged in, or else the nearest to the window; or None if there is none."""
    monitors, (x, y, width, height) = glfw.get_monitors(), window
    if index is not None and index < len(monitors):
        return monitors[index]

    def distance(monitor: Any) -> float:
        (left, top), (across, down) = glfw.get_monitor_pos(monitor), glfw.get_video_mode(monitor).size
        return float(abs(left + across / 2 - x - width / 2) + abs(top + down / 2 - y - height / 2))

    return min(monitors, key=distance, default=None)


def centred_on(monitor: Any, width: int, height: int) -> tuple[int, int, int, int]:
    left, top, across, down = glfw.get_monitor_workarea(monitor)
    return left + max(across - width, 0) // 2, top + max(down - height, 0) // 2, width, height


def current_mode(monitor: Any) -> VideoMode:
    return _mode(glfw.get_video_mode(monitor))


def _describe(monitor: Any) -> Monitor:
    name, now = (glfw.get_monitor_name(monitor) or b"Monitor").decode(errors="replace"), current_mode(monitor)
    offered = {now, *map(_mode, glfw.get_video_modes(monitor))}  # Some differ only in their bits a pixel.
    modes = sorted(offered, key=lambda mode: (mode.width * mode.height, *mode), reverse=True)
    return Monitor(name, glfw.get_monitor_pos(monitor), glfw.get_monitor_content_scale(monitor)[0], now, tuple(modes))


def _mode(mode: Any) -> VideoMode:
    return VideoMode(mode.size.width, mode.size.height, max(mode.refresh_rate, 0))
