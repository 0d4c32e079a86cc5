"""Many worlds in one app as a Gymnasium `VectorEnv`. This needs the extra `gymnasium`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import Space
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from ancon import AnyArray, App, ArgumentError, Entity, StateError, check
from ancon_robots._worlds import Worlds

__all__ = ["WorldsEnv"]


class WorldsEnv(VectorEnv[Any, Any, AnyArray]):
    """Extend it, and define `build`, `act`, `observe` and `score`. It closes `app` when it is closed.

    The spaces are those of one world. A step takes `seconds`, a whole number of fixed steps. An episode is cut off
    after `max_steps`, or when a body leaves the world's square of `size` metres; the next step resets that world.
    """

    metadata: dict[str, Any] = {"autoreset_mode": AutoresetMode.NEXT_STEP, "render_modes": []}  # noqa: RUF012
    """Tells Gymnasium that a world is reset in the step after its episode ends."""

    def __init__(
        self,
        app: App,
        num_envs: int,
        *,
        observation_space: Space[Any],
        action_space: Space[Any],
        seconds: float | None = None,
        max_steps: int | None = None,
        size: float = 10.0,
    ) -> None:
        tick = check.instance(app, "The app", App).time.fixed_delta
        ticks = 1.0 if seconds is None else check.number(seconds, "seconds", above=0) / tick
        if not round(ticks) or abs(ticks - round(ticks)) > 1e-3:
            raise ArgumentError(f"seconds must be a whole number of fixed steps of {tick:g} s, not {seconds:g}.")
        self._seconds = round(ticks) * tick
        self._max_steps = check.optional(check.integer)(max_steps, "max_steps", least=1) or np.inf
        self.app = app
        """Where the worlds are."""
        self.worlds = Worlds(app, num_envs, self.build, size=size)
        """The copies, of which to make batches in `__init__`."""
        self.num_envs = len(self.worlds)
        """How many worlds there are."""
        self.single_observation_space: Space[Any] = observation_space
        """The observations of one world."""
        self.single_action_space: Space[Any] = action_space
        """The actions of one world."""
        self.observation_space: Space[Any] = batch_space(observation_space, self.num_envs)
        """The observations of all the worlds together, as `observe` returns them."""
        self.action_space: Space[Any] = batch_space(action_space, self.num_envs)
        """The actions of all the worlds together, as `act` is given them."""
        self._randoms: list[np.random.Generator | None] = [None] * self.num_envs
        self._steps, self._ended = np.zeros(self.num_envs, np.int64), np.zeros(self.num_envs, np.bool_)

    def build(self, root: Entity) -> None:
        """Spawn one world below `root`."""
        raise NotImplementedError

    def start_episode(self, index: int, random: np.random.Generator) -> None:
        """Vary a world that has just been reset, with its own generator."""

    def act(self, actions: Any) -> None:
        """Apply every world's action, before a step."""
        raise NotImplementedError

    def observe(self) -> Any:
        """Every world's observation."""
        raise NotImplementedError

    def score(self) -> tuple[AnyArray, AnyArray | bool]:
        """Every world's reward for the step just taken, and whether its episode has ended."""
        raise NotImplementedError

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """World `i` gets `seed + i`, or its own from a list. The option "reset_mask" chooses which are reset."""
        if seed is None or np.iterable(seed):
            seeds: list[Any] = [None] * self.num_envs if seed is None else list(seed)
        else:
            super().reset(seed=(first := check.integer(seed, "The seed", least=0)))
            seeds = list(range(first, first + self.num_envs))
        mask = np.asarray((options or {}).get("reset_mask", np.ones(self.num_envs, np.bool_)))
        if len(seeds) != self.num_envs or mask.shape != (self.num_envs,) or mask.dtype != np.bool_:
            raise ArgumentError(f"A list of seeds needs {self.num_envs} of them, and a reset_mask as many booleans.")
        seeds = [check.optional(check.integer)(one, "Each seed", least=0) for one in seeds]
        for index, one in enumerate(seeds):
            if self._randoms[index] is None or (one is not None and mask[index]):
                self._randoms[index] = np.random.default_rng(one)
        self._restart(mask)
        return self.observe(), {}

    def step(self, actions: Any) -> tuple[Any, AnyArray, AnyArray, AnyArray, dict[str, Any]]:
        """A world whose episode ended in the last step gives its first observation, and no reward."""
        if self._randoms[0] is None:
            raise StateError("The worlds have no episodes yet. Call reset() before step().")
        self.act(actions)
        self.app.step(self._seconds, render=False)
        self._steps += 1
        (rewards, terminated), running = self.score(), ~self._ended
        terminated = np.logical_and(terminated, running)
        truncated = ((self._steps >= self._max_steps) | self.worlds.out_of_bounds) & running
        rewards = np.where(running, rewards, 0.0)
        if not running.all():
            self._restart(~running)
        self._ended = terminated | truncated
        return self.observe(), rewards, terminated, truncated, {}

    def close_extras(self, **kwargs: Any) -> None:
        """Close the app."""
        self.app.close()

    def _restart(self, mask: AnyArray) -> None:
        self.worlds.reset(mask)
        self._steps[mask], self._ended[mask] = 0, False
        for index in mask.nonzero()[0].tolist():
            self.start_episode(index, self._randoms[index])  # type: ignore[arg-type]
