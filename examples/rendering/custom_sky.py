"""A sky of your own, which also lights the scene and shows in reflections."""

from ancon import App
from ancon_scene import Camera, FreeFly, Material, Mesh, MeshRenderer, Shader, Skybox, StandardMaterial

BANDS = """
#include <ancon/sky.glsl>
uniform vec3 high, low;

void main() {
    vec3 way = ancon_direction();
    float height = way.y + 0.04 * sin(atan(way.x, way.z) * 9.0);
    ancon_output(mix(low, high, smoothstep(-0.4, 0.5, round(height * 12.0) / 12.0)));
}
"""

app = App("Custom sky")
app.world.spawn(Skybox(Material(Shader(BANDS), {"high": (0.03, 0.04, 0.3), "low": (1.0, 0.3, 0.12)})))
app.world.spawn(Camera.perspective(), FreeFly(), position=(0, 0, 2.5))
for x, material in ((-0.7, StandardMaterial(metallic=1, roughness=0.05)), (0.7, StandardMaterial())):
    app.world.spawn(MeshRenderer(Mesh.sphere(segments=64), material), position=(x, 0, 0))
app.run()
