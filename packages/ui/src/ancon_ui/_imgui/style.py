"""The default look of panels."""

from pathlib import Path

import font_roboto  # type: ignore[import-untyped]
from slimgui import imgui

from ancon_scene import rgba

_FONT_SIZE = 15.0
# Opaque: overlays blend in linear light, where ImGui's own see-through colours wash out.
_COLORS = {
    "#1b1f27": ("WINDOW_BG", "POPUP_BG", "TITLE_BG_COLLAPSED", "SCROLLBAR_BG"),
    "#252b36": ("TITLE_BG", "MENU_BAR_BG", "TABLE_HEADER_BG"),
    "#303846": ("FRAME_BG", "HEADER", "TAB", "TITLE_BG_ACTIVE", "BORDER", "SEPARATOR", "RESIZE_GRIP"),
    "#3d4759": ("FRAME_BG_HOVERED", "BUTTON", "HEADER_HOVERED", "SCROLLBAR_GRAB"),
    "#4a5870": ("FRAME_BG_ACTIVE", "BUTTON_HOVERED", "HEADER_ACTIVE", "TAB_HOVERED", "TAB_SELECTED"),
    "#3f7fe0": ("SLIDER_GRAB", "BUTTON_ACTIVE", "PLOT_HISTOGRAM"),
    "#7db0ff": ("CHECK_MARK", "SLIDER_GRAB_ACTIVE", "PLOT_LINES"),
    "#ffffff02": ("TABLE_ROW_BG_ALT",),
}


def apply_style(scale: float) -> None:
    """Give the current context its font, colours and sizes."""
    imgui.get_io().fonts.add_font_from_memory_ttf(Path(font_roboto.Roboto).read_bytes(), _FONT_SIZE)
    style = imgui.get_style()
    style.window_rounding, style.frame_rounding, style.grab_rounding, style.popup_rounding = 6, 3, 3, 3
    style.scale_all_sizes(scale)
    style.font_scale_main = scale
    for color, names in _COLORS.items():
        red, green, blue, alpha = rgba(color)
        for name in names:
            style.colors[getattr(imgui.Col, name)] = red, green, blue, alpha
