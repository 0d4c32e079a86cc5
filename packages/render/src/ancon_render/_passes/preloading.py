"""Uploads and compiles for `load_async`, in steps, so that the first frame to draw something does neither."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import partial
from threading import Lock
from typing import TYPE_CHECKING, TypeAlias
from weakref import WeakKeyDictionary

from ancon import Component
from ancon_render._back.gpu import Gpu
from ancon_render._back.programs import Defines
from ancon_render._back.states import DrawState
from ancon_scene import (
    AmbientOcclusion,
    Cubemap,
    Decal,
    Environment,
    HeightFog,
    Light,
    LightingFeature,
    LightProbeVolume,
    Lod,
    Look,
    Material,
    Mesh,
    MeshRenderer,
    PostVolume,
    ReflectionProbe,
    Renderables,
    ScreenSpaceReflections,
    Skybox,
    Texture,
)

if TYPE_CHECKING:
    from ancon_render._renderer import Renderer

Step: TypeAlias = Callable[[], object] | None  # A yielded function runs on the loading thread.
_FEATURES: dict[type, LightingFeature] = {
    Skybox: "sky",
    ReflectionProbe: "probes",
    HeightFog: "height_fog",
    Decal: "decals",
    AmbientOcclusion: "occlusion",
    ScreenSpaceReflections: "reflections",
}


class Preloader:
    """The device is entered for each step, and never across a `yield`."""

    def __init__(self, entered: Callable[[], AbstractContextManager["Renderer"]]) -> None:
        self._entered = entered
        self._compiling = Lock()
        self._gpu: Gpu | None = None
        self._features: set[LightingFeature] = set()  # Those that are known to be on.
        self._done: WeakKeyDictionary[Mesh, WeakKeyDictionary[Material, tuple[bool, bool]]] = WeakKeyDictionary()

    def release(self) -> None:
        """Call this before the device closes. It waits for a program that the loading thread is making."""
        with self._compiling:
            self._gpu = None
        self._done.clear()
        self._features.clear()

    def steps(self, things: Sequence[object]) -> Iterator[Step]:
        for thing in things:
            if isinstance(thing, Component) and not thing.attached:  # The game has removed it meanwhile.
                continue
            if isinstance(thing, MeshRenderer | Look):
                look = thing if isinstance(thing, Look) else thing.app[Renderables].look_of(thing)
                if self._done.get(look.mesh, {}).get(look.material) != look[2:]:  # type: ignore[call-overload]
                    yield from self._prepare(look, set())
            elif isinstance(thing, Texture | Cubemap):
                with self._entered() as renderer:
                    textures = renderer.textures  # As most uses of its alpha read it:
                    textures.image(thing, premultiplied=not textures.stays_compressed(thing))
                yield None
            elif isinstance(thing, Lod):
                yield from thing.app[Renderables].lods.simplifications(thing)
            elif not (features := _features_of(thing)) <= self._features:
                yield from self._turn_on(features.union(*map(_features_of, _sources_beside(thing))))

    def _turn_on(self, features: set[LightingFeature]) -> Iterator[Step]:
        """Turn features on. A level's first point or spot light changes every program, so frames keep the old programs
        until all the new ones are ready.
        """
        with self._entered() as renderer:
            looks, are_on = list(renderer.gpu.objects.looks.values()), features <= renderer.features.on
        looks += [Look(mesh, material, *flags) for mesh, own in self._done.items() for material, flags in own.items()]
        for look in () if are_on else dict.fromkeys(looks):
            yield from self._prepare(look, features)
        with self._entered() as renderer:
            renderer.features.turn_on(features)
        self._features |= features

    def _prepare(self, look: Look, features: set[LightingFeature]) -> Iterator[Step]:
        with self._entered() as renderer:
            renderer.gpu.materials.binding(look.material)
        yield None
        with self._entered() as renderer:
            gpu = self._gpu = renderer.gpu
            variants = renderer.warm_up_job(features, "preload")[0].variants(look)
            missing = [(drawn, defines) for drawn, defines in variants if not drawn.is_compiled(gpu.programs, defines)]
            background = gpu.device.background() if missing else None
        for drawn, defines in missing:
            yield background and partial(self._compile, gpu, background, drawn, defines)
        with self._entered() as renderer:
            job, shared = renderer.warm_up_job(features, "preload")
            job.prepare(look, shared)
        self._done.setdefault(look.mesh, WeakKeyDictionary())[look.material] = look.skinned, look.has_blend_shapes
        yield None

    def _compile(
        self, gpu: Gpu, background: Callable[[], AbstractContextManager[None]], drawn: DrawState, defines: Defines
    ) -> None:
        with self._compiling:
            if self._gpu is gpu:
                with background():
                    drawn.program(gpu.programs, defines)


def _sources_beside(thing: object) -> Iterator[Component]:
    """Everything in its world that may need a feature, so that programs are compiled once for a whole level."""
    if isinstance(thing, Component):
        for kind in (Light, PostVolume, LightProbeVolume, Skybox, ReflectionProbe, HeightFog, Decal):
            yield from thing.world.components(kind)


def _features_of(thing: object) -> set[LightingFeature]:
    if isinstance(thing, Light) and thing.kind == "directional":
        return {"sun_shadows"} if thing.shadows else set()
    if isinstance(thing, Light):
        return {"lamps", "lamp_shadows"} if thing.shadows else {"lamps"}
    if isinstance(thing, Environment):
        return set() if thing.fog_far is None else {"fog"}
    if isinstance(thing, LightProbeVolume):
        return {"light_probes"} if thing.probes else set()
    parts = thing.effects if isinstance(thing, PostVolume) else (thing,)
    return {feature for part in parts for kind in type(part).__mro__ if (feature := _FEATURES.get(kind))}
