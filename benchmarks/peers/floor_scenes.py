"""The limit: N lit cubes as one instanced draw, with no engine around it.

Usage: floor_scenes.py SCENE N. `spin` also rewrites every matrix each frame, in bulk.
"""

import math
import sys

import glfw
import numpy as np
from OpenGL import GL
from OpenGL.GL.shaders import compileProgram, compileShader
from pyglm import glm

import protocol

VERTEX = """#version 450 core
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in mat4 model;
uniform mat4 view_projection;
out vec3 world_normal;
void main() {
    world_normal = mat3(model) * normal;
    gl_Position = view_projection * (model * vec4(position, 1));
}"""
FRAGMENT = """#version 450 core
in vec3 world_normal;
out vec4 color;
void main() { color = vec4(vec3(max(dot(normalize(world_normal), vec3(0.58)), 0.1)), 1); }"""


def cube():
    vertices, indices = [], []
    for axis in range(3):
        for sign in (-1, 1):
            normal, u, v = np.roll(np.eye(3), -axis, axis=0) * [[sign], [sign], [1]]
            indices += [len(vertices) + i for i in (0, 1, 2, 0, 2, 3)]
            for a, b in ((-1, -1), (1, -1), (1, 1), (-1, 1)):
                vertices.append([*(normal + a * u + b * v) / 2, *normal])
    return np.array(vertices, "f4"), np.array(indices, "u2")


def main(scene, count):
    glfw.init()
    glfw.window_hint(glfw.CONTEXT_VERSION_MAJOR, 4)
    glfw.window_hint(glfw.CONTEXT_VERSION_MINOR, 5)
    glfw.window_hint(glfw.OPENGL_PROFILE, glfw.OPENGL_CORE_PROFILE)
    window = glfw.create_window(320, 180, "floor", None, None)
    glfw.make_context_current(window)
    glfw.swap_interval(0)
    GL.glBindVertexArray(GL.glGenVertexArrays(1))
    program = compileProgram(compileShader(VERTEX, GL.GL_VERTEX_SHADER), compileShader(FRAGMENT, GL.GL_FRAGMENT_SHADER))
    GL.glUseProgram(program)
    side = math.ceil(math.sqrt(count))
    models = np.tile(np.eye(4, dtype="f4"), (count, 1, 1))
    models[:, 3, 0] = (np.arange(count) % side - side / 2) * 2
    models[:, 3, 1] = (np.arange(count) // side - side / 2) * 2
    camera = glm.perspective(math.radians(60), 320 / 180, 0.1, 2000) * glm.translate((0, 0, -side * 2))
    GL.glUniformMatrix4fv(GL.glGetUniformLocation(program, "view_projection"), 1, False, glm.value_ptr(camera))
    vertices, indices = cube()
    vertex_buffer, index_buffer, model_buffer = GL.glGenBuffers(3)
    GL.glBindBuffer(GL.GL_ELEMENT_ARRAY_BUFFER, index_buffer)
    GL.glBufferData(GL.GL_ELEMENT_ARRAY_BUFFER, indices, GL.GL_STATIC_DRAW)
    GL.glBindBuffer(GL.GL_ARRAY_BUFFER, vertex_buffer)
    GL.glBufferData(GL.GL_ARRAY_BUFFER, vertices, GL.GL_STATIC_DRAW)
    for slot in range(2):
        GL.glEnableVertexAttribArray(slot)
        GL.glVertexAttribPointer(slot, 3, GL.GL_FLOAT, False, 24, GL.ctypes.c_void_p(slot * 12))
    GL.glBindBuffer(GL.GL_ARRAY_BUFFER, model_buffer)
    GL.glBufferData(GL.GL_ARRAY_BUFFER, models, GL.GL_DYNAMIC_DRAW)
    for column in range(4):
        GL.glEnableVertexAttribArray(2 + column)
        GL.glVertexAttribPointer(2 + column, 4, GL.GL_FLOAT, False, 64, GL.ctypes.c_void_p(column * 16))
        GL.glVertexAttribDivisor(2 + column, 1)
    GL.glEnable(GL.GL_DEPTH_TEST)
    GL.glEnable(GL.GL_CULL_FACE)

    def frame():
        if scene != "static":
            cos, sin = math.cos(glfw.get_time()), math.sin(glfw.get_time())
            models[:, :3, :3] = [[cos, 0, -sin], [0, 1, 0], [sin, 0, cos]]
            GL.glBufferSubData(GL.GL_ARRAY_BUFFER, 0, models.nbytes, models)
        GL.glClear(GL.GL_COLOR_BUFFER_BIT | GL.GL_DEPTH_BUFFER_BIT)
        GL.glDrawElementsInstanced(GL.GL_TRIANGLES, len(indices), GL.GL_UNSIGNED_SHORT, None, count)
        glfw.swap_buffers(window)
        glfw.poll_events()

    protocol.measure(scene, frame)


main(sys.argv[1], int(sys.argv[2]))
