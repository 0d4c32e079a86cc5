"""Draws the eyes, and mirrors them to the window."""

from collections.abc import Sequence
from dataclasses import replace

from pyglm import glm

from ancon import App, LayerMask
from ancon_scene import Camera, Display, RenderTexture, Scene, View
from ancon_xr._rig.head import XrHead
from ancon_xr._rig.origin import TrackingRig
from ancon_xr._tracking import SIDES, Eye


class Stereo:
    def __init__(self, app: App) -> None:
        self._app, self._rig = app, app[TrackingRig]
        self._shots: list[tuple[Camera, XrHead]] = []
        self._hid_overlays = False

    def claim(self, dt: float) -> None:
        """Keep the heads' cameras from drawing to the window until `unclaim`. Scripts and saves see no change."""
        self.unclaim()
        if self._rig.running:
            heads = {part.entity: part for part in self._rig.parts.values() if isinstance(part, XrHead)}
            self._shots = [(camera, heads[camera.entity]) for camera in self._shown() if camera.entity in heads]
            for camera, _ in self._shots:
                camera.auto_draw = False

    def unclaim(self) -> None:
        while self._shots:
            self._shots.pop()[0].auto_draw = True

    def draw(self, targets: Sequence[RenderTexture]) -> None:
        display, eyes, shots = self._app[Display], self._rig.tracking.eyes, self._shots
        filled: set[int] = set()
        for camera, head in shots:
            sides = [number for number, side in enumerate(SIDES) if head.target_eye in (side, "both")]
            if camera.clear not in ("all", "color"):
                self._clear_to_black(set(sides) - filled, targets)
            base = camera.view(1.0)
            display.draw_views([(_view(base, camera, head, eyes[side]), targets[side]) for side in sides])
            filled.update(sides)
        self._clear_to_black({0, 1} - filled, targets)
        self._mirror(display, shots[0][1] if shots else None, targets)

    def release(self) -> None:
        self.unclaim()
        self._hide_overlays(False)

    def _shown(self) -> list[Camera]:
        """The cameras that draw to the window, in order."""
        return [camera for camera in self._app[Scene].cameras if camera.auto_draw and camera.target is None]

    def _clear_to_black(self, sides: set[int], targets: Sequence[RenderTexture]) -> None:
        """Clear a swapchain image, which still holds an old frame."""
        for side in sides:
            nothing = View(glm.mat4(), glm.ortho(-1, 1, -1, 1, 0, 1), culling_mask=LayerMask(), post=False)
            self._app[Display].draw(replace(nothing, clear_color=glm.vec4(0, 0, 0, 1)), targets[side])

    def _mirror(self, display: Display, head: XrHead | None, targets: Sequence[RenderTexture]) -> None:
        cameras = self._shown()
        covered = any(camera.viewport == (0, 0, 1, 1) and camera.clear in ("all", "color") for camera in cameras)
        mirroring = head is not None and head.mirror != "none" and not covered and display.auto_present
        self._hide_overlays(mirroring and head is not None and not head.mirror_overlays)
        if head is None or not mirroring:
            return
        shown = targets if head.mirror == "both" else [targets[SIDES.index(head.mirror)]]
        # One eye is cropped to fill the window, and two are shown whole.
        shape = len(shown) * shown[0].size[0] / shown[0].size[1] / (display.size[0] / display.size[1])
        width = min(shape, 1) if len(shown) == 2 else max(shape, 1)
        for number, target in enumerate(shown):
            part, height = width / len(shown), width / shape
            display.blit(target, ((1 - width) / 2 + number * part, (1 - height) / 2, part, height))
        for camera in cameras:  # Insets, which the mirror has just covered.
            display.draw(camera)

    def _hide_overlays(self, hide: bool) -> None:
        """Hide the overlays. Those that the game has hidden itself stay hidden afterwards."""
        if hide != self._hid_overlays and (not hide or self._app[Display].show_overlays):
            self._hid_overlays, self._app[Display].show_overlays = hide, not hide


def _view(base: View, camera: Camera, head: XrHead, eye: Eye) -> View:
    """An eye's view, from the origin's current pose, so that moving the origin in `late_update` shows in this frame."""
    matrix = glm.inverse(head._origin_matrix() * eye.pose.matrix)
    return replace(base, matrix=matrix, projection=eye.projection(max(camera.near, 1e-3), camera.far))
