"""What an animator is playing, as plain values."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ancon import check
from ancon_models._animation.layer import AnimationLayer
from ancon_models._animation.voice import Voice

if TYPE_CHECKING:
    from ancon_models._animation.animator import Animator

_NUMBERS = ("time", "before", "rate", "weight", "source", "target", "progress", "haste")


def note_playback(animator: "Animator") -> dict[str, Any]:
    own = animator._model.clips
    return {
        "added_clips": {name: clip for name, clip in animator._clips.items() if own.get(name) is not clip},
        "events": {clip: [list(event) for event in events] for clip, events in animator._events.items()},
        "held_shapes": dict(animator._shapes.held),
        "layers": [
            {"mask": layer.mask and list(layer.mask), "weight": layer.weight, "clips": _note_voices(layer)}
            for layer in animator._layers
        ],
    }


def _note_voices(layer: AnimationLayer) -> list[dict[str, Any]]:
    return [
        {"name": voice.name, "loop": voice["loop"], "leads": voice is layer._lead, "ended": voice.ended}
        | {name: voice[name] for name in _NUMBERS}
        for voice in layer._voices
    ]


def resume_playback(animator: "Animator", playback: Mapping[str, Any]) -> None:
    """The model may have been edited since, so what names a clip, node or shape that it lacks is passed over."""
    for layer in animator._layers:
        layer._clear()
    animator._clips, animator._events = animator._model.clips, {}
    for name, clip in playback["added_clips"].items():
        if name not in animator._clips:
            animator.add_clip(clip, name)
    for clip, events in playback["events"].items():
        for seconds, name in events if clip in animator._clips else ():
            animator.add_event(clip, min(seconds, animator._clips[clip].length_seconds), name)
    for name in animator._shapes.held.keys() | playback["held_shapes"].keys():
        if name in animator.blend_shapes:
            animator.set_blend_shape_weight(name, playback["held_shapes"].get(name))
    del animator._layers[max(len(playback["layers"]), 1) :]
    for index, saved in enumerate(playback["layers"]):
        layer = animator._layers[index] if index < len(animator._layers) else animator.add_layer()
        layer.mask = saved["mask"] and [node for node in saved["mask"] if node in animator._nodes]
        layer.weight = saved["weight"]
        for voice in saved["clips"]:
            if voice["name"] in animator._clips:
                _resume_voice(layer, voice)
    animator._rebind()


def _resume_voice(layer: AnimationLayer, saved: Mapping[str, Any]) -> None:
    numbers = {name: check.number(saved[name], f"The {name} of a saved clip") for name in _NUMBERS}
    voice: Voice = layer._start(saved["name"], saved["loop"])
    voice.set(**numbers)
    voice.ended = check.flag(saved["ended"], "Whether a saved clip had ended")
    voice.find_marks(inclusive=voice.unmoved)
    if saved["leads"]:
        layer._lead = voice
