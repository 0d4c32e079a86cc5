"""Panda3D: every scene but horde and swarm, with a node for each object. It is Z-up."""

import ctypes
import os
import random
import sys
from collections import deque
from itertools import count

from direct.showbase.ShowBase import ShowBase
from panda3d import core

SCENE, COUNT = sys.argv[1], int(sys.argv[2])
SKINNING = """#version 150
uniform mat4 p3d_ModelViewProjectionMatrix; uniform mat3 p3d_NormalMatrix; uniform mat4 p3d_TransformTable[32];
in vec4 p3d_Vertex; in vec3 p3d_Normal; in vec2 p3d_MultiTexCoord0; in vec4 transform_weight; in uvec4 transform_index;
out vec2 uv; out vec3 n;
void main() {
    mat4 m = mat4(0.0);
    for (int i = 0; i < 4; i++) m += p3d_TransformTable[transform_index[i]] * transform_weight[i];
    gl_Position = p3d_ModelViewProjectionMatrix * (m * p3d_Vertex);
    n = p3d_NormalMatrix * (mat3(m) * p3d_Normal); uv = p3d_MultiTexCoord0;
}"""
TEXTURED = """#version 150
uniform sampler2D p3d_Texture0; in vec2 uv; in vec3 n; out vec4 c;
void main() {
    c = vec4(texture(p3d_Texture0, uv).rgb * (0.3 + 0.7 * max(dot(normalize(n), vec3(-0.35, 0.57, 0.74)), 0.0)), 1.0);
}"""


def make_cube():
    data = core.GeomVertexData("cube", core.GeomVertexFormat.get_v3n3(), core.Geom.UH_static)
    positions, normals = core.GeomVertexWriter(data, "vertex"), core.GeomVertexWriter(data, "normal")
    triangles = core.GeomTriangles(core.Geom.UH_static)
    axes = [core.Vec3(1, 0, 0), core.Vec3(0, 1, 0), core.Vec3(0, 0, 1)]
    for face in range(6):
        sign = 1 if face < 3 else -1
        normal, u, v = axes[face % 3] * sign, axes[(face + 1) % 3] * sign, axes[(face + 2) % 3]
        for a, b in ((-1, -1), (1, -1), (1, 1), (-1, 1)):
            positions.add_data3((normal + u * a + v * b) * 0.5)
            normals.add_data3(normal)
        triangles.add_vertices(4 * face, 4 * face + 1, 4 * face + 2)
        triangles.add_vertices(4 * face, 4 * face + 2, 4 * face + 3)
    geom, node = core.Geom(data), core.GeomNode("cube")
    geom.add_primitive(triangles)
    node.add_geom(geom)
    return core.NodePath(node)


def place(path, number):
    x, z = protocol.slot(number, COUNT)
    path.set_pos(x, 0, z)
    return path


def static():
    for number in range(COUNT):
        place(cube.copy_to(base.render), number)


def flyby():
    static()
    return nod


def nod():
    pitch, roll = protocol.nod(clock.get_frame_count())
    base.camera.set_hpr(0, pitch, -roll)


def spin():
    class Spinner:
        def __init__(self, path):
            self.path = path

        def update(self, dt):
            self.path.set_h(self.path.get_h() + 90 * dt)

    spinners = [Spinner(place(cube.copy_to(base.render), number)) for number in range(COUNT)]

    def update():  # One loop over all the scripts is cheaper than a task for each.
        dt = clock.dt
        for spinner in spinners:
            spinner.update(dt)

    return update


def churn():
    numbers = count()
    cubes = deque(place(cube.copy_to(base.render), next(numbers)) for _ in range(COUNT))

    def update():
        for _ in range(protocol.CHURN):
            cubes.popleft().remove_node()
            cubes.append(place(cube.copy_to(base.render), next(numbers)))

    return update


def crowd():
    from direct.actor.Actor import Actor

    clock.set_mode(core.ClockObject.M_non_real_time)
    clock.set_dt(1 / 60)
    shader = core.ShaderAttrib.make(core.Shader.make(core.Shader.SL_GLSL, SKINNING, TEXTURED))
    base.render.set_attrib(shader.set_flag(core.ShaderAttrib.F_hardware_skinning, True))
    fox = Actor(str(protocol.FOX))
    base.actors = [place(Actor(other=fox), number) for number in range(COUNT)]
    for number, actor in enumerate(base.actors):
        actor.reparent_to(base.render)
        actor.set_scale(0.01)
        actor.set_blend(frameBlend=True)
        actor.pose("Run", number / COUNT * (actor.get_num_frames("Run") - 1))
        actor.loop("Run", restart=0)


def pile():
    from panda3d import bullet

    world, shape, chance = bullet.BulletWorld(), bullet.BulletBoxShape(core.Vec3(0.5)), random.Random(1)
    world.set_gravity(core.Vec3(0, 0, -9.81))
    ground = bullet.BulletRigidBodyNode("ground")
    ground.add_shape(bullet.BulletPlaneShape(core.Vec3(0, 0, 1), 0))
    base.render.attach_new_node(ground)
    world.attach(ground)
    for number in range(COUNT):
        x, z = ((cell % 10 - 4.5) * 1.2 + chance.uniform(-0.1, 0.1) for cell in (number, number // 10))
        body = bullet.BulletRigidBodyNode("box")
        body.set_mass(1)
        body.add_shape(shape)
        body.set_deactivation_enabled(False)
        path = base.render.attach_new_node(body)
        path.set_pos(x, -z, 1 + number // 100 * 1.2)
        cube.copy_to(path)
        world.attach(body)
    return lambda: world.do_physics(1 / 60, 0)


def level():
    import simplepbr

    simplepbr.init(max_lights=1, enable_shadows=True, msaa_samples=0)  # More lights crash Mesa 22's llvmpipe.
    sun.set_hpr(-25, -50, 0)
    sun.node().set_shadow_caster(True, 2048, 2048)
    sun.node().get_lens().set_film_size(300, 300)
    sun.node().get_lens().set_near_far(-200, 200)
    for file, x, z, yaw in protocol.level_pieces(COUNT):
        piece = base.loader.load_model(str(file))
        piece.reparent_to(base.render)
        piece.set_pos_hpr(x, -z, 0, yaw, 0, 0)

    def update():
        x, y, z = protocol.level_camera(clock.get_frame_count())
        base.camera.set_pos(x, -z, y)
        base.camera.look_at(0, 0, 0)

    return update


core.load_prc_file_data("", "win-size 320 180\nsync-video 0\naudio-library-name null\nmodel-cache-dir")
if SCENE == "crowd":
    core.load_prc_file_data("", "interpolate-frames 1\nhardware-animated-vertices 1\nbasic-shaders-only 0")
base, clock, cube = ShowBase(), core.ClockObject.get_global_clock(), make_cube()
base.disable_mouse()
base.camLens.set_min_fov(60)
base.camLens.set_near_far(1, 1000)
sun = base.render.attach_new_node(core.DirectionalLight("sun"))
sun.set_hpr(-25, -35, 0)
base.render.set_light(sun)
if SCENE == "start":
    cube.copy_to(base.render).set_y(3.5)
    base.task_mgr.step()
    ctypes.CDLL("libGL.so.1").glFinish()
    os._exit(0)

import protocol  # noqa: E402  # Late, so that "start" pays only for what a game would import.

base.camera.set_y(-protocol.distance(COUNT))


def play(build):
    if update := build():
        base.task_mgr.add(lambda task: (update(), task.cont)[1], "update")
    protocol.measure(SCENE, base.task_mgr.step)
    if protocol.PICTURE:
        base.win.save_screenshot(protocol.PICTURE)


if __name__ == "__main__":
    play(globals()[SCENE])
