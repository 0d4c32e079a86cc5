"""A plugin that adds a render stage: it outlines everything on one layer, even behind walls."""

from ancon import App, Plugin, euler, hookimpl
from ancon_render import CameraPass, RenderStages, Stencil
from ancon_scene import Camera, FreeFly, Light, Material, Mesh, MeshRenderer, Shader, Skybox, StandardMaterial

EDGE = """
#include <ancon/post.glsl>
uniform sampler2D mask;
uniform float width;

void main() {
    float covered = 0.0;
    for (int i = 0; i < 16; i++) {
        vec2 offset = width * vec2(cos(0.3927 * i), sin(0.3927 * i)) / ancon.resolution;
        covered = max(covered, textureLod(mask, ancon_uv + offset, 0.0).a);
    }
    ancon_output(vec4(1.0, 0.45, 0.02, covered));
}
"""


class OutlinePlugin(Plugin):
    name = "outline"
    api = 1
    requires = ("render",)

    def __init__(self, layer: str, width: float = 4) -> None:
        self.layer = layer
        self.flat = StandardMaterial(unlit=True, depth_test=False)
        self.edge = Material(Shader(EDGE), {"width": width}, alpha_mode="blend")

    @hookimpl
    def ancon_setup(self, app: App) -> None:
        app[RenderStages].add(self.draw, name="outline", after="transparent", stencil=True)

    def draw(self, picture: CameraPass) -> None:
        self.edge["mask"] = mask = picture.texture("outline")
        picture.draw(self.layer, self.flat, target=mask)
        picture.draw(self.layer, self.flat, stencil=Stencil("write"), color=False)
        # The mask, widened, less the objects themselves.
        picture.draw_fullscreen(self.edge, stencil=Stencil("not_equal"))


app = App("Outline", plugins=["render", OutlinePlugin("Selected")])
world = app.world
world.spawn(Skybox())
world.spawn(Light.directional(shadows=True), rotation=euler(pitch=-45, yaw=55))
world.spawn(Camera.perspective(fov=40), FreeFly(), position=(0, 2.6, 6), rotation=euler(pitch=-19))
world.spawn(MeshRenderer(Mesh.cube()), position=(0, -0.1, 0), scale=(7, 0.2, 4))
world.spawn(MeshRenderer(Mesh.cube(), tint="#8a93a6"), position=(1.9, 0.55, 1), scale=(1.2, 1.1, 0.15))
for x, mesh in enumerate((Mesh.cube(), Mesh.sphere(), Mesh.cylinder(), Mesh.cone())):
    layer = "Selected" if x % 2 else "Default"
    world.spawn(MeshRenderer(mesh, tint="#3f7fd0"), position=(x * 1.4 - 2.4, 0.5, 0), layer=layer)
app.run()
