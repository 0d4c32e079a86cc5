"""Depth of field, auto exposure, a vignette and a colour table. The focus follows the wheel."""

import numpy as np

from ancon import App, Behaviour, euler
from ancon_scene import (
    AutoExposure,
    Bloom,
    Camera,
    ColorGrading,
    ColorLut,
    DepthOfField,
    Environment,
    Fxaa,
    Light,
    Mesh,
    MeshRenderer,
    PostVolume,
    StandardMaterial,
    Vignette,
)

# Teal shadows and orange highlights. A table from a grading program is app.assets.load("look.cube", ColorLut).
colors = np.indices((17, 17, 17)).transpose(1, 2, 3, 0) / 16
look = ColorLut(colors + (colors.mean(axis=3, keepdims=True) - 0.4) * (0.2, 0.02, -0.2))
focus = DepthOfField(4.0, focus_range=0.6, blur=0.04)


class FocusRing(Behaviour):
    def update(self, dt):
        focus.focus_distance = min(max(focus.focus_distance * 1.1**self.app.input.wheel.y, 1), 30)


app = App("Lens", size=(960, 540))
world = app.world
app[Environment].clear_color, app[Environment].ambient_color = (0.03, 0.04, 0.07), (0.14, 0.14, 0.18)
world.spawn(Camera.perspective(35), FocusRing(), position=(0, 0.8, 4)).transform.look_at((0, 0.45, 0))
world.spawn(Light.directional(intensity=0.4, shadows=True), rotation=euler(pitch=-35, yaw=-60))  # Dim, as at dusk.
world.spawn(PostVolume(focus, AutoExposure(max_brighten=2), ColorGrading(look), Vignette(), Bloom(), Fxaa()))
world.spawn(MeshRenderer(Mesh.plane(), StandardMaterial(color="#8a8a8a")), scale=60)
glaze, lamp = StandardMaterial(roughness=0.3), StandardMaterial(emissive="#ffc27a", emissive_intensity=5)
for step in range(-1, 8):
    tint = ("#d9583b", "#e8e0d4", "#f2b134")[step % 3]
    world.spawn(
        MeshRenderer(Mesh.sphere(), glaze, tint=tint), position=(0.62 * step - 0.2, 0.35, -1.7 * step), scale=0.7
    )
for x in np.linspace(-8, 8, 17):
    world.spawn(
        MeshRenderer(Mesh.sphere(), lamp, cast_shadows=False), position=(x, 1.7 + 0.025 * x * x, -14), scale=0.1
    )
app.run()
