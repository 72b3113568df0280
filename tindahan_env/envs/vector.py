"""The Gymnasium vector environment: many tables in one `Batch`."""

import math
from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space

from tindahan_env.envs import shared
from tindahan_env.envs.learner import LearnerTables, Observations
from tindahan_env.support.types import Bools, Floats, Ints
from tindahan_env.support.validation import one_of, row_numbers, whole_number


def _checked_mode(mode: object) -> AutoresetMode:
    named = mode.value if isinstance(mode, AutoresetMode) else mode
    return AutoresetMode(one_of("autoreset_mode", named, [known.value for known in AutoresetMode]))


class VectorEnv(gymnasium.vector.VectorEnv[Observations, Any, Any]):
    def __init__(
        self,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
        **settings: Any,
    ) -> None:
        self._tables = LearnerTables(num_envs, **settings)
        self.num_envs = num_envs = len(self._tables.deals)
        is_endless = max_episode_steps in (None, -1)  # as for `gymnasium.make`
        self._most_steps = math.inf if is_endless else whole_number("max_episode_steps", max_episode_steps, 1)
        self._steps = np.zeros(num_envs, np.int64)
        self._is_cut = np.zeros(num_envs, np.bool_)  # by that limit, before its end
        self.autoreset_mode = _checked_mode(autoreset_mode)
        self.render_mode = shared.checked_render_mode(render_mode)
        self.metadata = {"autoreset_mode": self.autoreset_mode, "render_modes": shared.RENDER_MODES, "render_fps": 1}
        self.single_observation_space = self._tables.observation_space
        self.single_action_space = self._tables.action_space
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, dict[str, Any]]:
        """One seed serves all rows. `options["reset_mask"]` restarts only some."""
        seed = None if seed is None else whole_number("seed", seed, 0)
        chosen = options.get("reset_mask") if isinstance(options, Mapping) else None
        if chosen is not None:
            self._tables.started()
        self._restart(None if chosen is None else row_numbers(chosen, self.num_envs), seed, options)
        super().reset(seed=seed)
        return self._tables.observe(), self._infos()

    def step(self, actions: Any) -> tuple[Observations, Floats, Bools, Bools, dict[str, Any]]:
        tables, finals = self._tables, {}
        if self._is_cut.any():  # only now, since their last observations had to be those of live deals
            tables.cut_short(np.flatnonzero(self._is_cut))
        waiting = tables.deals.done()
        rewards = tables.step(actions)
        self._steps += ~waiting
        if self.autoreset_mode == AutoresetMode.NEXT_STEP and waiting.any():
            self._restart(np.flatnonzero(waiting))
        terminated, truncated = tables.deals.done() & ~self._is_cut, self._steps >= self._most_steps
        self._is_cut, ended = truncated & ~terminated, terminated | truncated
        if self.autoreset_mode == AutoresetMode.SAME_STEP and ended.any():
            rows = np.flatnonzero(ended)
            last = np.full(self.num_envs, None, object)
            for row, observation in zip(rows, tables.observe(rows), strict=True):
                last[row] = observation
            finals = _flagged({"final_obs": last, "final_info": _flagged(tables.infos(), ended)}, ended)
            self._restart(rows)
        return tables.observe(), rewards, terminated, truncated, self._infos() | finals

    def action_masks(self) -> Bools:
        return self._tables.masks()

    def set_opponents(self, opponents: Any) -> None:
        self._tables.set_opponents(opponents)

    def render(self) -> Any:
        return tuple(self._tables.frames(self.render_mode))

    def close_extras(self, **_: Any) -> None:
        self._tables.close()

    def _restart(self, rows: Ints | None, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self._tables.reset(seed, options, rows)
        chosen = slice(None) if rows is None else rows
        self._steps[chosen], self._is_cut[chosen] = 0, False

    def _infos(self) -> dict[str, Any]:
        if self.render_mode == "human":
            self.render()
        return _flagged(self._tables.infos(), np.ones(self.num_envs, np.bool_))


def _flagged(infos: Mapping[str, Any], rows: Bools) -> dict[str, Any]:
    """Gymnasium wants each key paired with `_key`, the rows that have it."""
    return {**infos, **{f"_{key}": rows.copy() for key in infos}}
