"""The scene of `ancon view`."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ancon import AnyArray, Behaviour, Entity, Key, MouseButton, euler, vec3
from ancon_models._animation.animator import Animator
from ancon_models._instance import ModelInstance
from ancon_scene import Camera, Draw, Light, MeshRenderer, Skybox

_FOV = 35.0  # Degrees: a long lens, which distorts little.
_MARGIN = 1.12
_POSES_FRAMED = 8
_DEGREES_PER_PIXEL = 0.3
_ZOOM_PER_NOTCH = 0.88


@dataclass
class Orbit(Behaviour):
    """Circles its camera around `center` with the left button, pans with the others, and zooms with the wheel."""

    center: vec3
    radius: float
    distance: float
    yaw: float
    pitch: float

    def awake(self) -> None:
        self._place()

    def update(self, dt: float) -> None:
        controls = self.app.input
        moved = controls.cursor_delta
        if controls.down(MouseButton.LEFT):
            self.yaw -= moved.x * _DEGREES_PER_PIXEL
            self.pitch = max(-90.0, min(self.pitch + moved.y * _DEGREES_PER_PIXEL, 90.0))
        elif controls.down(MouseButton.RIGHT) or controls.down(MouseButton.MIDDLE):
            metres_per_pixel = 2 * self.distance * math.tan(math.radians(_FOV / 2)) / self.app.size[1]
            self.center = (
                self.center + (self.transform.up * moved.y - self.transform.right * moved.x) * metres_per_pixel
            )
        zoomed = self.distance * _ZOOM_PER_NOTCH**controls.wheel.y
        self.distance = max(self.radius / 100, min(zoomed, self.radius * 100))
        self._place()

    def _place(self) -> None:
        self.transform.rotation = euler(pitch=-self.pitch, yaw=self.yaw)
        self.transform.position = self.center - self.transform.forward * self.distance
        camera = self.entity[Camera]
        camera.near, camera.far = self.distance / 50, self.distance + self.radius * 4


@dataclass
class ClipPlayer(Behaviour):
    """Plays its entity's clips: the arrow keys choose one, and Space pauses."""

    clip: str
    paused_at: float | None = None

    def awake(self) -> None:
        self.entity[Animator].play_at(self.clip, seconds=self.paused_at or 0)
        self.entity[Animator].paused = self.paused_at is not None

    def update(self, dt: float) -> None:
        animator, controls = self.entity[Animator], self.app.input
        if step := controls.pressed(Key.RIGHT) - controls.pressed(Key.LEFT):
            names = list(animator.clips)
            self.clip, animator.paused = names[(names.index(self.clip) + step) % len(names)], False
            animator.cross_fade(self.clip, 0.2)
        if controls.pressed(Key.SPACE):
            animator.paused = not animator.paused

    def on_gui(self) -> None:
        if not self.app.headless:
            names = list(self.entity[Animator].clips)
            place = f"{names.index(self.clip) + 1} of {len(names)}"
            self.app[Draw].text(f"{self.clip} ({place})\nLeft, Right: clip   Space: pause", (12, 12))


class VariantChooser(Behaviour):
    """V shows its model's next variant."""

    def update(self, dt: float) -> None:
        if self.app.input.pressed(Key.V):
            instance = self.entity[ModelInstance]
            instance.variant = dict(pairwise([None, *instance.model.variants])).get(instance.variant)

    def on_gui(self) -> None:
        if not self.app.headless:
            name = self.entity[ModelInstance].variant or "Usual materials"
            self.app[Draw].text(f"{name}   V: variant", (12, self.app.size[1] - 32))


def stage(model: Entity, yaw: float, pitch: float) -> None:
    """Add a sky, a sun and a camera that frames `model`."""
    world, points = model.world, _extent(model)
    center = (points.min(axis=0) + points.max(axis=0)) / 2
    radius = float(np.linalg.norm(points - center, axis=1).max()) or 1.0
    width, height = world.app.size
    across, up, toward = (
        np.array(euler(pitch=-pitch, yaw=yaw) * vec3(axis)) @ (points - center).T for axis in np.eye(3)
    )
    spread = np.maximum(np.abs(across) * height / width, np.abs(up)) * _MARGIN
    distance = max(float((toward + spread / math.tan(math.radians(_FOV / 2))).max()), radius)
    world.spawn("Sky", Skybox())
    world.spawn("Sun", Light.directional(shadows=True), rotation=euler(pitch=-45, yaw=yaw - 40))
    world.spawn("Camera", Camera.perspective(_FOV), Orbit(vec3(*center.tolist()), radius, distance, yaw, pitch))


def _extent(model: Entity) -> AnyArray:
    """(n, 3): the points that must be in view, all through the clip if one is running."""
    renderers = [renderer for renderer in model.get_all_in_children(MeshRenderer) if renderer.enabled]
    animator = model.get(Animator)
    clouds = [renderer.world_vertices() for renderer in renderers]
    if animator is not None and animator.current is not None and not animator.paused:
        for sample in reversed(range(_POSES_FRAMED)):  # Ending where it began.
            animator.normalized_time = sample / _POSES_FRAMED
            clouds += [renderer.world_vertices() for renderer in renderers]
    points = np.concatenate([np.zeros((0, 3)), *clouds])
    points = points[np.isfinite(points).all(axis=1)]
    return points if len(points) else np.zeros((1, 3))
