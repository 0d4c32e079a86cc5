"""What an animator is playing, as plain values."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ancon import check
from ancon_models._animation.layer import AnimationLayer
from ancon_models._animation.state import ClipState

if TYPE_CHECKING:
    from ancon_models._animation.animator import Animator

# The name that each number has in a save, and its column.
# "haste" is the name that the first release saved the fade rate under.
_COLUMNS = {name: name for name in ("time", "rate", "source", "target", "progress")} | {"haste": "fade_rate"}


def save_playback(animator: "Animator") -> dict[str, Any]:
    own = animator._model.clips
    return {
        "added_clips": {name: clip for name, clip in animator._clips.items() if own.get(name) is not clip},
        "events": {clip: [*map(list, zip(e.times, e.names, strict=True))] for clip, e in animator._events.items()},
        "held_shapes": dict(animator._shapes.held),
        "layers": [_save_layer(layer) for layer in animator._layers],
    } | ({"clip_speeds": dict(animator._clip_speeds)} if animator._clip_speeds else {})


def _save_layer(layer: AnimationLayer) -> dict[str, Any]:
    """Rarely used settings are left out while they have their defaults."""
    saved: dict[str, Any] = {
        "mask": layer.mask and list(layer.mask),
        "weight": layer.weight,
        "clips": _save_clips(layer),
    }
    if layer._speed != 1:
        saved["speed"] = layer._speed
    if layer._additive:
        saved["additive"], saved["reference"] = True, layer._reference
    return saved


def _save_clips(layer: AnimationLayer) -> list[dict[str, Any]]:
    return [
        {"name": state.name, "loop": state.loop, "leads": state is layer._current, "ended": state.ended}
        | {name: getattr(state.cells, column)[state.row] for name, column in _COLUMNS.items()}
        | {"before": _before(state), "weight": state.weight}
        | ({} if state.factor == 1 else {"speed": state.factor})
        for state in layer._states
    ]


def _before(state: ClipState) -> float:
    """In a save, this equals the clip's time if the clip has not yet moved from where it started."""
    time: float = state.cells.time[state.row]
    return time if state.cells.fresh[state.row] else math.nextafter(time, -math.inf)


def resume_playback(animator: "Animator", playback: Mapping[str, Any]) -> None:
    """Restore saved playback. The model may have been edited since, so missing clips, nodes and shapes are skipped."""
    for layer in animator._layers:
        layer._clear()
    animator._clips, animator._events, animator._clip_speeds = animator._model.clips, {}, {}
    for name, clip in playback["added_clips"].items():
        if name not in animator._clips:
            animator.add_clip(clip, name)
    for clip, events in playback["events"].items():
        for seconds, name in events if clip in animator._clips else ():
            animator.add_event(clip, min(seconds, animator._clips[clip].length_seconds), name)
    for clip, speed in playback.get("clip_speeds", {}).items():
        if clip in animator._clips:
            animator.set_clip_speed(clip, speed)
    for name in animator._shapes.held.keys() | playback["held_shapes"].keys():
        if name in animator.blend_shapes:
            animator.set_blend_shape_weight(name, playback["held_shapes"].get(name))
    del animator._layers[max(len(playback["layers"]), 1) :]
    for index, saved in enumerate(playback["layers"]):
        layer = animator._layers[index] if index < len(animator._layers) else animator.add_layer()
        layer.mask = saved["mask"] and [node for node in saved["mask"] if node in animator._nodes]
        layer.weight, layer.speed = saved["weight"], saved.get("speed", 1.0)
        layer._additive = check.flag(saved.get("additive", False), "Whether a saved layer is additive") and index > 0
        layer._reference = saved["reference"] if saved.get("reference") in animator._clips else None
        for clip in saved["clips"]:
            if clip["name"] in animator._clips:
                _resume_clip(layer, clip)
    animator._rebind()


def _resume_clip(layer: AnimationLayer, saved: Mapping[str, Any]) -> None:
    numbers = {name: check.number(saved[name], f"The {name} of a saved clip") for name in (*_COLUMNS, "before")}
    ended = check.flag(saved["ended"], "Whether a saved clip had ended")
    factor = check.number(saved.get("speed", 1.0), "The speed of a saved clip")
    state = layer._start(saved["name"], saved["loop"], factor=factor)
    for name, column in _COLUMNS.items():
        getattr(state.cells, column)[state.row] = numbers[name]
    state.ended, state.cells.fresh[state.row] = ended, numbers["before"] == numbers["time"] and not ended
    state.watch()
    if saved["leads"]:
        layer._current = state
