"""The rig and the service, on the simulator and with no renderer."""

import subprocess
import sys
import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyglm import glm

from ancon import (
    App,
    ArgumentError,
    Behaviour,
    ComponentError,
    Key,
    MouseButton,
    StateError,
    deterministic,
    euler,
    vec3,
)
from ancon_scene import Camera, Pointer, Scene
from ancon_xr import Xr, XrController, XrHand, XrHead, XrOrigin, XrSettings, XrSimulator


@pytest.fixture
def app():
    with App(headless=True, plugins=["xr"], settings=[XrSettings(timeout=5)]) as app:
        app.origin = app.world.spawn(XrOrigin())
        app.head = app.world.spawn(Camera(), XrHead(), parent=app.origin)
        yield app


@pytest.fixture
def simulator(app):
    simulator = XrSimulator()
    assert app[Xr].start(simulator)
    return simulator


def near(value, expected):
    return np.allclose(value, expected, atol=1e-3)


triples = st.tuples(*[st.integers(-20, 20)] * 3)


@given(triples, triples, st.integers(0, 360), st.sampled_from((0.5, 1, 4)), st.booleans())
def test_poses_are_the_origins_times_the_devices_however_deep_they_sit(place, hand, yaw, scale, nested):
    with App(headless=True, plugins=["xr"]) as app:
        origin = app.world.spawn(XrOrigin(), position=place, rotation=euler(yaw=yaw), scale=scale)
        parent = app.world.spawn(parent=origin, position=(1, 2, 3), rotation=euler(roll=40)) if nested else origin
        controller = app.world.spawn(XrController.right(), parent=parent)
        app[Xr].start(simulator := XrSimulator())
        simulator.right.position, simulator.right.rotation = hand, euler(pitch=30)
        app.step()
        assert near(controller.transform.world_position, vec3(place) + euler(yaw=yaw) * vec3(hand) * scale)
        assert near(controller.transform.forward, euler(pitch=30, yaw=yaw) * vec3(0, 0, -1))


def test_the_origin_lies_on_the_floor_or_at_the_device(app, simulator):
    simulator.head_position += (0.25, 0, 0)
    app.step()
    assert near(app.head.transform.position, (0.25, 1.6, 0))
    app.origin[XrOrigin].tracking = "device"
    app.step()
    assert near(app.head.transform.position, (0.25, 0, 0))


def test_the_states_follow_the_headset_and_the_head_goes_back_to_where_the_game_put_it(app):
    xr, simulator, head = app[Xr], XrSimulator(), app.head.transform
    head.position, simulator.head_position, simulator.head_rotation = (0, 2, 5), (1, 0, 1), euler(roll=90)
    simulator.worn = False
    assert (xr.state, xr.start(simulator), xr.start(simulator)) == ("stopped", True, True)
    for worn, state in ((False, "starting"), (True, "running"), (False, "paused"), (True, "running")):
        simulator.worn = worn
        app.step()
        assert (xr.state, xr.is_starting, xr.is_running) == (state, state == "starting", state == "running")
        assert (head.position, app.head[XrHead].tracked) == ((1, 0, 1) if worn else (0, 2, 5), worn)
    simulator.right.trigger = 1
    app.step()
    xr.stop()
    app.step()
    assert (xr.state, xr.last_error, head.position, head.up) == ("stopped", None, (0, 2, 5), (0, 1, 0))
    assert app.input.released("xr/right/trigger")


def test_scripts_find_the_heads_camera_as_the_main_one_and_as_they_left_it(app, simulator):
    seen, camera = [], app.head[Camera]
    app.world.spawn(type("Billboard", (Behaviour,), {"render": lambda _: seen.append(app[Scene].main_camera)})())
    app.step()
    assert (seen, camera.auto_draw) == ([camera], True)
    camera.auto_draw = False
    app.step()
    app[Xr].stop()
    assert not camera.auto_draw


def test_what_is_spawned_during_a_session_is_in_place_at_once(app, simulator):
    app.step()
    right = app.world.spawn(XrController.right(), parent=app.origin)
    assert (right[XrController].tracked, right.transform.position) == (True, simulator.right.position)


def test_a_resting_stick_and_a_trembling_trigger_do_nothing(app, simulator):
    right, edges = app.world.spawn(XrController.right())[XrController], []
    simulator.right.stick = (0.04, -0.06)
    for simulator.right.trigger in (0.49, 0.51, 0.48, 0.52, 0.3):
        app.step()
        edges.append(right.pressed("trigger") - right.released("trigger"))
    assert (edges, right.stick) == ([0, 1, 0, 0, -1], (0, 0))


def test_a_headset_that_never_tracks_times_out(app, simulator, monkeypatch):
    simulator.worn = False
    app.step()
    monkeypatch.setattr(time, "monotonic", lambda now=time.monotonic(): now + 6)  # noqa: B008
    app.step()
    assert app[Xr].state == "stopped"
    assert "within 5 s" in app[Xr].last_error


@pytest.mark.parametrize("callback", ["fixed_update", "update", "render", "on_gui"])
def test_a_script_may_stop_and_start_at_any_time(app, simulator, callback):
    def restart(self, *_):
        app[Xr].stop()
        app[Xr].start(simulator)
        self.enabled = False

    app.world.spawn(type("Restarter", (Behaviour,), {callback: restart})())
    app.step()
    app.step()
    assert app[Xr].is_running


def test_inputs_are_properties_and_controls_that_actions_bind(app, simulator):
    left = app.world.spawn(XrController.left(), parent=app.origin)[XrController]
    app.input.bind_action("Jump", Key.SPACE, "xr/left/primary")
    app.input.bind_axis("Horizontal", positive="xr/left/stick_x")
    simulator.left.trigger, simulator.left.grip, simulator.left.stick, simulator.left.primary = 0.25, 1, (-0.5, 1), True
    app.step()
    assert (left.trigger, left.grip, left.stick, app.input.axis("Horizontal")) == (0.25, 1, (-0.5, 1), -0.5)
    assert (left.pressed("primary"), left.down("trigger"), app.input.action_pressed("Jump")) == (True, False, True)
    left.vibrate(0.7, 0.2)
    assert (simulator.left.vibrations, simulator.right.vibrations) == ([(0.7, 0.2, None)], [])
    simulator.focused = False
    app.step()
    assert (left.released("grip"), left.tracked, app[Xr].is_focused) == (True, False, False)
    with pytest.raises(ArgumentError, match="primary"):
        left.down("a")


def test_an_index_counts_the_controllers_that_are_connected(app, simulator):
    first, second = (app.world.spawn(XrController(index))[XrController] for index in (0, 1))
    app.step()
    assert (first.side, second.side) == ("left", "right")
    simulator.left.bare = True
    app.step()
    assert (first.side, second.side, second.tracked, second.trigger) == ("right", None, False, 0)


def test_velocity_is_in_the_worlds_metres_and_ignores_a_teleport(app, simulator):
    right = app.world.spawn(XrController.right(), parent=app.origin)[XrController]
    app.origin.transform.rotation, app.origin.transform.scale = euler(yaw=90), 2
    for frame in range(8):
        simulator.right.position, simulator.right.rotation = (0, 1, -frame * 0.03), euler(pitch=frame * 2)
        app.origin.transform.translate((100, 0, 0))
        app.step(0.01)
    assert near(right.velocity, (-6, 0, 0))
    assert near(right.angular_velocity / 200, (0, 0, -1))
    simulator.right.tracked = False
    app.step()
    assert (right.velocity, right.angular_velocity) == ((0, 0, 0), (0, 0, 0))


def test_a_hand_pinches_without_chatter_and_keeps_its_pose_when_lost(app, simulator):
    hand = app.world.spawn(XrHand.left(), parent=app.origin)[XrHand]
    simulator.left.bare, held = True, []
    for simulator.left.pinch in (0, 0.7, 1, 0.7, 0.2, 1):
        app.step()
        held.append(hand.pinching)
    assert held == [False, False, True, True, False, True]
    assert (hand.pinch, len(XrHand.JOINTS), hand.joint("palm").position) == (1, 26, simulator.left.position)
    tip = hand.joint("index_tip")
    assert glm.distance(tip.position, hand.joint("thumb_tip").position) < 0.015
    simulator.left.tracked = False
    app.step()
    assert (hand.joint("index_tip"), hand.tracked, hand.pinching) == (tip._replace(tracked=False), False, False)


def test_a_pointer_on_the_head_is_a_gaze_only_while_a_session_runs(app, simulator):
    pointer = app.head.add(Pointer())
    assert pointer.aim().control == MouseButton.LEFT
    app.step()
    assert pointer.aim().control is None
    assert near(pointer.aim().ray.origin, (0, 1.6, 0))


@pytest.mark.parametrize(
    "read", ["head.local_pose", "controller.tracked", "controller.velocity", "hand.joint('palm')", "hand.pinch"]
)
def test_a_deterministic_behaviour_may_read_controls_but_no_pose(app, simulator, read):
    parts = {
        "head": app.head[XrHead],
        "controller": app.world.spawn(XrController.left())[XrController],
        "hand": app.world.spawn(XrHand.left())[XrHand],
    }

    @deterministic
    class Rules(Behaviour):
        def update(self, dt):
            assert not parts["controller"].down("trigger")
            eval(read, parts)

    app.world.spawn(Rules())
    with pytest.raises(StateError, match="Rules is @deterministic"):
        app.step()


def test_the_interactive_simulator_follows_the_mouse_and_keys(app):
    right = app.world.spawn(XrController.right(), parent=app.origin)[XrController]
    app[Xr].start(XrSimulator(interactive=True))
    app.input.move_cursor(640, 360)
    app.input.press(MouseButton.RIGHT)
    app.step()
    app.input.move_cursor(640 + 450, 360)
    for control in (Key.W, MouseButton.LEFT):
        app.input.press(control)
    app.step()
    app.step(1)
    assert near(app.head.transform.position, (1.5, 1.6, 0))
    assert near(app.head.transform.forward, (1, 0, 0))
    assert right.trigger == 1
    assert right.transform.forward.z > 0.4  # To the head's right.


def test_bad_input_is_named(app):
    with pytest.raises(ArgumentError, match="'left', 'right'"):
        XrController(np.array([0, 1]))
    assert XrController(np.int64(1)).hand == 1
    with pytest.raises(ArgumentError, match="size of an eye"):
        XrSimulator(size=720)
    with pytest.raises(ComponentError, match="requires Camera"):
        app.world.spawn(XrHead())
    with pytest.raises(ArgumentError, match="trigger"):
        app[Xr].suggest_bindings("htc/vive_controller", {"triger": "input/trigger/value"})


def run(code, **env):
    prelude = "import sys, ancon, ancon_xr\napp = ancon.App(headless=True, plugins=['xr'])\nxr = app[ancon_xr.Xr]\n"
    result = subprocess.run(
        [sys.executable, "-c", prelude + code], env=env, capture_output=True, text=True, check=False
    )
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def test_pyopenxr_is_not_imported_without_a_real_session():
    assert run("xr.start(ancon_xr.XrSimulator())\napp.step()\nprint({'xr', 'OpenGL'} & set(sys.modules))") == "set()\n"


def test_no_loader_and_no_runtime_are_told_apart_quietly(tmp_path):
    ask = "assert not xr.start() and not xr.probe() and xr.probe().error == xr.last_error\n"
    ask += "app.step()\nprint(xr.last_error)"
    assert run("sys.modules['xr'] = None\n" + ask).startswith("The OpenXR loader cannot be loaded")
    assert run(ask, XR_RUNTIME_JSON=str(tmp_path / "none.json")).startswith("No OpenXR runtime answers")


def test_the_wgl_binding_is_laid_out_as_openxr_says():
    """Windows cannot run here, so this checks the bytes: a type of 1000023000, a null `next`, a DC and a context."""
    code = "from ancon_xr._openxr.graphics import binding_for\nimport struct\n"
    code += "print(struct.unpack('iPPP', binding_for({'api': 'wgl', 'dc': 7, 'context': 9})))"
    assert run(code) == "(1000023000, 0, 7, 9)\n"
