"""Rigs of other shapes than one origin with a head below it."""

import pytest

from ancon import App, euler
from ancon_scene import Camera, Pointer
from ancon_xr import Xr, XrController, XrHead, XrOrigin, XrSimulator


@pytest.fixture
def app():
    with App(headless=True, plugins=["xr"]) as app:
        app.headset = XrSimulator()
        app.headset.head_position = (0, 1.5, 0)
        app[Xr].start(app.headset)
        yield app


def test_with_no_origin_the_floor_is_the_worlds(app):
    head = app.world.spawn(Camera(), XrHead())
    app.step()
    assert head.transform.world_position == (0, 1.5, 0)


def test_each_rig_follows_its_own_origin_while_it_is_active(app):
    rigs = [app.world.spawn(XrOrigin(), position=(x, 0, 0), active=not x) for x in (0, 10)]
    heads = [app.world.spawn(Camera(), XrHead(), parent=rig).transform for rig in rigs]
    app.step()
    assert [head.world_position for head in heads] == [(0, 1.5, 0), (10, 0, 0)]
    rigs[0].active, rigs[1].active = False, True
    app.step()
    assert [head.world_position for head in heads] == [(0, 0, 0), (10, 1.5, 0)]


def test_what_hangs_below_a_controller_moves_and_points_with_it(app):
    hand = app.world.spawn(XrController.right(pose="aim"), parent=app.world.spawn(XrOrigin()))
    tip = app.world.spawn(Pointer(mode="on_demand"), parent=hand, position=(0, 0, -1))
    app.headset.right.position, app.headset.right.rotation = (0, 1, 0), euler(yaw=90)
    app.step()
    ray = tip[Pointer].aim().ray
    assert (*ray.origin, *ray.direction) == pytest.approx((-1, 1, 0, -1, 0, 0), abs=1e-5)
    assert not tip[Pointer].sample().cast
    app.headset.right.trigger = 1
    app.step()
    assert tip[Pointer].sample().cast


@pytest.mark.parametrize("button", ["primary", "secondary", "stick_click", "menu"])
def test_each_button_is_its_own_control(app, button):
    controller = app.world.spawn(XrController.left())[XrController]
    setattr(app.headset.left, button, True)
    app.step()
    names = ("trigger", "grip", "primary", "secondary", "stick_click", "menu")
    assert [name for name in names if controller.pressed(name)] == [button]
    assert (app.input.down(f"xr/left/{button}"), app.input.down(f"xr/right/{button}")) == (True, False)


def test_a_subclass_need_not_call_super(app):
    class Head(XrHead):
        def on_enable(self):
            pass

    head = app.world.spawn(Camera(), Head())
    app.step()
    assert head.transform.world_position == (0, 1.5, 0)
