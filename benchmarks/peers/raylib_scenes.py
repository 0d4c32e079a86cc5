"""raylib: static, flyby, spin and churn. It has no scene or lights, so objects are Python's and a shader lights."""

import math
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


def lit_cube(vertex_shader):
    """Opens the window too."""
    rl.SetTraceLogLevel(rl.LOG_WARNING)
    rl.InitWindow(*protocol.SIZE, b"raylib")
    model = rl.LoadModelFromMesh(rl.GenMeshCube(1, 1, 1))
    model.materials[0].shader = rl.LoadShaderFromMemory(vertex_shader, FRAGMENT)
    return model


def play(update, draw):
    away, frames = protocol.distance(COUNT), count()
    camera = rl.ffi.new("Camera3D *", [(0, 0, away), (0, 0, 0), (0, 1, 0), 60, rl.CAMERA_PERSPECTIVE])[0]

    def paint():
        rl.BeginDrawing()
        rl.ClearBackground(rl.DARKGRAY)
        rl.BeginMode3D(camera)
        draw()
        rl.EndMode3D()

    def frame():
        if SCENE == "flyby":
            pitch, roll = map(math.radians, protocol.nod(next(frames)))
            camera.target.y, camera.up.x = away * math.tan(pitch), -math.tan(roll)
        update()
        paint()
        rl.EndDrawing()

    protocol.measure(SCENE, frame)
    if protocol.PICTURE:
        paint()
        rl.ExportImage(rl.LoadImageFromScreen(), protocol.PICTURE.encode())


def main():
    model, numbers = lit_cube(VERTEX), count()
    up, one, white = vector(0, 1, 0), vector(1, 1, 1), rl.ffi.new("Color *", rl.WHITE)[0]
    cubes = deque(Cube(next(numbers)) for _ in range(COUNT))

    def update():
        if SCENE == "spin":
            dt = rl.GetFrameTime()
            for cube in cubes:
                cube.update(dt)
        elif SCENE == "churn":
            for _ in range(protocol.CHURN):
                cubes.popleft()
                cubes.append(Cube(next(numbers)))

    def draw():
        for cube in cubes:
            rl.DrawModelEx(model, cube.position, up, cube.angle, one, white)

    play(update, draw)


if __name__ == "__main__":
    main()
