"""What plays on one layer of an animator."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Self

from ancon import ArgumentError, StateError, check
from ancon_models._animation.voice import Voice

if TYPE_CHECKING:
    from ancon_models._animation.animator import Animator

_FAINTEST = 1e-3  # A clip that is fading out is dropped below this weight, so fast switching piles none up.


class AnimationLayer:
    """Plays clips over the layers before it, on the nodes that both its mask and its clips cover.

    `Animator.add_layer` makes one. An animator's own `play` and its like are those of its first layer.
    """

    __slots__ = ("_animator", "_index", "_lead", "_mask", "_nodes", "_voices", "_weight")

    weight = check.Field(check.number, least=0, most=1, then="_weigh")
    """How far it replaces the layers before it, from 0 to 1."""

    def __init__(self, animator: "Animator", index: int) -> None:
        self._animator, self._index = animator, index
        self._voices: list[Voice] = []
        self._lead: Voice | None = None
        self._mask: tuple[str, ...] | None = None
        self._nodes: frozenset[str] | None = None
        self.weight = 1.0

    def __deepcopy__(self, memo: object) -> Self:
        return self

    @property
    def mask(self) -> tuple[str, ...] | None:
        """The nodes that it may move, each with all below it; or None for every node."""
        return self._mask

    @mask.setter
    def mask(self, nodes: str | Iterable[str] | None) -> None:
        if nodes is not None and not self._index:
            raise ArgumentError("The first layer moves every node. Make another with animator.add_layer(mask).")
        if nodes is None:
            self._nodes, self._mask = None, None
        else:
            tops = tuple(nodes) if isinstance(nodes, Iterable) and not isinstance(nodes, str) else (nodes,)
            self._nodes, self._mask = self._animator._below(tops), tops
        self._rebind()

    @property
    def current(self) -> str | None:
        """The clip last asked for, or the heaviest of a blend; None once stopped."""
        return None if self._lead is None else self._lead.name

    @property
    def finished(self) -> bool:
        """Whether `current` plays once and has reached its end, where it holds."""
        return self._lead is not None and self._lead.ended

    @property
    def weights(self) -> dict[str, float]:
        """The share that each clip has in the pose now."""
        shares: dict[str, float] = {}
        for voice in self._voices:
            if voice["weight"]:
                shares[voice.name] = shares.get(voice.name, 0) + voice["weight"]
        return shares

    @property
    def time(self) -> float:
        """Seconds into `current`. Assigning jumps, and sends none of the events in between."""
        return 0.0 if self._lead is None else self._lead.seconds

    @time.setter
    def time(self, seconds: float) -> None:
        lead, seconds = self._leading(), check.number(seconds, "The time")
        for voice in self._voices:  # A blend keeps in step.
            if voice["target"]:
                voice.seek(seconds * (voice.clip.length_seconds / (lead.clip.length_seconds or 1)))
        self._animator._changed(jumped=True)

    @property
    def normalized_time(self) -> float:
        """`time` as a fraction of the clip, from 0 to 1."""
        return 0.0 if self._lead is None else self._lead.seconds / (self._lead.clip.length_seconds or 1)

    @normalized_time.setter
    def normalized_time(self, fraction: float) -> None:
        self.time = check.number(fraction, "normalized_time") * self._leading().clip.length_seconds

    def play(self, name: str, *, loop: bool = True) -> None:
        """Cut to a clip's start, or to its end if the speed is negative."""
        self._fade_to({self._start(name, loop): 1.0}, 0)

    def play_at(
        self, name: str, *, seconds: float | None = None, ticks: float | None = None, loop: bool = True
    ) -> None:
        """Cut to a clip, part of the way in."""
        if (seconds is None) == (ticks is None):
            raise ArgumentError("play_at() needs one of seconds= and ticks=. Give exactly one.")
        rate = self._animator._clip(name).ticks_per_second
        at = check.number(seconds, "seconds") if ticks is None else check.number(ticks, "ticks") / rate
        self._fade_to({self._start(name, loop, at): 1.0}, 0)

    def cross_fade(self, name: str, seconds: float = 0.25, *, loop: bool = True) -> None:
        """Fade to a clip from whatever shows now. One that already plays alone goes on, to its end if not `loop`."""
        seconds, lead = check.number(seconds, "A fade's seconds", least=0), self._lead
        if lead is None or lead.name != name or lead.ended or lead["target"] < 1:
            self._fade_to({(self._looping(name) if loop else None) or self._start(name, loop): 1.0}, seconds)
        elif lead["loop"] and not check.flag(loop, "loop"):
            lead.end_with_this_lap()

    def blend(self, weights: Mapping[str, float], *, fade: float = 0.0) -> None:
        """Loop several clips at once, in step, so that their feet land together. Call it as often as you like.

        The weights are scaled to sum to 1, and are reached over `fade` seconds.
        """
        fade, shares = check.number(fade, "A fade's seconds", least=0), {}
        for name, weight in check.instance(weights, "The weights", Mapping).items():  # type: ignore[type-abstract]
            self._animator._clip(name)
            if share := check.number(weight, f"The weight of {name!r}", least=0):
                shares[name] = share
        if not shares:
            raise ArgumentError(f"A blend needs a weight above 0, and was given {weights!r}. Use stop() for no clip.")
        lead, total = self._lead, sum(shares.values())
        phase = self.normalized_time if lead is not None and lead["loop"] else 0.0
        targets = {}
        for name, share in shares.items():
            voice = self._looping(name) or self._start(name, True, phase * self._animator._clip(name).length_seconds)
            targets[voice] = share / total
        if fade == 0 or any(voice["target"] != targets.get(voice, 0) for voice in self._voices):
            self._fade_to(targets, fade)

    def stop(self, *, fade: float = 0.0) -> None:
        """Give the nodes back to the layers before it, or to the rest pose, over `fade` seconds."""
        fade = check.number(fade, "A fade's seconds", least=0)
        if self._lead is not None or (self._voices and not fade):  # A fade begun anew each frame would never end.
            self._fade_to({}, fade)

    def _leading(self) -> Voice:
        if self._lead is None:
            raise StateError("No clip is playing, so there is no time to set. Use play_at(name, seconds=...).")
        return self._lead

    def _looping(self, name: str) -> Voice | None:
        """A loop of that clip that still shows, which can be faded back to without a jump."""
        showing = (voice for voice in self._voices if voice.name == name and (voice["weight"] or voice["target"]))
        return next((voice for voice in showing if voice["loop"]), None)

    def _start(self, name: str, loop: bool, seconds: float | None = None) -> Voice:
        if self not in self._animator.layers:
            raise StateError("This layer went with its animator's earlier model. Make another with add_layer().")
        voice = Voice(self, name, self._animator._clip(name), loop=check.flag(loop, "loop"))
        voice.seek(voice.clip.length_seconds * (self._animator.speed < 0) if seconds is None else seconds)
        self._voices.append(voice)
        return voice

    def _fade_to(self, targets: dict[Voice, float], seconds: float) -> None:
        """Each weight sets out from where it is, which is what keeps an interrupted fade smooth."""
        self._animator._joined()
        kept = [voice for voice in self._voices if voice in targets or (seconds and voice["weight"] >= _FAINTEST)]
        total, left = (sum(voice["weight"] for voice in voices) for voices in (self._voices, kept))
        for voice in self._voices:
            if voice not in kept:
                voice.release()
        self._voices = kept
        lap = sum(share * voice.clip.length_seconds for voice, share in targets.items())
        for voice in kept:
            target = targets.get(voice, 0.0)
            source = (voice["weight"] * total / left if left else 0.0) if seconds else target
            haste = 1 / max(seconds, 1e-30)
            voice.set(weight=source, source=source, target=target, progress=not seconds, haste=haste)
            if target:
                voice.set(rate=voice.clip.length_seconds / lap if lap else 1)
        self._lead = max(targets, key=targets.__getitem__, default=None)
        self._animator._changed(jumped=not seconds)

    def _weigh(self) -> None:
        for voice in self._voices:
            voice.set(gain=self.weight)

    def _rebind(self) -> None:
        for voice in self._voices:
            voice.rebind()

    def _clear(self) -> None:
        for voice in self._voices:
            voice.release()
        self._voices, self._lead = [], None
