"""The panel's windows."""

import time

from slimgui import imgui

from ancon import App
from ancon_profiler._panel.hierarchy import HierarchyPanel
from ancon_profiler._panel.inspector import Inspector
from ancon_profiler._panel.selection import Selection
from ancon_profiler._profiler import Profiler
from ancon_profiler._report import ScopeTime
from ancon_scene import Display
from ancon_ui import gui

_WIDTH, _MARGIN = 340, 8
_REFRESH = 0.5  # Seconds between new figures, which could not be read any faster.
_MEAN_OF = 30  # Frames.
_TOO_SMALL = 0.005  # Milliseconds.


class ProfilerPanel:
    """Records for as long as it is open."""

    def __init__(self, app: App, profiler: Profiler) -> None:
        self._app, self._profiler = app, profiler
        self._was_enabled, profiler.enabled = profiler.enabled, True
        self._selection = Selection(app)
        self._hierarchy = HierarchyPanel(app.world, self._selection)
        self._inspector = Inspector(self._selection)
        self._report: ScopeTime | None = None
        self._reported = 0.0

    def show(self) -> None:
        width, height = (self._app.get(Display) or self._app).size
        right, split = max(width - _WIDTH - _MARGIN, 0), height * 0.35
        self._selection.update()
        for title, position, tall, fill in (
            ("Profiler", (_MARGIN, _MARGIN), height - 2 * _MARGIN, self._timings),
            ("Entities", (right, _MARGIN), split, self._hierarchy.show),
            ("Inspector", (right, split + 2 * _MARGIN), height - split - 3 * _MARGIN, self._inspector.show),
        ):
            with gui.window(title, position=position, size=(_WIDTH, tall), key=f"ancon.{title}") as unfolded:
                if unfolded:
                    fill()

    def close(self) -> None:
        self._selection.close()
        self._profiler.enabled = self._was_enabled or self._profiler.tracing

    def _timings(self) -> None:
        profiler = self._profiler
        if self._report is None or time.monotonic() - self._reported > _REFRESH:
            self._report, self._reported = profiler.report(_MEAN_OF), time.monotonic()
        if self._report is not None:
            times = profiler.frame_ms
            gui.text(f"{self._report.ms:.2f} ms a frame, at worst {max(times):.1f}")
            imgui.set_next_item_width(-1)
            gui.plot("", times, low=0, height=50)
            _scope(self._report, depth=0)
        with gui.tree("Counts", open=True) as unfolded:
            for name, value in sorted(self._app.stats.items()) if unfolded else ():
                gui.text(name)
                _right_aligned(f"{value:,.2f}".removesuffix(".00"))
        with gui.tree("Host") as unfolded:
            for name, figure in profiler.host._asdict().items() if unfolded else ():
                gui.text(f"{name}: {round(figure) if isinstance(figure, float) else figure}")


def _scope(scope: ScopeTime, depth: int) -> None:
    children = [child for child in scope.children if child.ms >= _TOO_SMALL]
    if not children:
        imgui.bullet()
        gui.text(scope.name)
        _right_aligned(f"{scope.ms:.2f}")
        return
    with gui.tree(scope.name, open=depth < 2) as unfolded:
        _right_aligned(f"{scope.ms:.2f}")
        for child in children if unfolded else ():
            _scope(child, depth + 1)


def _right_aligned(text: str) -> None:
    imgui.same_line()
    slack = imgui.get_content_region_avail()[0] - imgui.calc_text_size(text)[0]
    imgui.set_cursor_pos_x(imgui.get_cursor_pos_x() + max(slack, 0))
    gui.text(text)
