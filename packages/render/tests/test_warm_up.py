import numpy as np
import pytest

from ancon import ArgumentError
from ancon_render._back.programs import Programs
from ancon_scene import Light, Material, Mesh, ReflectionProbe, Shader, ShaderError, Skybox, StandardMaterial, Texture

pytestmark = pytest.mark.slow


@pytest.fixture
def links(monkeypatch):
    linked, link = [], Programs._link
    monkeypatch.setattr(Programs, "_link", lambda *given: linked.append(given[1]) or link(*given))
    return linked


def furnish(stage):
    picture = Texture(np.full((2, 2, 4), 200, np.uint8))
    options = {}, {"color_map": picture, "alpha_mode": "mask"}, {"alpha_mode": "blend"}, {"unlit": True}
    stage.sun()
    return [stage.add(StandardMaterial(**each), Mesh.cube(), position=(x - 2, 0, 0)) for x, each in enumerate(options)]


def test_after_a_warm_up_new_lights_fog_and_pooled_things_link_nothing(stage, links):
    things = furnish(stage)
    things[1].active = False
    before, steps = stage.shot(), []
    while not steps or steps[-1] < 1:
        steps.append(stage.display.warm_up(0))
        assert (stage.shot() == before).all()
    assert steps == [0.25, 0.5, 0.75, 1]
    links.clear()
    things[1].active = True
    light = stage.world.spawn(Light.point(), position=(0, 0, 2))[Light]
    assert stage.shot().sum() > before.sum()
    light.shadows, stage.environment.fog_far = True, 30
    stage.shot()
    assert not links


def test_a_feature_stays_on_and_leaves_the_picture_alone(stage, links):
    furnish(stage)
    before = stage.shot()
    parts = Light.point(shadows=True), Light.directional(shadows=True), Skybox(), ReflectionProbe.on_start(16)
    extras = [stage.world.spawn(part, position=(0, 0, 3)) for part in parts]
    stage.environment.fog_far = 20
    assert (stage.shot() != before).any()
    links.clear()
    for extra in extras:
        extra.destroy()
        stage.shot()
    stage.environment.fog_far = None
    assert (stage.shot() == before).all()
    assert not links


def test_an_empty_world_is_warm_at_once_and_bad_arguments_are_refused(stage):
    assert stage.display.warm_up(0, features=["sky", "probes", "sun_shadows", "more_suns"]) == 1
    with pytest.raises(ArgumentError, match="Did you mean 'fog'"):
        stage.display.warm_up(features=["fogs"])
    with pytest.raises(ArgumentError, match="must be a list"):
        stage.display.warm_up(features="fog")
    with pytest.raises(ArgumentError, match="seconds"):
        stage.display.warm_up(-1)


def test_a_shader_that_does_not_compile_is_reported_and_the_warm_up_goes_on(stage):
    stage.add(Material(Shader("void main() { oops }"))).active = False
    with pytest.raises(ShaderError):
        stage.display.warm_up()
    assert stage.display.warm_up() == 1
