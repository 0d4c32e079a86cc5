"""Which of a controller's inputs the engine suggests for each action. The runtime and the player may rebind them."""

from collections.abc import Mapping

from ancon import check
from ancon_xr._tracking import SIDES

PREFIX = "/interaction_profiles/"
ACTIONS = {
    "grip_pose": "POSE_INPUT",
    "aim_pose": "POSE_INPUT",
    "trigger": "FLOAT_INPUT",
    "grip": "FLOAT_INPUT",
    "stick": "VECTOR2F_INPUT",
    "stick_click": "BOOLEAN_INPUT",
    "primary": "BOOLEAN_INPUT",
    "secondary": "BOOLEAN_INPUT",
    "menu": "BOOLEAN_INPUT",
    "haptic": "VIBRATION_OUTPUT",
}
_ALWAYS = {"grip_pose": "input/grip/pose", "aim_pose": "input/aim/pose", "haptic": "output/haptic"}
_TRIGGER = {**_ALWAYS, "trigger": "input/trigger/value"}
_STICK = {"stick": "input/thumbstick", "stick_click": "input/thumbstick/click"}
_WAND = {**_TRIGGER, "grip": "input/squeeze/click", "menu": "input/menu/click", "primary": "input/trackpad/click"}
DEFAULTS: dict[str, Mapping[str, str]] = {
    "khr/simple_controller": {**_ALWAYS, "trigger": "input/select/click", "menu": "input/menu/click"},
    "microsoft/motion_controller": {**_WAND, **_STICK},
    "htc/vive_controller": {**_WAND, "stick": "input/trackpad", "stick_click": "input/trackpad/click"},
    "oculus/touch_controller": {
        **_TRIGGER,
        **_STICK,
        "grip": "input/squeeze/value",
        "left/primary": "input/x/click",
        "left/secondary": "input/y/click",
        "left/menu": "input/menu/click",
        "right/primary": "input/a/click",
        "right/secondary": "input/b/click",
    },
    "valve/index_controller": {
        **_TRIGGER,
        **_STICK,
        "grip": "input/squeeze/value",
        "primary": "input/a/click",
        "secondary": "input/b/click",
    },
}
_KEYS = (*ACTIONS, *(f"{side}/{action}" for side in SIDES for action in ACTIONS))


def checked(profile: object, bindings: Mapping[str, str]) -> dict[str, Mapping[str, str]]:
    """A game's bindings for one profile. The poses and the vibration stay, unless it binds those too."""
    name = check.text(profile, "An interaction profile").removeprefix(PREFIX)
    given = {
        check.choice(key, "An XR action", _KEYS): check.text(path, f"The path of {key!r}").strip("/")
        for key, path in check.instance(bindings, "The bindings", Mapping).items()  # type: ignore[type-abstract]
    }
    return {name: {**_ALWAYS, **given} if given else {}}


def paths(bindings: Mapping[str, str]) -> list[tuple[str, str]]:
    """Each action, with a whole path."""
    found = (
        (side, action, bindings.get(f"{side}/{action}", bindings.get(action))) for side in SIDES for action in ACTIONS
    )
    return [(action, f"/user/hand/{side}/{path}") for side, action, path in found if path]
