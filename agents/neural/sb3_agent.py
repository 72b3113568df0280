"""A Stable-Baselines3 model as an agent."""

import inspect
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tindahan_env.agents.adapters import from_policy
from tindahan_env.agents.protocols import Agent, Unfit
from tindahan_env.core.rows import deals_of
from tindahan_env.core.setup import Setup
from tindahan_env.core.view import View
from tindahan_env.support.errors import InputError, brief
from tindahan_env.support.types import Bools


def _saw_scaled_observations(model: Any) -> bool:
    """A model keeps the last observations of its training, even in a `.zip`. Ours are all whole numbers."""
    last, last_original = (getattr(model, name, None) for name in ("_last_obs", "_last_original_obs"))
    return bool((last % 1).any()) if isinstance(last, np.ndarray) else last_original is not None


class Sb3Agent:
    is_slow = False

    def __init__(self, model: Any, vec_normalize: Any = None, files: Sequence[Path] = ()) -> None:
        self._model, self._vec_normalize, self.files = model, vec_normalize, files
        self.name = type(model).__name__
        if self._statistics() is None and _saw_scaled_observations(model):
            raise Unfit(
                "This model learned from scaled observations, and would play badly on plain ones. Give it its "
                "VecNormalize: from_sb3(model, vec_normalize), or model.zip:vec_normalize=FILE. For any other scaling, "
                "use from_policy."
            )

    def _statistics(self) -> Any:
        if self._vec_normalize is None and hasattr(self._model, "get_vec_normalize_env"):
            return self._model.get_vec_normalize_env()
        return self._vec_normalize

    def check_fit(self, setup: Setup) -> None:
        shape, actions = self._model.observation_space.shape, int(self._model.action_space.n)
        features, moves = setup.game.layout.size, len(setup.game.move_names)
        if (shape, actions) == ((features,), moves):
            return
        frames, rest = divmod(math.prod(shape or ()), features)
        if frames > 1 and not rest and actions == moves:
            raise Unfit(
                f"The model takes {frames} stacked frames, and an agent is shown one position at a time. Train it "
                "without VecFrameStack: an observation already holds the cards played so far."
            )
        raise Unfit(
            f"The model takes observations of shape {shape} and has {actions} actions, but this game has "
            f"{(features,)} and {moves}. Use the game that it was trained on."
        )

    def act(self, view: View) -> ArrayLike:
        self.check_fit(deals_of(view).setup)
        return from_policy(self._predict).act(view)

    def _predict(self, observations: NDArray[np.int8], masks: Bools) -> Any:
        seen, statistics = observations.astype(np.float32), self._statistics()
        if statistics is not None:
            seen = statistics.normalize_obs(seen)
        return self._model.predict(seen, action_masks=masks, deterministic=True)[0]


def from_sb3(model: Any, vec_normalize: Any = None) -> Agent:
    """An agent of a live MaskablePPO model, or its policy. It plays its likeliest legal move, as the model is now.

    The model's own `VecNormalize` scales the observations. Pass one for a policy, or for a model that was loaded alone.
    """
    if not hasattr(model, "predict") or "action_masks" not in inspect.signature(model.predict).parameters:
        raise InputError(f"from_sb3 needs a model that takes action masks, such as MaskablePPO, not {brief(model)}.")
    if vec_normalize is not None and not hasattr(vec_normalize, "normalize_obs"):
        raise InputError(f"vec_normalize must be a VecNormalize, not {brief(vec_normalize)}. Use VecNormalize.load.")
    return Sb3Agent(model, vec_normalize)
