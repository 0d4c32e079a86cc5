"""Every state that a body can be put in either loads again, or is refused before a file is replaced."""

import pytest

import ancon_save as save
from ancon import DOWN, AnconError, App
from ancon_physics import CharacterController, Collider, Physics, RigidBody
from ancon_scene import Mesh, MeshRenderer


@pytest.fixture
def app(tmp_path):
    with App(headless=True, plugins=["physics", "save"], settings=[save.SaveSettings(folder=tmp_path)]) as app:
        yield app


@pytest.fixture
def world(app):
    return app.world


def reloaded(app):
    app[save.Saves].save("slot.json")
    app[save.Saves].load("slot.json")
    return app.world.find("It")


@pytest.mark.parametrize("kind", ["static", "dynamic"])
def test_a_character_whose_body_changed_kind(app, world, kind):
    world.spawn("It", CharacterController())[RigidBody].kind = kind
    assert reloaded(app)[RigidBody].kind == kind


def test_a_character_whose_body_was_removed(app, world):
    world.spawn("It", CharacterController()).remove(RigidBody)
    assert not reloaded(app).has(RigidBody)


def test_a_moving_body_that_was_made_static_while_off(app, world):
    world.spawn("It", RigidBody.dynamic(Collider.cube(), velocity=(1, 0, 0)), active=False)[RigidBody].kind = "static"
    assert reloaded(app)[RigidBody].velocity == (0, 0, 0)


def test_a_body_that_is_off_and_halfway_through_a_change(app, world):
    world.spawn("It", RigidBody.static(Collider.trimesh(Mesh.cube())), active=False)[RigidBody].kind = "dynamic"
    entity = reloaded(app)
    with pytest.raises(AnconError, match="no volume"):
        entity.active = True
    with pytest.raises(AnconError, match="no volume"):
        app[save.Saves].save("slot.json")


@pytest.mark.parametrize("collider", [Collider.convex(), Collider.trimesh(), Collider.bounding_box()])
def test_a_collider_keeps_its_shape_when_its_renderer_is_gone(app, world, collider):
    world.spawn("It", MeshRenderer(Mesh.cube()), RigidBody.static(collider), scale=4).remove(MeshRenderer)
    reloaded(app)
    assert app[Physics].raycast((1.9, 9, 0), DOWN).point.y == pytest.approx(2)


@pytest.mark.parametrize(("name", "bad", "good"), [("scale", 0, 2), ("position", (1e12, 0, 0), (1, 0, 0))])
def test_a_transform_that_the_body_refused_is_not_saved(app, world, name, bad, good):
    entity = world.spawn("It", RigidBody.static(Collider.cube()))
    setattr(entity.transform, name, bad)
    for _ in range(2):
        with pytest.raises(AnconError, match="'It'"):
            app[save.Saves].save("slot.json")
    setattr(entity.transform, name, good)
    assert reloaded(app)[RigidBody].solver_index is not None
