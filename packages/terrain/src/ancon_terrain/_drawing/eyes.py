"""What levels of detail need to know of the cameras."""

from typing import NamedTuple

from pyglm import glm

from ancon import App
from ancon_scene import Display, Scene


class Eye(NamedTuple):
    position: glm.dvec3
    focal_length: float
    """The pixels that one metre covers at a distance of one metre, or at any distance in an orthographic view."""
    orthographic: bool
    layers: int


def eyes_of(app: App) -> list[Eye]:
    display, eyes = app[Display], []
    for camera in app[Scene].cameras:
        view, size = camera.view(1), camera.target.size if camera.target else display.resolution or display.pixel_size
        focal_length = abs(view.projection[1, 1]) * size[1] * camera.viewport.w / 2
        layers = app.world.layers.bits(camera.culling_mask)
        eyes.append(Eye(glm.dvec3(view.position), focal_length, view.orthographic, layers))
    return eyes


def seeing(eyes: list[Eye], layer: int) -> list[Eye]:
    return [eye for eye in eyes if eye.layers >> layer & 1]


def have_moved(eyes: list[Eye], before: list[Eye] | None, metres: float) -> bool:
    """Whether any camera has moved further than `metres`, or has changed its projection."""
    return (
        before is None
        or len(eyes) != len(before)
        or any(
            glm.distance(now.position, then.position) > metres
            or abs(now.focal_length - then.focal_length) > 0.02 * then.focal_length
            or now.orthographic != then.orthographic
            for now, then in zip(eyes, before, strict=True)
        )
    )
