"""Controllers through OpenXR's actions, and bare hands through XR_EXT_hand_tracking."""

import ctypes
from collections.abc import Mapping
from contextlib import ExitStack
from ctypes import byref
from typing import Any

import xr
from xr import raw_functions as raw

from ancon_xr._openxr import profiles
from ancon_xr._openxr.library import TRACKED, VALID, extension, pose_of, reason, succeed
from ancon_xr._tracking import JOINTS, SIDES, Controller, Joints, Side, XrError, XrPose

HAND_TRACKING = "XR_EXT_hand_tracking"


class Locator:
    def __init__(self) -> None:
        self._location = xr.SpaceLocation()

    def __call__(self, space: Any, base: Any, moment: int) -> XrPose | None:
        succeed(raw.xrLocateSpace(space, base, moment, byref(self._location)))
        return pose_of(self._location.pose) if int(self._location.location_flags) & VALID == VALID else None


class Controllers:
    """Every structure is made once: pyopenxr's constructors cost more than the calls that take them."""

    def __init__(self, instance: Any, session: Any, own: Mapping[str, Mapping[str, str]], notes: list[str]) -> None:
        self._session, self._locate = session, Locator()
        hands = {side: xr.string_to_path(instance, f"/user/hand/{side}") for side in SIDES}
        action_set = xr.create_action_set(instance, xr.ActionSetCreateInfo("game", "Game"))
        actions = {
            name: xr.create_action(
                action_set,
                xr.ActionCreateInfo(
                    action_name=name,
                    localized_action_name=name.replace("_", " ").capitalize(),
                    action_type=xr.ActionType[kind],
                    subaction_paths=list(hands.values()),
                ),
            )
            for name, kind in profiles.ACTIONS.items()
        }
        for profile, bindings in {**profiles.DEFAULTS, **own}.items():
            try:
                _suggest(instance, profile, [(actions[name], path) for name, path in profiles.paths(bindings)])
            except (xr.PathUnsupportedError, xr.PathFormatInvalidError, xr.PathInvalidError) as error:
                refusal = f"The OpenXR runtime refused the bindings for {profile!r} ({reason(error)})"
                if profile in own:
                    raise XrError(f"{refusal}. Check the paths given to suggest_bindings().") from error
                notes.append(f"{refusal}, so those controllers use another profile's.")
        xr.attach_session_action_sets(session, xr.SessionActionSetsAttachInfo(action_sets=[action_set]))
        self._sync = xr.ActionsSyncInfo(active_action_sets=[xr.ActiveActionSet(action_set, xr.NULL_PATH)])
        self._asks = {
            side: {name: xr.ActionStateGetInfo(actions[name], hands[side]) for name in actions} for side in SIDES
        }
        self._buzzers = {side: xr.HapticActionInfo(actions["haptic"], hands[side]) for side in SIDES}
        self._spaces = {
            side: [
                xr.create_action_space(session, xr.ActionSpaceCreateInfo(actions[name], hands[side]))
                for name in ("grip_pose", "aim_pose")
            ]
            for side in SIDES
        }
        self._pose, self._stick = xr.ActionStatePose(), xr.ActionStateVector2f()
        self._readers = {
            "FLOAT_INPUT": (raw.xrGetActionStateFloat, xr.ActionStateFloat()),
            "BOOLEAN_INPUT": (raw.xrGetActionStateBoolean, xr.ActionStateBoolean()),
        }

    def read(self, base: Any, moment: int) -> dict[Side, Controller]:
        succeed(raw.xrSyncActions(self._session, self._sync))
        found = {}
        for side, asks in self._asks.items():
            succeed(raw.xrGetActionStatePose(self._session, asks["grip_pose"], byref(self._pose)))
            if self._pose.is_active:
                grip, aim = (self._locate(space, base, moment) for space in self._spaces[side])
                found[side] = Controller(grip, aim, self._values(asks))
        return found

    def vibrate(self, side: Side, strength: float, seconds: float, hertz: float | None) -> None:
        """Start a vibration. A failure is left for the next frame to detect, since the caller is the game."""
        buzz = xr.HapticVibration(duration=round(seconds * 1e9), frequency=hertz or 0.0, amplitude=strength)
        raw.xrApplyHapticFeedback(
            self._session, self._buzzers[side], ctypes.cast(byref(buzz), ctypes.POINTER(xr.HapticBaseHeader))
        )

    def _values(self, asks: Mapping[str, Any]) -> dict[str, float]:
        succeed(raw.xrGetActionStateVector2f(self._session, asks["stick"], byref(self._stick)))
        values = {"stick_x": self._stick.current_state.x, "stick_y": self._stick.current_state.y}
        for name, kind in profiles.ACTIONS.items():
            if kind in self._readers:
                get, state = self._readers[kind]
                succeed(get(self._session, asks[name], byref(state)))
                values[name] = float(state.current_state)
        return values


def _suggest(instance: Any, profile: str, bindings: list[tuple[Any, str]]) -> None:
    if bindings:
        suggested = [xr.ActionSuggestedBinding(action, xr.string_to_path(instance, path)) for action, path in bindings]
        path = xr.string_to_path(instance, profiles.PREFIX + profile)
        info = xr.InteractionProfileSuggestedBinding(interaction_profile=path, suggested_bindings=suggested)
        xr.suggest_interaction_profile_bindings(instance, info)


class Hands:
    def __init__(self, instance: Any, session: Any, cleanup: ExitStack) -> None:
        self._locate = extension(instance, "xrLocateHandJointsEXT")
        self._trackers: dict[Side, Any] = {}
        for side in SIDES:
            tracker = xr.create_hand_tracker_ext(session, xr.HandTrackerCreateInfoEXT(hand=xr.HandEXT[side.upper()]))
            cleanup.callback(extension(instance, "xrDestroyHandTrackerEXT"), tracker)
            self._trackers[side] = tracker
        self._joints = (xr.HandJointLocationEXT * len(JOINTS))()
        self._locations = xr.HandJointLocationsEXT(joint_locations=self._joints)
        self._ask = xr.HandJointsLocateInfoEXT()

    def read(self, base: Any, moment: int) -> dict[Side, Joints]:
        self._ask.base_space, self._ask.time, found, seen = base, moment, {}, VALID | TRACKED
        for side, tracker in self._trackers.items():
            succeed(self._locate(tracker, byref(self._ask), byref(self._locations)))
            if self._locations.is_active:
                found[side] = [
                    (pose_of(joint.pose), joint.radius) if int(joint.location_flags) & seen == seen else None
                    for joint in self._joints
                ]
        return found  # type: ignore[return-value]
