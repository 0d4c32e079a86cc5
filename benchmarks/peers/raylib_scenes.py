"""raylib: static, spin and churn. It has no scene graph and no lights, so objects are Python's and a shader lights."""

import sys
from collections import deque
from itertools import count

import raylib as rl  # The direct cffi calls; pyray wraps the same ones in Python.

import protocol

SCENE, COUNT = sys.argv[1], int(sys.argv[2])
VERTEX = b"""#version 330
in vec3 vertexPosition; in vec3 vertexNormal; uniform mat4 mvp; uniform mat4 matNormal; out vec3 n;
void main() { n = mat3(matNormal) * vertexNormal; gl_Position = mvp * vec4(vertexPosition, 1.0); }"""
FRAGMENT = b"""#version 330
in vec3 n; uniform vec4 colDiffuse; out vec4 c;
void main() { c = vec4(colDiffuse.rgb * max(dot(normalize(n), vec3(-0.35, 0.57, 0.74)), 0.0), 1.0); }"""


def vector(*parts):
    return rl.ffi.new("Vector3 *", parts)[0]


class Cube:
    def __init__(self, number):
        self.position, self.angle = vector(*protocol.slot(number, COUNT), 0), 0.0

    def update(self, dt):
        self.angle += 90 * dt


def frame():
    if SCENE == "spin":
        dt = rl.GetFrameTime()
        for cube in cubes:
            cube.update(dt)
    elif SCENE == "churn":
        for _ in range(protocol.CHURN):
            cubes.popleft()
            cubes.append(Cube(next(numbers)))
    rl.BeginDrawing()
    rl.ClearBackground(rl.DARKGRAY)
    rl.BeginMode3D(camera)
    for cube in cubes:
        rl.DrawModelEx(model, cube.position, up, cube.angle, one, white)
    rl.EndMode3D()
    rl.EndDrawing()


rl.SetTraceLogLevel(rl.LOG_WARNING)
rl.InitWindow(*protocol.SIZE, b"raylib")
model = rl.LoadModelFromMesh(rl.GenMeshCube(1, 1, 1))
model.materials[0].shader = rl.LoadShaderFromMemory(VERTEX, FRAGMENT)
lens = [(0, 0, protocol.distance(COUNT)), (0, 0, 0), (0, 1, 0), 60, rl.CAMERA_PERSPECTIVE]
camera = rl.ffi.new("Camera3D *", lens)[0]
up, one, white = vector(0, 1, 0), vector(1, 1, 1), rl.ffi.new("Color *", rl.WHITE)[0]
numbers = count()
cubes = deque(Cube(next(numbers)) for _ in range(COUNT))
protocol.measure(frame)
