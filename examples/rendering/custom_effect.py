"""A post effect of your own: ink lines from the depth buffer, over a faded picture."""

from ancon import App, euler
from ancon_scene import Camera, FreeFly, Light, Material, Mesh, MeshRenderer, PostEffect, PostVolume, Shader, Skybox

INK = """
#include <ancon/post.glsl>
uniform float width = 2.0;

void main() {
    vec2 x = vec2(width / ancon.resolution.x, 0.0), y = vec2(0.0, width / ancon.resolution.y);
    vec2 uv = ancon_uv;
    vec4 around = vec4(ancon_depth(uv - x), ancon_depth(uv + x), ancon_depth(uv - y), ancon_depth(uv + y));
    float crease = abs(dot(1.0 / around, vec4(ancon_depth(uv))) - 4.0);  // On a plane, 1 / depth is linear.
    vec3 color = ancon_source(uv).rgb;
    vec3 paper = dot(color, vec3(0.3, 0.6, 0.1)) * vec3(1.2, 1.05, 0.8);
    ancon_output(vec4(mix(paper, color, 0.35) * (1.0 - smoothstep(0.0005, 0.002, crease)), 1.0));
}
"""

app = App("Custom effect")
world = app.world
world.spawn(PostVolume(PostEffect(Material(Shader(INK)), after_tonemap=True)))
world.spawn(Skybox())
world.spawn(Light.directional(shadows=True), rotation=euler(pitch=-45, yaw=55))
world.spawn(Camera.perspective(fov=40), FreeFly(), position=(0, 3, 6), rotation=euler(pitch=-24))
world.spawn(MeshRenderer(Mesh.cube()), position=(0, -0.1, 0), scale=(7, 0.2, 3))
for x, mesh in enumerate((Mesh.cube(), Mesh.sphere(), Mesh.cylinder(), Mesh.cone())):
    world.spawn(MeshRenderer(mesh, tint="#e0704a"), position=(x * 1.6 - 2.4, 0.5, 0), rotation=euler(yaw=30))
app.run()
