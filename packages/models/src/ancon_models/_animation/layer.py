"""What plays on one layer of an animator."""

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Self

from ancon import ArgumentError, StateError, check
from ancon_models._animation.mix import Mix
from ancon_models._animation.state import ClipState
from ancon_models._animation.tables import DORMANT

if TYPE_CHECKING:
    from ancon_models._animation.animator import Animator

# A clip that is fading out is dropped below this weight, so that fast switching does not accumulate clips.
_MIN_WEIGHT = 1e-3
_FLOATS = frozenset([float])
_LARGEST = 1e30  # A float up to this is certainly a valid weight, and skips the full check.


class AnimationLayer:
    """Plays clips over the layers before it, on the nodes that both its mask and its clips cover.

    `Animator.add_layer` makes one. An animator's own `play` and related methods act on its first layer.
    """

    __slots__ = (
        *("_additive", "_animator", "_blended", "_current", "_faded", "_index", "_mask", "_mix", "_nodes"),
        *("_on_change", "_reference", "_speed", "_states", "_weight"),
    )
    _weight: float
    _speed: float

    weight = check.Field(check.number, least=0, most=1, then="_apply_weight")
    """How far it replaces the layers before it, or how much of its change it adds, from 0 to 1."""
    speed = check.Field(check.number, then="_apply_speed")
    """Multiplies the time of its clips, on top of the animator's speed."""

    def __init__(self, animator: "Animator", index: int) -> None:
        self._animator, self._index = animator, index
        self._states: list[ClipState] = []
        self._current: ClipState | None = None
        self._blended: dict[str, ClipState] = {}  # By name, if a blend was the last thing asked for.
        self._mix = Mix([])  # The clips that were last given targets.
        self._faded = False  # Whether that blend had a fade, so that other clips may still show.
        self._mask: tuple[str, ...] | None = None
        self._nodes: frozenset[str] | None = None
        self._on_change: Callable[[], None] | None = None  # Tells a state machine that its clips are replaced.
        self._additive = False
        self._reference: str | None = None
        self._weight = self._speed = 1.0

    def __deepcopy__(self, memo: object) -> Self:
        return self

    @property
    def additive(self) -> bool:
        """Whether its clips are added to the layers before it, rather than replacing them."""
        return self._additive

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
        return None if self._current is None else self._current.name

    @property
    def finished(self) -> bool:
        """Whether `current` plays once and has reached its end, where it holds."""
        return self._current is not None and self._current.ended

    @property
    def weights(self) -> dict[str, float]:
        """Each clip's current weight in the pose."""
        shares: dict[str, float] = {}
        for state in self._states:
            if (weight := state.weight) > DORMANT:
                shares[state.name] = shares.get(state.name, 0) + weight
        return shares

    @property
    def time(self) -> float:
        """Seconds into `current`. Assigning jumps, and sends none of the events in between."""
        return 0.0 if self._current is None else self._current.seconds

    @time.setter
    def time(self, seconds: float) -> None:
        current, seconds = self._require_current(), check.number(seconds, "The time")
        for state in self._states:  # A blend keeps in step.
            if state.target:
                at = seconds * (state.length / (current.length or 1))
                state.seek(state.length - at if state.speed * current.speed < 0 else at, loop=state.loop)
        self._animator._changed(jumped=True)

    @property
    def normalized_time(self) -> float:
        """`time` as a fraction of the clip, from 0 to 1."""
        return 0.0 if self._current is None else self._current.seconds / (self._current.length or 1)

    @normalized_time.setter
    def normalized_time(self, fraction: float) -> None:
        self.time = check.number(fraction, "normalized_time") * self._require_current().length

    def play(self, name: str, *, loop: bool = True) -> None:
        """Cut to a clip's start, or to its end if the speed is negative."""
        self._cut(name, loop, None)

    def play_at(
        self, name: str, *, seconds: float | None = None, ticks: float | None = None, loop: bool = True
    ) -> None:
        """Cut to a clip, part of the way in."""
        if (seconds is None) == (ticks is None):
            raise ArgumentError("play_at() needs one of seconds= and ticks=. Give exactly one.")
        rate = self._animator._clip(name).ticks_per_second
        at = check.number(seconds, "seconds") if ticks is None else check.number(ticks, "ticks") / rate
        self._cut(name, loop, at)

    def cross_fade(self, name: str, seconds: float = 0.25, *, loop: bool = True, restart: bool = False) -> None:
        """Fade to a clip from whatever shows now. A clip that already plays alone continues, to its end if not `loop`.

        With `restart`, the fade is always to the clip's start, even from the same clip.
        """
        seconds, current = check.number(seconds, "A fade's seconds", least=0), self._current
        if restart is not False and check.flag(restart, "restart"):
            self._fade_to({self._start(name, loop): 1.0}, seconds)
        elif current is None or current.name != name or current.ended or current.target < 1:
            self._fade_to({(self._looping(name) if loop else None) or self._start(name, loop): 1.0}, seconds)
        elif loop is not True and current.loop and not check.flag(loop, "loop"):
            current.seek(current.seconds, loop=False, fresh=current.cells.fresh[current.row])
            self._blended = {}
            self._animator._edited()

    def blend(self, weights: Mapping[str, float], *, fade: float = 0.0) -> None:
        """Loop several clips at once, in step, so that their feet land together. Call it as often as you like.

        The weights are scaled to sum to 1, and are reached over `fade` seconds.
        """
        if type(fade) is not float or fade:
            fade = check.number(fade, "A fade's seconds", least=0)
        elif type(weights) is dict and (mix := self._mix).names == (*weights,) and self._blended and not self._faded:
            shares = weights.values()  # Games do this for every character in every frame.
            if _FLOATS.issuperset(map(type, shares)) and min(shares) > 0 and sum(shares) < _LARGEST:
                self._current = mix.weigh([*shares])
                self._animator._system.show(self._animator, cut=False)
                return
        self._blend(self._checked(weights), fade)

    def stop(self, *, fade: float = 0.0) -> None:
        """Give the nodes back to the layers before it, or to the rest pose, over `fade` seconds."""
        fade = check.number(fade, "A fade's seconds", least=0)
        # A fade that restarted each frame would never end.
        if self._current is not None or (self._states and not fade):
            self._fade_to({}, fade)

    def _require_current(self) -> ClipState:
        if self._current is None:
            raise StateError("No clip is playing, so there is no time to set. Use play_at(name, seconds=...).")
        return self._current

    def _checked(self, weights: Mapping[str, float]) -> dict[str, float]:
        """Validate the weights, and return those above 0."""
        if type(weights) is not dict:
            check.instance(weights, "The weights", Mapping)  # type: ignore[type-abstract]
        shares = {}
        for name, weight in weights.items():
            if name not in self._blended:
                self._animator._clip(name)
            plain = type(weight) is float and 0 <= weight < _LARGEST
            if share := weight if plain else check.number(weight, f"The weight of {name!r}", least=0):
                shares[name] = share
        if not shares:
            raise ArgumentError(f"A blend needs a weight above 0, and was given {weights!r}. Use stop() for no clip.")
        return shares

    def _blend(self, shares: dict[str, float], fade: float) -> None:
        blended = self._blended
        if same := shares.keys() == blended.keys():
            targets = {blended[name]: share for name, share in shares.items()}
        else:
            targets = {self._looping(name) or self._start_in_step(name): share for name, share in shares.items()}
            blended = {state.name: state for state in targets}
        if not fade and same and not self._faded:
            self._set_targets(targets)
            self._animator._system.show(self._animator, cut=False)
        elif not (fade and self._aims_at(targets)):  # A fade that restarted each frame would never end.
            self._fade_to(targets, fade)
            self._blended, self._faded = blended, bool(fade)

    def _aims_at(self, targets: dict[ClipState, float]) -> bool:
        total = sum(targets.values())
        for state in self._states:  # noqa: SIM110
            if state.target != targets.get(state, 0) / total:
                return False
        return True

    def _looping(self, name: str) -> ClipState | None:
        """A loop of that clip that still shows, which can be faded back to without a jump."""
        for state in reversed(self._states):
            if state.name == name and state.loop and (state.target or state.weight):
                return state
        return None

    def _start(self, name: str, loop: bool, seconds: float | None = None, factor: float = 1.0) -> ClipState:
        self._animator._bound()
        if self not in self._animator._layers:
            raise StateError("This layer went with its animator's earlier model. Make another with add_layer().")
        clip, loop = self._animator._clip(name), check.flag(loop, "loop")
        state = ClipState(self, name, clip, factor)
        state.seek(state.start if seconds is None else seconds, loop=loop)
        self._states.append(state)
        return state

    def _start_in_step(self, name: str) -> ClipState:
        """Start a clip in phase with the current loop, without repeating an event that the loop has just sent."""
        current, state = self._current, self._start(name, True, 0.0)
        if current is not None and current.loop:
            state.sync_with(current)
        return state

    def _cut(self, name: str, loop: bool, seconds: float | None) -> None:
        state = self._current
        if state is not None and state.name == name:
            state.seek(state.start if seconds is None else seconds, loop=check.flag(loop, "loop"))
        else:
            state = self._start(name, loop, seconds)
        self._fade_to({state: 1.0}, 0)

    def _fade_to(self, targets: dict[ClipState, float], seconds: float) -> None:
        """Fade each weight from its current value, which keeps an interrupted fade smooth."""
        self._animator._bound()
        if self._on_change is not None:
            self._on_change()
        kept, total, left = {}, 0.0, 0.0
        for state in self._states:
            weight = state.weight if seconds else 0.0
            total += weight
            if state in targets or weight >= _MIN_WEIGHT:
                kept[state] = weight
                left += weight
            else:
                state.release()
        progress, rate = float(not seconds), 1 / max(seconds, 1e-30)
        for state, weight in kept.items():
            cells, row = state.cells, state.row
            cells.source[row], cells.target[row] = weight * total / left if left else 0.0, 0.0
            cells.progress[row], cells.fade_rate[row] = progress, rate
        self._states, self._blended = list(kept), {}
        self._set_targets(targets)
        self._animator._changed(jumped=not seconds)

    def _set_targets(self, targets: dict[ClipState, float]) -> None:
        self._mix = Mix(list(targets))
        self._current = self._mix.weigh(list(targets.values())) if targets else None

    def _apply_weight(self) -> None:
        for state in self._states:
            state.cells.layer_weight[state.row] = self._weight

    def _apply_speed(self) -> None:
        for state in self._states:
            state.cells.layer_speed[state.row] = self._speed

    def _read_clip_speeds(self) -> None:
        """Clips that are fading out keep their rates."""
        for state in self._states:
            state.read_speed()
        current = self._current
        self._set_targets({state: state.target for state in self._states if state.target})
        self._current = current

    def _rebind(self) -> None:
        for state in self._states:
            state.rebind()
            self._animator._edited()

    def _clear(self) -> None:
        if self._on_change is not None:
            self._on_change()
        for state in self._states:
            state.release()
            self._animator._edited()
        self._states, self._current, self._blended, self._mix = [], None, {}, Mix([])
