"""A simulated headset, for working and testing without a real one."""

import math
from collections.abc import Callable, Sequence

from pyglm import glm

from ancon import App, Key, MouseButton, check, euler, quat, vec2, vec3
from ancon_scene import Display, RenderTexture
from ancon_xr._tracking import (
    EYE_HEIGHT,
    SIDES,
    Controller,
    Eye,
    Joints,
    Side,
    Space,
    Tracking,
    TrackingSource,
    XrPose,
)

_EYE_DISTANCE = 0.063  # Metres.
_INNER, _OUTER, _UPRIGHT = map(math.radians, (42, 50, 46))  # As in real headsets, each eye sees more to its own side.
_WALK, _TURN = 1.5, 0.2  # Metres a second, and degrees a pixel.


class SimulatedHand:
    """One hand of an `XrSimulator`, which holds a controller or, if `bare`, is tracked itself. Set any attribute."""

    __slots__ = (
        *("_bare", "_grip", "_menu", "_pinch", "_position", "_primary", "_rotation", "_secondary", "_stick"),
        *("_stick_click", "_tracked", "_trigger", "vibrations"),
    )

    position = check.Field(check.vec3)
    """In metres from the middle of the floor."""
    rotation = check.Field(check.quat)
    """With no rotation, it points along -Z."""
    tracked = check.Field(check.flag)
    """Whether the runtime can see it."""
    bare = check.Field(check.flag)
    """Whether it is a tracked hand, and not a controller."""
    trigger = check.Field(check.number, least=0, most=1)
    """How far the index finger pulls."""
    grip = check.Field(check.number, least=0, most=1)
    """How hard the hand squeezes."""
    pinch = check.Field(check.number, least=0, most=1)
    """How near a bare hand's thumb and index finger are to touching."""
    stick = check.Field(check.vec2)
    """Right and forward, from -1 to 1."""
    stick_click = check.Field(check.flag)
    """Whether the stick is pressed in."""
    primary = check.Field(check.flag)
    """Whether A or X is down."""
    secondary = check.Field(check.flag)
    """Whether B or Y is down."""
    menu = check.Field(check.flag)
    """Whether the menu button is down."""

    def __init__(self, x: float) -> None:
        self.position, self.rotation, self.stick = (x, EYE_HEIGHT - 0.25, -0.45), quat(), (0, 0)
        self.trigger = self.grip = self.pinch = 0
        self.bare = self.stick_click = self.primary = self.secondary = self.menu = False
        self.tracked = True
        self.vibrations: list[tuple[float, float, float | None]] = []
        """The strength, seconds and hertz of the last hundred vibrations."""

    def _controller(self, pose: XrPose) -> Controller:
        values = {
            name: float(getattr(self, name))
            for name in ("trigger", "grip", "stick_click", "primary", "secondary", "menu")
        }
        seen = pose if self.tracked else None
        return Controller(seen, seen, {**values, "stick_x": self.stick.x, "stick_y": self.stick.y})

    def _joints(self, pose: XrPose, side: Side) -> Joints:
        """A flat hand, palm down, whose thumb swings to the index finger's tip."""
        inward = 1 if side == "left" else -1
        fingers = [
            [vec3(inward * across, 0, -reach * length) for reach in (-0.35, 0.3, 0.62, 0.83, 1)]
            for across, length in ((0.022, 0.105), (0, 0.115), (-0.02, 0.105), (-0.038, 0.085))
        ]
        base = vec3(inward * 0.03, -0.01, 0.035)
        tip = glm.mix(vec3(inward * 0.085, -0.02, -0.04), fingers[0][-1] - vec3(0, 0.01, 0), self.pinch)
        thumb = [glm.mix(base, tip, part) for part in (0, 0.4, 0.75, 1)]
        places = [vec3(), vec3(0, 0, 0.055), *thumb, *(place for finger in fingers for place in finger)]
        return [(XrPose(pose.position + pose.rotation * place, pose.rotation), 0.009) for place in places]


class XrSimulator:
    """Give one to `Xr.start`. Script its attributes, or with `interactive`, drive it from the window.

    There, right-drag looks, and WASD, Q and E walk. One hand points at the cursor: the left button is its
    trigger, G its grip, the wheel its reach, the arrows its stick, and 1, 2 and 3 its buttons. Tab swaps hands.
    """

    __slots__ = ("_focused", "_head_position", "_head_rotation", "_interactive", "_worn", "eyes", "left", "right")

    head_position = check.Field(check.vec3)
    """In metres from the middle of the floor."""
    head_rotation = check.Field(check.quat)
    """With no rotation, it faces -Z."""
    worn = check.Field(check.flag)
    """While this is false, a session does not start, or is paused."""
    focused = check.Field(check.flag)
    """While this is false, the runtime has the hands, as when its menu is open."""

    def __init__(self, *, interactive: bool = False, size: tuple[int, int] = (720, 720)) -> None:
        self._interactive = check.flag(interactive, "interactive")
        self.head_position, self.head_rotation, self.worn, self.focused = (0, EYE_HEIGHT, 0), quat(), True, True
        self.left, self.right = SimulatedHand(-0.2), SimulatedHand(0.2)
        """The two hands."""
        check.vec2(size, "The size of an eye")
        self.eyes = RenderTexture(*size, name="Left eye"), RenderTexture(*size, name="Right eye")
        """What the eyes saw last, each `size` pixels: give one to `Display.read`."""

    def _open(self, app: App) -> TrackingSource:
        return _Simulation(self, app)


class _Simulation(TrackingSource):
    name = "Ancon's simulator"

    def __init__(self, simulator: XrSimulator, app: App) -> None:
        self.notes = []
        self._simulator, self._app = simulator, app
        self._hands: dict[Side, SimulatedHand] = {"left": simulator.left, "right": simulator.right}
        self._seat = simulator.head_position
        self._steered: Side = "right"
        self._reach = 0.5
        self._begun = False

    def track(self, space: Space, dt: float) -> Tracking | None:
        simulator = self._simulator
        self._begun = simulator.worn
        if not simulator.worn:
            return None
        if simulator._interactive:
            self._steer(dt)
        zero = self._seat if space == "device" else vec3()
        head = XrPose(simulator.head_position - zero, simulator.head_rotation)
        eyes = tuple(
            Eye(
                XrPose(head.position + head.rotation * vec3(x * _EYE_DISTANCE, 0, 0), head.rotation),
                (*across, -_UPRIGHT, _UPRIGHT),
            )
            for x, across in ((-0.5, (-_OUTER, _INNER)), (0.5, (-_INNER, _OUTER)))
        )
        controllers, hands = {}, {}
        for side, hand in self._hands.items() if simulator.focused else ():
            pose = XrPose(hand.position - zero, hand.rotation)
            if not hand.bare:
                controllers[side] = hand._controller(pose)
            elif hand.tracked:
                hands[side] = hand._joints(pose, side)
        return Tracking(head, eyes, controllers, hands, simulator.focused)

    def draw(self, draw_eyes: Callable[[Sequence[RenderTexture]], None]) -> None:
        if self._begun and self._app.get(Display) is not None:
            draw_eyes(self._simulator.eyes)

    def vibrate(self, side: Side, strength: float, seconds: float, hertz: float | None) -> None:
        self._hands[side].vibrations[:] = [*self._hands[side].vibrations[-99:], (strength, seconds, hertz)]

    def _steer(self, dt: float) -> None:
        simulator, keys = self._simulator, self._app.input
        before = XrPose(simulator.head_position, simulator.head_rotation)
        forward, right = before.rotation * vec3(0, 0, -1), before.rotation * vec3(1, 0, 0)
        turn = keys.cursor_delta * _TURN * keys.down(MouseButton.RIGHT)
        yaw = math.degrees(math.atan2(-right.z, right.x)) - turn.x
        pitch = math.degrees(math.asin(min(max(forward.y, -1), 1))) - turn.y
        push = vec3(
            *(keys.down(more) - keys.down(less) for more, less in ((Key.D, Key.A), (Key.E, Key.Q), (Key.S, Key.W)))
        )
        simulator.head_position += euler(yaw=yaw) * push * _WALK * dt
        simulator.head_rotation = euler(pitch=min(max(pitch, -89), 89), yaw=yaw)
        change = simulator.head_rotation * glm.conjugate(before.rotation)
        for hand in self._hands.values():  # The hands go with the head.
            hand.position = simulator.head_position + change * (hand.position - before.position)
            hand.rotation = glm.normalize(change * quat(hand.rotation))
        if keys.pressed(Key.TAB):
            self._steered = SIDES[self._steered == "left"]
        self._reach = min(max(self._reach + 0.05 * keys.wheel.y, 0.2), 1.5)
        self._aim(self._hands[self._steered])

    def _aim(self, hand: SimulatedHand) -> None:
        """Place the hand just under the line from the left eye, which the window mirrors, through the cursor."""
        simulator, keys = self._simulator, self._app.input
        width, height = (self._app.get(Display) or self._app).size
        across = math.tan(_OUTER) + math.tan(_INNER)
        x, y = (keys.cursor - vec2(0, height / 2)) / width * across
        way = simulator.head_rotation * glm.normalize(vec3(x - math.tan(_OUTER), -y, -1))
        eye = simulator.head_position + simulator.head_rotation * vec3(-_EYE_DISTANCE / 2, 0, 0)
        hand.position = eye + way * self._reach + simulator.head_rotation * vec3(0, -0.03, 0)
        hand.rotation = glm.quatLookAt(way, simulator.head_rotation * vec3(0, 1, 0))
        hand.trigger = hand.pinch = float(keys.down(MouseButton.LEFT))
        hand.grip = float(keys.down(Key.G))
        hand.stick = (keys.down(Key.RIGHT) - keys.down(Key.LEFT), keys.down(Key.UP) - keys.down(Key.DOWN))
        hand.primary, hand.secondary, hand.menu = map(keys.down, (Key.DIGIT_1, Key.DIGIT_2, Key.DIGIT_3))
