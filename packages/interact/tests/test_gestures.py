import pytest

from ancon import UP, Behaviour, MouseButton, Phase
from ancon_interact import Draggable, Gestures
from ancon_scene import Mesh, MeshRenderer, Pointer, PointerDriver


class Clicks(Behaviour):
    def __init__(self):
        self.events = []

    def hear(self, event):
        self.events.append(event)

    on_pointer_enter = on_pointer_exit = on_pointer_down = on_pointer_up = on_pointer_click = hear

    def heard(self):
        kinds, self.events = [event.kind for event in self.events], []
        return " ".join(kinds)


class Drags(Clicks):
    on_drag_start = on_drag = on_drag_end = Clicks.hear


class Wand(PointerDriver):
    def __init__(self, control):
        self.control = control

    @property
    def trigger_control(self):
        return self.control


def pad(app, script, **pose):
    return app.world.spawn(MeshRenderer(Mesh.quad()), script, **{"scale": 2, **pose})[type(script)]


def test_enter_click_and_exit(app, mouse):
    script = pad(app, Drags(), position=(3, 0, 0))
    mouse.to((0, 0, 0))
    mouse.drag((3, 0, 0), (3.02, 0, 0))
    assert app[Gestures].hovered(mouse.eye[Pointer]) is script.entity
    mouse.to((0, 0, 0))
    assert script.events[3].point.to_tuple() == pytest.approx((3.02, 0, 0), abs=1e-4)
    assert script.heard() == "enter down up click exit"


def test_a_tap_within_one_frame_clicks(app, mouse):
    script = pad(app, Drags())
    mouse.to((0, 0, 0))
    app.input.press(MouseButton.LEFT)
    mouse.up()
    assert script.heard() == "enter down up click"


def test_a_double_click_across_one_slow_frame_is_two_clicks(app, mouse):
    script = pad(app, Drags())
    mouse.to((0, 0, 0))
    mouse.down()
    app.input.release(MouseButton.LEFT)
    mouse.down()
    mouse.up()
    assert script.heard() == "enter down up click down up click"


def test_a_click_needs_both_ends_on_the_target_and_may_wander_if_nothing_drags(app, mouse):
    script = pad(app, Clicks())
    mouse.drag((0, 0, 0), (5, 0, 0))
    assert script.heard() == "enter down exit up"
    mouse.drag((5, 0, 0), (0, 0, 0))
    assert script.heard() == "enter"
    mouse.drag((0, 0, 0), (0.8, 0, 0))
    assert script.heard() == "down up click"


def test_events_go_to_the_nearest_listener_above_and_are_listed_without_one(app, mouse):
    root = app.world.spawn(Clicks())
    parts = [app.world.spawn(MeshRenderer(Mesh.quad()), parent=root, position=(x, 0, 0)) for x in (0, 1)]
    plain = app.world.spawn(MeshRenderer(Mesh.quad()), position=(4, 0, 0))
    mouse.drag((0, 0, 0), (1, 0, 0))
    assert (root[Clicks].events[-1].target, root[Clicks].events[-1].entity) == (root, parts[1])
    assert root[Clicks].heard() == "enter down up click"
    mouse.drag((4, 0, 0))
    assert [(event.kind, event.target) for event in app[Gestures].events] == [("up", plain), ("click", plain)]


@pytest.mark.parametrize(("policy", "moves"), [("plane", [0.5, 4.5, -4.2]), ("contact", [0.5, 0.3])])
@pytest.mark.parametrize("chosen_by", ["pointer", "gesture"])
def test_the_two_drag_policies(app, mouse, policy, moves, chosen_by):
    class Chooser(Drags):
        def on_drag_start(self, event):
            event.drag.policy = policy

    script = pad(app, Chooser() if chosen_by == "gesture" else Drags())
    mouse.eye[Pointer].drag = policy if chosen_by == "pointer" else "contact" if policy == "plane" else "plane"
    mouse.drag((0, 0, 0), (0.5, 0, 0), (0.5, 0, 0), (5, 0, 0), (0.8, 0, 0))
    assert [event.delta.x for event in script.events if event.kind == "drag"] == pytest.approx(moves, abs=1e-3)
    assert script.heard().endswith("drag drag_end up")


def test_two_pointers_drag_two_things_and_take_turns_on_one(app):
    things = [pad(app, Draggable(), position=(x, 0, 0)) for x in (0, 4)]
    wands = [app.world.spawn(Wand(f"wand/{x}"), Pointer(), position=(x, 0, 5)) for x in (0, 4)]
    for x in (0, 4):
        app.input.press(f"wand/{x}")
    app.step()
    wands[0].transform.translate((0, 1, 0))
    wands[1].transform.translate((0, -2, 0))
    app.step()
    assert [thing.transform.position for thing in things] == [(0, 1, 0), (4, -2, 0)]
    app.input.release("wand/4")
    app.step()
    wands[1].transform.position = (0.5, 1, 5)
    app.input.press("wand/4")
    app.step()
    wands[1].transform.translate((3, 0, 0))
    app.step()
    assert (things[0].transform.position, things[0].dragging, things[1].dragging) == ((0, 1, 0), True, False)


def test_a_draggable_slides_along_the_ground_under_a_scaled_parent(app, mouse):
    mouse.look_from(0, 8, 8)
    box = app.world.spawn(MeshRenderer(Mesh.cube()), Draggable(UP), parent=app.world.spawn(scale=(2, 1, 3)))
    mouse.drag((0, 0.5, 0), (1, 0.5, 0), (2, 0.5, -3))
    assert box.transform.world_position.to_tuple() == pytest.approx((2, 0, -3), abs=1e-3)


@pytest.mark.parametrize("how", ["disable", "destroy"])
def test_a_pointer_that_goes_ends_its_drag(app, mouse, how):
    script = pad(app, Drags())
    mouse.to((0, 0, 0))
    mouse.down()
    mouse.to((0.5, 0, 0))
    assert script.heard() == "enter down drag_start drag"
    mouse.eye.destroy() if how == "destroy" else setattr(mouse.eye[Pointer], "enabled", False)
    app.step()
    assert script.heard() == "exit drag_end up"


@pytest.mark.parametrize("callback", ["on_pointer_enter", "on_pointer_down", "on_drag_start", "on_drag", "on_drag_end"])
@pytest.mark.parametrize("victim", ["target", "pointer"])
def test_a_callback_may_destroy_either_side(app, mouse, callback, victim):
    def destroy(self, event):
        (self.entity if victim == "target" else holder).destroy()

    mouse.eye.remove(mouse.eye[Pointer])
    holder = app.world.spawn(Pointer(), parent=mouse.eye)
    target = pad(app, type("Fragile", (Drags,), {callback: destroy})()).entity
    mouse.drag((0, 0, 0), (0.5, 0, 0), (0.7, 0, 0))
    app.step()
    app.step()
    assert (target.alive, holder.alive, app[Gestures].events) == (victim != "target", victim == "target", ())


def test_a_click_that_the_ui_takes_is_no_click(app, mouse):
    script = pad(app, Clicks())
    app.add_system(
        lambda _: setattr(app.input, "pointer_captured", True),
        Phase.INPUT,
        name="ui",
        after="input.snapshot",
        before="input.publish",
    )
    mouse.drag((0, 0, 0))
    assert script.heard() == "enter"


def test_a_script_that_raises_costs_no_other_a_gesture(app, mouse):
    errors = []
    app.on_error = errors.append
    script = pad(app, type("Faulty", (Behaviour,), {"on_pointer_down": lambda *_: 1 / 0})()).entity.add(Clicks())
    mouse.to((0, 0, 0))
    app.input.press(MouseButton.LEFT)
    mouse.up()
    assert (script.heard(), len(errors)) == ("enter down up click", 1)
