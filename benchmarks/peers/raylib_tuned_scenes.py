"""raylib with one instanced draw: static, flyby, spin, churn and swarm."""

import instances
import numpy as np
import raylib as rl
import raylib_scenes as plain
from raylib_scenes import COUNT, SCENE

VERTEX = b"""#version 330
in vec3 vertexPosition; in vec3 vertexNormal; in mat4 instanceTransform; uniform mat4 mvp; out vec3 n;
void main() {
    n = mat3(instanceTransform) * vertexNormal; gl_Position = mvp * instanceTransform * vec4(vertexPosition, 1.0);
}"""

model, matrices = plain.lit_cube(VERTEX), rl.ffi.new("Matrix[]", COUNT)
move = instances.mover(SCENE, np.frombuffer(rl.ffi.buffer(matrices), np.float32))
plain.play(move, lambda: rl.DrawMeshInstanced(model.meshes[0], model.materials[0], matrices, COUNT))
