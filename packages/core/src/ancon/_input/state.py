"""What is held, and what changed over one frame or one fixed step."""

from collections.abc import Set
from dataclasses import dataclass, field

from pyglm.glm import vec2

HELD = 0.5  # An analogue control counts as down from half its travel.
_NOTHING: Set[str] = frozenset()
_STILL = vec2()


@dataclass(slots=True)
class Changes:
    pressed: set[str] = field(default_factory=set)
    released: set[str] = field(default_factory=set)
    repeated: set[str] = field(default_factory=set)
    cursor: vec2 = field(default_factory=vec2)
    wheel: vec2 = field(default_factory=vec2)
    text: str = ""
    text_read: bool = False

    def __bool__(self) -> bool:
        still = self.cursor == self.wheel == _STILL
        return bool(self.pressed or self.released or self.repeated or self.text or not still)

    def renewed(self) -> "Changes":
        """An empty record. In most frames this one is still empty, and serves again."""
        if self:
            return Changes()
        self.text_read = False
        return self

    def absorb(self, later: "Changes") -> None:
        self.pressed |= later.pressed
        self.released |= later.released
        self.repeated |= later.repeated
        self.cursor += later.cursor
        self.wheel += later.wheel
        self.text += later.text


class InputState:
    """The values of controls, by path."""

    def __init__(self) -> None:
        self.values: dict[str, float] = {}  # Only those that are not zero.
        self.taken: set[str] = set()  # Pressed while a UI had captured the device: the game sees none of that press.
        self.hidden: set[str] = set()  # `taken`, once the frame is published. Until then the UI reads them.
        self._seen: Set[str] = set()  # What the game saw held in the last frame.
        self.frame = Changes()
        self.unstepped = Changes()  # The changes since the last fixed step.
        self.stepped: Set[str] = set()  # What the last fixed step saw held.
        self.text_read_in_step = False  # Whether the last fixed step read the typed text.
        self.shown = self.frame  # The frame's changes or the fixed step's, whichever applies now.

    def begin_frame(self) -> None:
        self._seen = self.held()
        self.frame = self.shown = self.frame.renewed()
        self.hidden = set()

    def set(self, control: str, value: float) -> None:
        was_down, is_down = abs(self.values.get(control, 0.0)) >= HELD, abs(value) >= HELD
        if value:
            self.values[control] = value
        else:
            self.values.pop(control, None)
        if is_down and not was_down:
            self.frame.pressed.add(control)
        elif was_down and not is_down:
            self.frame.released.add(control)

    def value(self, control: str) -> float:
        return 0.0 if control in self.hidden else self.values.get(control, 0.0)

    def down(self, control: str) -> bool:
        return abs(self.value(control)) >= HELD

    def held(self) -> Set[str]:
        return {control for control in self.values if self.down(control)} if self.values else _NOTHING

    def hide_presses(self, devices: tuple[str, ...], controls: Set[str]) -> None:
        """Hide from the game this frame's presses on `devices` and of `controls`, and the rest of earlier hidden
        presses.
        """
        frame = self.frame
        captured = {control for control in frame.pressed if control.startswith(devices) or control in controls}
        frame.pressed -= captured
        tapped = {control for control in frame.pressed if not self.down(control)}
        frame.released &= self._seen | tapped  # The game sees a release only if it saw the press.
        taken = self.taken - frame.pressed | captured
        frame.repeated = {control for control in frame.repeated - taken if not control.startswith(devices)}
        self.hidden = self.taken = {control for control in taken if self.down(control)}
