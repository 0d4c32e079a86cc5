"""Panda3D with one node for all cubes: flattened for static and flyby, and instanced for spin, churn and swarm."""

import instances
import numpy as np
import panda3d_scenes as plain
from panda3d import core
from panda3d_scenes import COUNT, SCENE, base

VERTEX = """#version 150
uniform mat4 p3d_ModelViewProjectionMatrix; uniform samplerBuffer matrices;
in vec4 p3d_Vertex; in vec3 p3d_Normal; out vec3 n;
void main() {
    int at = gl_InstanceID * 4;
    mat4 m = transpose(mat4(
        texelFetch(matrices, at), texelFetch(matrices, at + 1), texelFetch(matrices, at + 2), 0, 0, 0, 1));
    n = mat3(m) * p3d_Normal; gl_Position = p3d_ModelViewProjectionMatrix * (m * p3d_Vertex);
}"""
FRAGMENT = """#version 150
in vec3 n; out vec4 c;
void main() { c = vec4(vec3(max(dot(normalize(n), vec3(-0.35, 0.57, 0.74)), 0.0)), 1.0); }"""


def flattened():
    cubes = base.render.attach_new_node("cubes")
    for number in range(COUNT):
        plain.place(plain.cube.copy_to(cubes), number)
    cubes.flatten_strong()
    return plain.nod if SCENE == "flyby" else None


def instanced():
    matrices = core.Texture()
    matrices.setup_buffer_texture(COUNT * 4, core.Texture.T_float, core.Texture.F_rgba32, core.Geom.UH_dynamic)
    move = instances.mover(SCENE, np.asarray(memoryview(matrices.modify_ram_image())).view(np.float32))
    cubes = plain.cube.copy_to(base.render)
    cubes.set_p(90)  # The matrices are Y-up.
    cubes.set_shader(core.Shader.make(core.Shader.SL_GLSL, VERTEX, FRAGMENT))
    cubes.set_shader_input("matrices", matrices)
    cubes.set_instance_count(COUNT)
    cubes.node().set_bounds(core.OmniBoundingVolume())
    cubes.node().set_final(True)

    def update():
        move()
        matrices.modify_ram_image()  # Which has it uploaded.

    return update


plain.play(flattened if SCENE in ("static", "flyby") else instanced)
