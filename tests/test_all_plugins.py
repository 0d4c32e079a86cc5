"""What must hold for every built-in plugin, and that a new one could forget."""

import gc
import importlib
import weakref
from pathlib import Path

from ancon import App, Behaviour, Component
from ancon_audio import Audio, AudioClip, AudioListener
from ancon_physics import CharacterController, Collider, RigidBody
from ancon_save import Saves
from ancon_scene import Camera, Emitter, Light, Mesh, MeshRenderer, ParticleSystem
from ancon_ui import Button, Canvas, RectTransform

PACKAGES = [path.parent.name for path in Path(__file__).parents[1].glob("packages/*/src/*/__init__.py")]
CALLBACKS = ("on_attach", "on_enable", "on_parent_changed", "on_layer_changed", "on_disable", "on_destroy", "on_detach")


def test_no_subclass_can_skip_a_built_in_components_own_work():
    public = [getattr(module, name) for module in map(importlib.import_module, PACKAGES) for name in module.__all__]
    classes = [cls for cls in public if isinstance(cls, type) and issubclass(cls, Component)]
    unused = {None, *(getattr(Behaviour, name, None) for name in CALLBACKS)}
    defined = [(cls, name) for cls in classes for name in CALLBACKS if getattr(cls, name, None) not in unused]
    assert len(defined) > 20
    assert [
        f"{cls.__name__}.{name}"
        for cls, name in defined
        if not any(hasattr(vars(base).get(name), "_ancon_hook") for base in cls.__mro__)
    ] == []


def test_an_app_that_is_dropped_without_closing_is_collected():
    def play():
        plugins = ["render", "physics", "ui", "audio", "models", "save", "interact", "profiler", "xr"]
        app = App(headless=True, size=(32, 32), plugins=plugins)
        world = app.world
        world.spawn(Camera(), AudioListener(), Light.point(shadows=True), position=(0, 0, 3))
        world.spawn(MeshRenderer(Mesh.cube()), RigidBody.dynamic(Collider.cube()))
        world.spawn(CharacterController(), ParticleSystem(Emitter.cone(30), rate=60), position=(3, 0, 0))
        world.spawn(RectTransform(), Button("Play"), parent=world.spawn(Canvas.overlay()))
        app[Audio].play(AudioClip([0.0] * 48_000, 48_000))
        app.step(0.1)
        app[Saves].snapshot()
        return weakref.ref(app)

    dropped = play()
    gc.collect()
    assert dropped() is None
