"""The Stable-Baselines3 `VecEnv`: many tables in one `Batch`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from tindahan_env.envs import shared
from tindahan_env.envs.learner import LearnerTables, Observations
from tindahan_env.support.errors import InputError
from tindahan_env.support.types import Bools
from tindahan_env.support.validation import whole_number


class TablesVecEnv(VecEnv):
    def __init__(self, tables: LearnerTables, render_mode: str | None) -> None:
        self._tables = tables
        self.render_mode = shared.checked_render_mode(render_mode)
        super().__init__(len(tables.deals), tables.observation_space, tables.action_space)

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """One seed serves all rows, from the next `reset`. Given none, the base class uses numpy's global state."""
        return super().seed(
            int(np.random.default_rng().integers(2**31)) if seed is None else whole_number("seed", seed, 0)
        )

    def reset(self) -> Observations:
        if any(options != self._options[0] for options in self._options):
            raise InputError("The rows take the same options. Give set_options one dict.")
        self._tables.reset(self._seeds[0], self._options[0])
        self._reset_seeds()
        self._reset_options()
        self.reset_infos = self._tables.info_list()
        return self._show()

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        tables = self._tables
        rewards = tables.step(self._actions)
        ended, infos = tables.deals.done(), tables.info_list()
        if len(rows := np.flatnonzero(ended)):
            last = tables.observe(rows)
            tables.reset(rows=rows)
            for row, observation, first in zip(rows.tolist(), last, tables.info_list(rows), strict=True):
                self.reset_infos[row] = first
                # The mask goes with the observation that is returned, which is the new episode's.
                mask = first["action_mask"]
                infos[row] |= {"terminal_observation": observation, "TimeLimit.truncated": False, "action_mask": mask}
        return self._show(), rewards.astype(np.float32), ended, infos

    def render(self, mode: str | None = None) -> Any:
        """With `ansi`, the text of every table. The base class would return nothing."""
        if self.render_mode == "ansi" and mode in (None, "ansi"):
            return "\n\n".join(map(str, self._tables.frames("ansi")))
        return super().render(mode)

    def action_masks(self) -> Bools:
        return self._tables.masks()

    def set_opponents(self, opponents: Any) -> None:
        self._tables.set_opponents(opponents)

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        rows = self._get_indices(indices)
        if method_name == "action_masks":
            return list(self.action_masks()[list(rows)])
        if method_name == "render":
            return [shared.render(self._tables.started(), row, self.render_mode) for row in rows]
        if method_name != "set_opponents" or indices is not None:
            raise AttributeError("env_method takes action_masks, render, or set_opponents for all rows at once.")
        self.set_opponents(*args, **kwargs)
        return [None] * self.num_envs

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        value = getattr(self, attr_name)
        return [value for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        if indices is not None:
            raise InputError("The rows share their attributes. Leave indices out.")
        setattr(self, attr_name, value)

    def env_is_wrapped(self, wrapper_class: type[Any], indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[Any]:
        return self._tables.frames("rgb_array")

    def close(self) -> None:
        self._tables.close()

    def _show(self) -> Observations:
        if self.render_mode == "human":
            self.render()
        return self._tables.observe()
