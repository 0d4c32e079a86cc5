"""Making an animator in one app play what one in another does."""

import json
from typing import Any

import numpy as np

from ancon import AnyArray, App, ArgumentError, check
from ancon_models._animation.animator import Animator
from ancon_models._animation.graphs.machine import StateMachine
from ancon_models._animation.saving import resume_playback, save_playback
from ancon_models._animation.system import AnimationSystem
from ancon_models._animation.tables import DORMANT

_MAX_LAYERS = 32
_HALF = np.dtype("<f2")
_LARGEST = float(np.finfo(_HALF).max)


class AnimationMirror:
    """For plugins that carry animation between apps, as `ancon-net` does. It validates what it is given, which may be
    untrusted.

    A description says all that an animator plays. Until the next, a few bytes of weights keep up with its blends.
    """

    def __init__(self, app: App) -> None:
        self._app, self._system = app, app[AnimationSystem]
        self._seen = [np.zeros((0, 0))] * 3

    def changes(self) -> tuple[list[Animator], list[Animator]]:
        """The animators that need a new description since the last call, and those that need only new weights."""
        animators, states = self._system.animators, self._system.states
        plans = np.array((animators.edits, animators.enabled, animators.running))[:, : animators.count]
        shares = np.array((states.target, states.layer_weight, states.layer_speed))[:, : states.count]
        now = [plans, _halves(animators.speed[None, : animators.count]), _halves(shares)]
        replanned, reweighed, clips = map(_differs, now, self._seen)
        self._seen = now
        reweighed[states.animator[: states.count][clips & states.playing()]] = True
        found = (
            [owner for row in chosen.nonzero()[0].tolist() if (owner := animators.owners[row]) is not None]
            for chosen in (replanned, reweighed & ~replanned)
        )
        return next(found), next(found)

    def describe(self, animator: Animator) -> str:
        """Its clips, times, fades and layers, and the states of its entity's machines."""
        playback = {} if animator._binding is None else save_playback(animator)
        states = [[machine.layer, machine.state] for machine in animator.entity.get_all(StateMachine)]
        still = animator.paused or not animator.enabled
        parts = [animator.speed, still, playback.get("layers", []), playback.get("clip_speeds", {}), states]
        return json.dumps(parts, separators=(",", ":"))

    def follow(self, animator: Animator, description: str) -> None:
        """Play what `describe` gave. Its own events and added clips stay. Disable its entity's machines first."""
        if animator._binding is None:
            return
        try:
            speed, paused, layers, clip_speeds, states = json.loads(description)
            _check_layers(layers)
            resume_playback(animator, save_playback(animator) | {"layers": layers, "clip_speeds": clip_speeds})
            animator.speed, animator.paused, states = speed, paused, dict(states)
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
            raise ArgumentError(f"That is not what describe() gives for an animator ({error!s:.200}).") from error
        for machine in animator.entity.get_all(StateMachine):
            if (state := states.get(machine.layer, machine.state)) != machine.state:
                machine.load_state({"state": state})
                self._app.dispatcher.send(animator.entity, "on_animation_state", state)

    def weights(self, animator: Animator) -> bytes:
        """Its speed, its layers' weights and speeds, and its blends' shares, each to three digits."""
        numbers = [animator._speed]
        for layer in animator._layers:
            if layer._states:
                numbers += layer._weight, layer._speed, *[state.target for state in layer._states]
        return _halves(np.array(numbers)).tobytes()

    def set_weights(self, animator: Animator, weights: bytes) -> None:
        """Apply what `weights` gave. They are ignored if the animator has played other clips since the
        last `follow`.
        """
        layers = [layer for layer in animator._layers if layer._states]
        if len(weights) != _HALF.itemsize * (1 + sum([2 + len(layer._states) for layer in layers])):
            return
        numbers = iter(np.frombuffer(weights, _HALF).tolist())
        animator.speed = next(numbers)
        for layer in layers:
            layer.weight, layer.speed = next(numbers), next(numbers)
            shares = [(state, _share(next(numbers))) for state in layer._states]
            layer._set_targets({state: max(share, DORMANT) for state, share in shares if state.target})


def _halves(values: AnyArray) -> AnyArray:
    return np.minimum(np.maximum(values, -_LARGEST), _LARGEST).astype(_HALF)


def _differs(now: AnyArray, then: AnyArray) -> AnyArray:
    """Whether each column has changed. A new column counts as changed."""
    changed, shared = np.ones(now.shape[1], np.bool_), min(now.shape[1], then.shape[1])
    if shared:
        changed[:shared] = (now[:, :shared] != then[:, :shared]).any(axis=0)
    return changed


def _share(value: object) -> float:
    return check.number(value, "A clip's share", least=0, most=1.001)


def _check_layers(layers: Any) -> None:
    if len(layers) > _MAX_LAYERS:
        raise ArgumentError(f"An animator that follows another has at most {_MAX_LAYERS} layers, not {len(layers)}.")
    for clip in (clip for layer in layers for clip in layer["clips"]):
        for name in ("source", "target", "progress"):
            _share(clip[name])
        check.number(clip["haste"], "A fade's rate", least=0)
