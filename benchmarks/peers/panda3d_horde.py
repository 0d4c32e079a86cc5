"""The game-like scene in Panda3D; scenes/horde.py describes it.

Left out, in Panda3D's favour: all shadows (simplepbr has none for point lights), PBR with tone mapping, and
collisions between Knights (its character controllers pass through one another). One small shader skins on
the GPU and adds the 24 torches' diffuse light, so there are no light nodes to manage. The hall is flattened
into one node, and the two clips do not keep in step.
"""

import math
import sys

from direct.actor.Actor import Actor
from direct.gui.OnscreenText import OnscreenText
from direct.particles.ParticleEffect import ParticleEffect
from direct.particles.Particles import Particles
from direct.showbase.ShowBase import ShowBase
from panda3d.bullet import (
    BulletBoxShape,
    BulletCapsuleShape,
    BulletCharacterControllerNode,
    BulletRigidBodyNode,
    BulletWorld,
)
from panda3d.core import (
    BitMask32,
    CardMaker,
    ClockObject,
    ColorBlendAttrib,
    PNMImage,
    Point3,
    Shader,
    ShaderAttrib,
    TextNode,
    Texture,
    TransformState,
    Vec3,
    load_prc_file_data,
)
from panda3d.physics import BaseParticleEmitter, BaseParticleRenderer

import art
import protocol

COUNT = int(sys.argv[2])
LEVEL = BitMask32.bit(1)  # The collision bit that only the floor, walls and pillars have.
UP = Vec3.up()  # Panda3D is Z-up: the other engines' (x, y, z) is (x, -z, y) here.

VERTEX = """#version 150
uniform mat4 p3d_ModelViewProjectionMatrix, p3d_ModelMatrix, p3d_TransformTable[48];
in vec4 p3d_Vertex, transform_weight; in vec3 p3d_Normal; in vec2 p3d_MultiTexCoord0; in uvec4 transform_index;
out vec2 uv; out vec3 p, n;
void main() {
  mat4 m = mat4(0);
  for (int i = 0; i < 4; i++) m += p3d_TransformTable[transform_index[i]] * transform_weight[i];
  gl_Position = p3d_ModelViewProjectionMatrix * (m * p3d_Vertex);
  m = p3d_ModelMatrix * m; p = (m * p3d_Vertex).xyz; n = mat3(m) * p3d_Normal; uv = p3d_MultiTexCoord0; }"""
FRAGMENT = """#version 150
uniform sampler2D p3d_Texture0; uniform vec3 torches[24]; in vec2 uv; in vec3 p, n; out vec4 c;
void main() {
  vec3 light = vec3(0.2), normal = normalize(n);
  for (int i = 0; i < 24; i++) {
    vec3 l = torches[i] - p;
    light += vec3(1, 0.45, 0.13) * max(dot(normal, normalize(l)), 0.0) * max(1.0 - length(l) / 10.0, 0.0); }
  c = vec4(pow(texture(p3d_Texture0, uv).rgb * light, vec3(1.0 / 2.2)), 1.0); }"""


class Knight:
    def __init__(self, number):
        row, column = divmod((number * 229 + 181) % 370, 10)  # Scattered over a grid that misses the pillars.
        x, y = 4 * column - 18, 18 - row
        self.number, self.radius, self.phase = number, min(max(math.hypot(x, y), 5), 17), math.atan2(y, x)
        self.heading = Vec3(-y, x, 0).normalized()
        self.controller = BulletCharacterControllerNode(BulletCapsuleShape(0.4, 1.2), 0.3)
        self.np = lit.attach_new_node(self.controller)
        self.np.set_pos(x, y, 1.05)
        self.np.set_collide_mask(BitMask32.bit(0))
        physics.attach(self.controller)
        self.actor = Actor(other=knight_model)
        self.actor.reparent_to(self.np)
        self.actor.set_z(-1)
        self.actor.set_blend(animBlend=True, frameBlend=True)
        self.walk, self.run = (self.actor.get_anim_control(clip) for clip in ("Walking_A", "Running_A"))
        self.walk.loop(True)
        self.run.loop(True)
        self.bundle = self.walk.get_part()
        card = CardMaker("bar")
        card.set_frame(-0.6, 0.6, -0.075, 0.075)
        card.set_color(0.2, 0.9, 0.2, 1)
        pivot = self.np.attach_new_node("pivot")
        pivot.set_z(1.8)
        pivot.set_billboard_point_eye()
        pivot.set_shader_off(1)
        self.bar = pivot.attach_new_node(card.generate())

    def update(self, now, dt):
        angle = self.phase + 3 * (now + 1) / self.radius
        x, y, _ = self.np.get_pos()
        to_goal = Vec3(self.radius * math.cos(angle) - x, self.radius * math.sin(angle) - y, 0)
        self.heading = (self.heading + to_goal.normalized() * 8 * dt).normalized()
        self.actor.set_h(math.degrees(math.atan2(self.heading.x, -self.heading.y)))
        run = 0.5 + 0.5 * math.sin(2 * now + self.number)
        self.speed = 1.5 + 3 * run
        self.controller.set_linear_movement(self.heading * self.speed, False)
        self.bundle.set_control_effect(self.walk, 1 - run)
        self.bundle.set_control_effect(self.run, run)
        self.health = 0.6 + 0.4 * math.sin(now + self.number)
        self.bar.set_sx(self.health)


def pose(x, y, z, yaw=0):
    return TransformState.make_hpr((yaw, 0, 0)).compose(TransformState.make_pos((x, y, z)))


def piece(name, place):
    model = base.loader.load_model(art.folder() / art.PIECES[name])
    model.reparent_to(hall)
    model.set_transform(place)


def box(x, y, z, place):
    body = BulletRigidBodyNode("box")
    body.add_shape(BulletBoxShape(Vec3(x, y, z) / 2))
    body.set_transform(place.compose(pose(0, 0, z / 2)))
    physics.attach(body)


def make_flame(position):
    flame = Particles(poolSize=16)
    flame.setFactory("PointParticleFactory")
    flame.setRenderer("SpriteParticleRenderer")
    flame.setEmitter("SphereVolumeEmitter")
    flame.setBirthRate(1 / 25)
    flame.setLitterSize(1)
    flame.factory.set_lifespan_base(0.5)
    flame.emitter.set_radius(0.05)
    flame.emitter.set_emission_type(BaseParticleEmitter.ET_RADIATE)
    flame.emitter.set_amplitude(0.2)
    flame.emitter.set_offset_force(UP * 1.2)
    flame.renderer.set_texture(spark)
    flame.renderer.set_size(0.25, 0.25)
    flame.renderer.set_color((1, 0.5, 0.1, 1))
    flame.renderer.set_alpha_mode(BaseParticleRenderer.PR_ALPHA_OUT)
    flame.renderer.set_color_blend_mode(
        ColorBlendAttrib.M_add, ColorBlendAttrib.O_incoming_alpha, ColorBlendAttrib.O_one
    )
    effect = ParticleEffect(particles=flame)
    effect.start(base.render)
    effect.set_pos(position)
    effect.set_depth_write(False)
    return effect


def build_hall():
    box(40, 40, 1, pose(0, 0, -1))
    for x in range(-18, 19, 4):
        for y in range(-18, 19, 4):
            piece("floor_tile_large", pose(x, y, 0))
    for x in range(-12, 13, 8):
        for y in range(-12, 13, 8):
            piece("pillar", pose(x, y, 0))
            box(1.5, 1.5, 4, pose(x, y, 0))
    for yaw in range(0, 360, 90):
        for x in range(-18, 19, 4):
            piece("wall", pose(x, 20, 0, yaw))
            box(4, 1, 4, pose(x, 20, 0, yaw))
        for x in range(-15, 16, 6):
            piece("torch_mounted", pose(x, 19.5, 2.2, yaw))
            flames.append(make_flame(pose(x, 19, 3.1, yaw).get_pos()))
    hall.clear_model_nodes()
    hall.flatten_strong()


def update(task):  # One task that calls every Knight's update: cheaper than a task for each.
    now, hero = (task.frame + 1) / 60, knights[0]
    for knight in knights:
        knight.update(now, 1 / 60)
    physics.do_physics(1 / 60, 0)  # Exactly one step.
    head, back = hero.np.get_pos() + UP, (UP * 0.3 - hero.heading).normalized()
    hit = physics.ray_test_closest(head, head + back * 8, LEVEL)
    base.camera.set_pos(hit.get_hit_pos() - back * 0.2 if hit.has_hit() else head + back * 8)
    base.camera.look_at(Point3(head))
    values = now, now * 250, hero.health * 100, hero.speed, hero.np.get_x()
    for label, name, value in zip(labels, ("Time", "Score", "Health", "Speed", "X"), values, strict=True):
        label.setText(f"{name} {value:.3f}")
    return task.cont


load_prc_file_data("", "win-size 320 180\nsync-video 0\naudio-library-name null\nmodel-cache-dir")
load_prc_file_data("", "hardware-animated-vertices 1\nbasic-shaders-only 0\nbackground-color 0 0 0")
base = ShowBase()
base.disable_mouse()
base.enable_particles()
base.camLens.set_min_fov(60)
base.camLens.set_near_far(0.1, 100)
physics = BulletWorld()
physics.set_gravity(UP * -9.81)

dot, spark = PNMImage(16, 16, 4), Texture()
dot.render_spot((1, 1, 1, 1), (1, 1, 1, 0), 0.3, 1)
spark.load(dot)
lit = base.render.attach_new_node("lit")
hall, flames = lit.attach_new_node("hall"), []
build_hall()
lit.set_attrib(
    ShaderAttrib.make(Shader.make(Shader.SL_GLSL, VERTEX, FRAGMENT)).set_flag(ShaderAttrib.F_hardware_skinning, True)
)
lit.set_shader_input("torches", [flame.get_pos() for flame in flames])

knight_model = Actor(str(art.folder() / art.KNIGHT))
for name in art.SPARE:
    knight_model.find(f"**/{name}").hide()
knights = [Knight(number) for number in range(COUNT)]
labels = [
    OnscreenText(parent=base.pixel2d, pos=(4, -15 - 14 * row), scale=14, fg=(1, 1, 1, 1), align=TextNode.A_left)
    for row in range(5)
]
base.task_mgr.add(update)

clock = ClockObject.get_global_clock()
clock.set_mode(ClockObject.M_non_real_time)
clock.set_dt(1 / 60)
protocol.measure("horde", base.task_mgr.step)
if protocol.PICTURE:
    base.win.save_screenshot(protocol.PICTURE)
