"""Render stages: the named steps of each camera's picture, which plugins can join."""

import math
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple

from ancon import ArgumentError, LayerMask, LayersLike, NotFoundError, StateError, check, suggest
from ancon_render._descriptors import Stencil
from ancon_scene import Camera, CameraEffects, Material, RenderTexture, View

if TYPE_CHECKING:
    from ancon_render._passes.frame import CameraFrame

BUILT_IN = ("opaque", "sky", "transparent", "on_top", "post")


class CameraPass:
    """What a stage is given: one camera's picture so far, in linear light. It is valid only during that call."""

    __slots__ = ("_frame", "_has_stencil", "camera", "effects", "size", "view")

    def __init__(self, frame: "CameraFrame", camera: Camera | None, *, has_stencil: bool) -> None:
        self.camera = camera
        """The camera, or None for a bare `View`, such as an eye of a headset."""
        self.view: View = frame.shot.view
        """What the picture is drawn from."""
        self.size: tuple[int, int] = frame.shot.size
        """In pixels."""
        self.effects: CameraEffects = frame.effects
        """What the volumes and the quality ask for, where the camera is."""
        self._frame: CameraFrame | None = frame
        self._has_stencil = has_stencil

    def draw(
        self,
        layers: LayersLike,
        material: Material | None = None,
        *,
        stencil: Stencil | None = None,
        color: bool = True,
        target: RenderTexture | None = None,
    ) -> None:
        """Draw the objects in view on `layers`, with `material` in place of their own.

        Without `color`, only depth and stencil change. A `target` is cleared first, and has a depth of its own.
        """
        frame = self._checked(stencil, target)
        mask = frame.gpu.app.world.layers.bits(LayerMask.of(layers, "The layers"))
        check.optional(check.instance)(material, "The material", kind=Material)
        frame.draw(mask, material, stencil, check.flag(color, "color"), target)

    def draw_fullscreen(
        self, material: Material, *, stencil: Stencil | None = None, target: RenderTexture | None = None
    ) -> None:
        """Run a shader that includes `<ancon/post.glsl>` on every pixel, blended by the material's `alpha_mode`."""
        if check.instance(material, "The material", Material).shader is None:
            raise ArgumentError(f"{material!r} has no shader. Give a Material whose Shader includes <ancon/post.glsl>.")
        self._checked(stencil, target).cover(material, stencil, target)

    def texture(self, name: str, *, scale: float = 1.0) -> RenderTexture:
        """An "rgba16f" texture of `scale` times the picture's size, to draw to and read. It is kept while asked for."""
        pool, scale = self._checked(None, None).gpu.pool, check.number(scale, "scale", above=0, most=1)
        size = math.ceil(self.size[0] * scale), math.ceil(self.size[1] * scale)
        key = ("stage", check.text(name, "The texture's name"))
        return pool.sized(key, size, lambda: RenderTexture(*size, color_format="rgba16f", name=name))

    def occlude(self, texture: RenderTexture) -> None:
        """Multiply the indirect light of the opaque surfaces that are drawn from now on by `texture`'s red.

        Its green is the `ancon_depth` of the surface that each texel is for. It may be smaller than the picture.
        """
        self._checked(None, None).occlude(check.instance(texture, "The texture", RenderTexture))

    def _checked(self, stencil: Stencil | None, target: RenderTexture | None) -> "CameraFrame":
        if self._frame is None:
            raise StateError("That CameraPass has ended. Use the one that the stage is given, within that call.")
        check.optional(check.instance)(target, "The target", kind=RenderTexture)
        if stencil is not None:
            check.instance(stencil, "stencil", Stencil)
            check.choice(stencil.action, "The stencil's action", ("write", "equal", "not_equal"))
            check.integer(stencil.value, "The stencil's value", least=0, most=255)
            if target is not None:
                raise ArgumentError("Only the camera's own picture has a stencil. Leave out `target` or `stencil`.")
            if not self._has_stencil:
                raise StateError("This stage did not ask for a stencil. Add it with stencil=True.")
        return self._frame


class Stage(NamedTuple):
    name: str
    function: Callable[[CameraPass], object] | None = None  # None for the engine's.
    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    stencil: bool = False


class RenderStages:
    """`app[RenderStages]`: the steps of each camera's picture. The engine's are "opaque", "sky", "transparent",
    "on_top" and, last of all, "post".
    """

    plugin = "render"

    def __init__(self) -> None:
        self._added: dict[str, Stage] = {}
        self._ordered = _in_order([])

    @property
    def names(self) -> tuple[str, ...]:
        """In the order in which they run."""
        return tuple(stage.name for stage in self._ordered)

    def add(
        self,
        stage: Callable[[CameraPass], object],
        *,
        name: str,
        before: str | Iterable[str] = (),
        after: str | Iterable[str] = (),
        stencil: bool = False,
    ) -> None:
        """Call `stage(camera_pass)` for each camera: just before "post", unless `before` or `after` name stages.

        Names that no stage has are ignored, as for systems. With `stencil`, pictures get a stencil buffer.
        """
        if not callable(stage):
            raise ArgumentError(f"A stage is a function that takes a CameraPass, not {stage!r}.")
        if check.text(name, "The stage's name") in self.names:
            raise ArgumentError(f"There is a render stage named {name!r} already. Choose another name.")
        new = Stage(name, stage, _names(before, "before"), _names(after, "after"), check.flag(stencil, "stencil"))
        if "post" in new.after:
            raise ArgumentError("No stage runs after 'post'. For that, use a PostEffect with after_tonemap=True.")
        self._ordered = _in_order([*self._added.values(), new])
        self._added[name] = new

    def remove(self, name: str) -> None:
        """Stop calling a stage that was added."""
        if name not in self._added:
            raise NotFoundError(f"No render stage named {name!r} has been added.{suggest(name, self._added)}")
        del self._added[name]
        self._ordered = _in_order(list(self._added.values()))


def _names(given: str | Iterable[str], what: str) -> tuple[str, ...]:
    names = tuple(given) if isinstance(given, Iterable) and not isinstance(given, str) else (given,)
    return tuple(check.text(name, f"Each name in `{what}`") for name in names)


def _in_order(added: list[Stage]) -> list[Stage]:
    """Each runs as near as it can to a stage that it names: right after it, or else right before it."""
    stages = {name: Stage(name, after=BUILT_IN[:at]) for at, name in enumerate(BUILT_IN)} | {s.name: s for s in added}
    waits = {name: {*stage.after} & stages.keys() for name, stage in stages.items()}
    for stage in added:
        for later in {*stage.before, "post"} & stages.keys():
            waits[later].add(stage.name)
    eager = [stage.name for stage in added if waits[stage.name] & {*stage.after}]
    order: list[str] = []

    def visit(name: str, path: tuple[str, ...]) -> None:
        if name in path:
            cycle = " waits for ".join(map(repr, (*path[path.index(name) :], name)))
            raise ArgumentError(f"These render stages cannot be ordered: {cycle}. Drop one of those constraints.")
        for earlier in (each for each in stages if each in waits[name] and each not in order):
            visit(earlier, (*path, name))
        if name not in order:
            order.append(name)
            for ready in (each for each in eager if each not in order and waits[each] <= {*order}):
                visit(ready, ())

    visit("post", ())
    return [stages[name] for name in order]
