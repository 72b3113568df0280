"""The Gymnasium environment for one learner at one table."""

from typing import Any

import gymnasium
import numpy as np

from tindahan_env.envs import shared
from tindahan_env.envs.learner import LearnerTables, Observations
from tindahan_env.support.types import Bools
from tindahan_env.support.validation import whole_number


class SingleEnv(gymnasium.Env[Observations, np.int64]):
    metadata: dict[str, Any] = {"render_modes": shared.RENDER_MODES, "render_fps": 1}  # noqa: RUF012

    def __init__(self, render_mode: str | None = None, **settings: Any) -> None:
        self._tables = LearnerTables(1, **settings)
        self.render_mode = shared.checked_render_mode(render_mode)
        self.observation_space = self._tables.observation_space
        self.action_space = self._tables.action_space

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, dict[str, Any]]:
        seed = None if seed is None else whole_number("seed", seed, 0)
        self._tables.reset(seed, options)
        super().reset(seed=seed)
        return self._show()

    def step(self, action: np.int64 | int) -> tuple[Observations, float, bool, bool, dict[str, Any]]:
        reward = self._tables.step([shared.one_action(action, int(self._tables.action_space.n))])[0]
        observation, info = self._show()
        return observation, float(reward), bool(self._tables.deals.done()[0]), False, info

    def action_masks(self) -> Bools:
        """The learner's legal moves: bool[actions], with a row for each table in a vector environment."""
        mask: Bools = self._tables.masks()[0]
        return mask

    def set_opponents(self, opponents: Any) -> None:
        """Replace the opponents at once, with an agent, a name, or a list that each seat is drawn from."""
        self._tables.set_opponents(opponents)

    def render(self) -> Any:
        return self._tables.frames(self.render_mode)[0]

    def close(self) -> None:
        self._tables.close()

    def _show(self) -> tuple[Observations, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        return self._tables.observe()[0], self._tables.info_list()[0]
