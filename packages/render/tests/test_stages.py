"""What a plugin can do with render stages and compute shaders, on public names alone."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ancon import ArgumentError, NotFoundError, StateError, euler
from ancon_render import RenderStages, Stencil
from ancon_scene import (
    Camera,
    Material,
    Mesh,
    ReflectionProbe,
    RenderTexture,
    Shader,
    ShaderError,
    StandardMaterial,
    StorageBuffer,
)

RED, GREEN, BLUE, BLACK = [1, 0, 0], [0, 1, 0], [0, 0, 1], [0, 0, 0]
ENGINE = RenderStages().names


def effect(color, **options):
    return Material(Shader(f"#include <ancon/post.glsl>\nvoid main() {{ ancon_output({color}); }}"), **options)


def flat(color, **options):
    return StandardMaterial(color=color, unlit=True, **options)


def add(stage, function, **options):
    stage.app[RenderStages].add(function, name="mine", **options)


def test_a_stage_runs_next_to_the_one_that_it_names():
    stages = RenderStages()
    stages.add(print, name="last")
    stages.add(print, name="a", after="opaque")
    stages.add(print, name="b", before="transparent", after="absent")
    order = [name for name in stages.names if name in ("a", "b", "last", "opaque", "sky", "transparent", "post")]
    assert order == ["opaque", "a", "sky", "b", "transparent", "last", "post"]
    stages.remove("a")
    assert "a" not in stages.names
    with pytest.raises(NotFoundError, match="'opaque'"):
        stages.remove("opaque")


NAMES = st.lists(st.sampled_from([*ENGINE, *"abcd"]), max_size=2)


@given(st.lists(st.tuples(NAMES, NAMES), max_size=4))
def test_every_constraint_holds_or_the_stage_is_refused_and_changes_nothing(constraints):
    stages, kept = RenderStages(), []
    for name, (before, after) in zip("abcd", constraints, strict=False):
        names = stages.names
        try:
            stages.add(print, name=name, before=before, after=after)
            kept += [(name, each) for each in before] + [(each, name) for each in after]
        except ArgumentError:
            assert stages.names == names
    place = {name: at for at, name in enumerate(stages.names)}
    assert all(place[first] < place[then] for first, then in kept if first in place and then in place)
    assert tuple(name for name in stages.names if name in ENGINE) == ENGINE
    assert stages.names[-1] == "post"


def test_a_stage_is_called_once_for_each_camera_and_not_for_probes(stage):
    seen = []
    other = stage.world.spawn(Camera(priority=1, viewport=(0, 0, 0.5, 0.25)))[Camera]
    stage.world.spawn(ReflectionProbe.on_start())
    add(stage, lambda picture: seen.append((picture.camera, picture.size)))
    stage.app.step()
    assert seen == [(stage.camera, (64, 64)), (other, (32, 16))]


@pytest.mark.parametrize(("where", "seen"), [({"after": "opaque"}, BLUE), ({"after": "transparent"}, GREEN)])
def test_what_a_stage_draws_lies_under_later_stages(stage, where, seen):
    stage.add((1, 0, 0), scale=6)
    stage.add(flat((0, 0, 1), alpha_mode="blend"), position=(0, 0, 1))
    swap = effect("vec4(0, dot(ancon_source(ancon_uv).rgb, vec3(1)), 0, 1)")
    add(stage, lambda picture: picture.draw_fullscreen(swap), **where)
    picture = stage.light()
    assert [stage.at(picture, x, 0) for x in (0, 2, 3.5)] == [seen, GREEN, BLACK]


@pytest.mark.parametrize("msaa", [0, 4])
def test_a_stage_reads_depth_in_metres_and_normals_in_the_world(make_stage, msaa):
    stage = make_stage(msaa=msaa)
    stage.add(stage.chalk(), position=(0, 0, 3), scale=4, rotation=euler(yaw=30))
    show = effect("vec4(ancon_scene_normal(ancon_uv).xz, ancon_depth(ancon_uv), 1)")
    add(stage, lambda picture: picture.draw_fullscreen(show))
    picture = stage.light()
    assert stage.at(picture, 1 / 16, 0) == pytest.approx([0.5, 0.866, 7.036], abs=0.04)
    assert stage.at(picture, 3.5, 0)[:2] == [0, 0]


def test_a_stage_draws_a_layer_with_another_material_in_the_picture_or_in_a_texture(stage):
    for x, layer in ((-2, "Default"), (0, "Marked"), (2, "Marked")):
        stage.add((1, 0, 0), position=(x, 0, 0), layer=layer)
    stage.add((0, 0, 1), position=(2, 0, 1))
    green, mask = flat((0, 1, 0)), RenderTexture(64, 64, color_format="rgba16f")
    add(stage, lambda picture: (picture.draw("Marked", green), picture.draw("Marked", target=mask)))
    picture = stage.light()
    assert [stage.at(picture, x, 0) for x in (-2, 0, 2)] == [RED, GREEN, BLUE]
    assert [stage.at(stage.display.read(mask), x, 0) for x in (-2, 0, 2)] == [[0, 0, 0, 0], [*RED, 1], [*RED, 1]]


@pytest.mark.parametrize("msaa", [0, 4])
def test_the_stencil_keeps_a_pass_inside_or_outside_what_was_drawn_in_this_frame(make_stage, msaa):
    stage = make_stage(msaa=msaa)
    quad, green, blue = stage.add((1, 0, 0), scale=2), effect("vec4(0, 1, 0, 1)"), effect("vec4(0, 0, 1, 1)")

    def draw(picture):
        picture.draw("Default", stencil=Stencil("write", 7), color=False)
        picture.draw_fullscreen(green, stencil=Stencil("equal", 7))
        picture.draw_fullscreen(blue, stencil=Stencil("not_equal", 7))

    add(stage, draw, stencil=True)
    for x in (-2, 2):
        quad.transform.position = (x, 0, 0)
        picture = stage.light()
        assert (stage.at(picture, x, 0), stage.at(picture, -x, 0)) == (GREEN, BLUE)
        assert (picture[..., 1] > 0.5).sum() == 16 * 16


def test_a_stages_mistakes_are_named_and_the_next_frame_draws(stage):
    kept, steps = [], []
    stage.add((1, 0, 0))
    add(stage, lambda picture: steps and steps.pop()(picture))
    for step, error, words in (
        (lambda picture: picture.draw("Default", stencil=Stencil("write")), StateError, "stencil=True"),
        (lambda picture: picture.draw_fullscreen(StandardMaterial()), ArgumentError, "no shader"),
        (lambda picture: picture.draw_fullscreen(effect("nonsense")), ShaderError, "line 2"),
        (lambda picture: stage.display.draw(stage.camera), StateError, "another camera"),
    ):
        steps.append(step)
        with pytest.raises(error, match=f"(?s){words}.*render stage 'mine'"):
            stage.light()
    steps.append(kept.append)
    assert stage.at(stage.light(), 0, 0) == RED
    with pytest.raises(StateError, match="has ended"):
        kept[0].draw("Default")


DOUBLE = """
layout(local_size_x = 64) in;
buffer Numbers { float numbers[]; };
uniform float plus;
void main() {
    uint at = gl_GlobalInvocationID.x;
    if (at < numbers.length()) numbers[at] = 2.0 * numbers[at] + plus;
}
"""


def test_a_compute_shader_changes_a_buffer_that_can_be_read_back_and_drawn(stage):
    numbers = StorageBuffer(np.arange(100, dtype=np.float32))
    double = Material(Shader(DOUBLE), {"Numbers": numbers, "plus": 1.0})
    stage.display.compute(double, 2)
    stage.display.compute(double, (2, 1, 1))
    assert stage.display.read_buffer(numbers).tolist() == [4 * each + 3 for each in range(100)]
    code = "#include <ancon/surface.glsl>\nreadonly buffer Numbers { float n[]; };"
    stage.add(Material(Shader(code + "void main() { ancon_output(vec4(n[0], n[1], 0, 1)); }"), {"Numbers": numbers}))
    add(stage, lambda _: stage.display.compute(double, 2), before="opaque")
    assert stage.at(stage.light(), 0, 0) == [7, 15, 0]
    with pytest.raises(ArgumentError, match=r"65,?535"):
        stage.display.compute(double, 70_000)
    depth = Shader("#include <ancon/screen.glsl>" + DOUBLE.replace("+ plus", "+ ancon_depth(vec2(0))"))
    with pytest.raises(ShaderError, match="reads ancon_depths"):
        stage.display.compute(Material(depth, {"Numbers": numbers}), 1)


def test_a_probe_captures_only_the_layers_of_its_mask(stage):
    stage.add(StandardMaterial(metallic=1, roughness=0), scale=2)
    stage.add(flat((1, 0, 0), double_sided=True), Mesh.cube(), scale=40, layer="Hidden")
    stage.add(flat((0, 1, 0), double_sided=True), Mesh.cube(), scale=60)
    for mask, color in ((["Default", "Hidden"], RED), ("Default", GREEN)):
        probe = stage.world.spawn(ReflectionProbe.on_start(size=(20, 20, 20), culling_mask=mask), position=(0, 0, 1))
        stage.app.step()
        assert stage.at(stage.light(), 0, 0) == pytest.approx(color, abs=0.05)
        probe.destroy()


def test_a_pass_that_reads_its_own_target_is_refused(stage):
    texture, calls = RenderTexture(8, 8), []
    code = "#include <ancon/post.glsl>\nuniform sampler2D old; void main() { ancon_output(texture(old, ancon_uv)); }"
    trail = Material(Shader(code), {"old": texture})
    stage.add(StandardMaterial(color_map=texture))
    add(stage, lambda picture: calls and calls.pop()(picture))
    for call in (lambda p: p.draw_fullscreen(trail, target=texture), lambda p: p.draw("Default", target=texture)):
        calls.append(call)
        with pytest.raises(ArgumentError, match="two textures"):
            stage.light()
