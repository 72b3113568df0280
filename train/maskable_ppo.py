"""Stable-Baselines3's MaskablePPO, training our network against fixed opponents."""

import itertools
from typing import Any, cast

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecMonitor
from torch import Tensor, nn

from tindahan_env.agents.neural.compute import seeded
from tindahan_env.agents.neural.contract import CRITIC_UNITS
from tindahan_env.agents.neural.model import Inputs, Model
from tindahan_env.core.cardplay.cards import CARDS, SEATS
from tindahan_env.core.engine.rng import stream
from tindahan_env.core.setup import Setup
from tindahan_env.envs.sb3 import make_sb3_vec_env
from tindahan_env.support.errors import InputError
from tindahan_env.train.learner import Learner, Plan, first_share
from tindahan_env.train.selfplay.method import RunSoFar

_STEPS_A_ROW = 16  # about one deal


class _Body(nn.Module):
    """Our network where Stable-Baselines3 expects its perceptron, giving finished logits and values."""

    def __init__(self, model: Model, setup: Setup) -> None:
        super().__init__()
        self.network, self._model, self._setup = model.network, model, setup

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        no_hands = observations.new_zeros((len(observations), SEATS - 1, CARDS), dtype=torch.bool)
        inputs = Inputs.observing(observations, self._setup)
        logits, values, _ = self._model.outputs(inputs, self._setup, no_hands)
        return logits, values[:, None] * CRITIC_UNITS[self._model.reward]

    def forward_actor(self, observations: Tensor) -> Tensor:
        return self.forward(observations)[0]

    def forward_critic(self, observations: Tensor) -> Tensor:
        return self.forward(observations)[1]


class _Policy(MaskableActorCriticPolicy):
    def __init__(self, *spaces_and_schedule: Any, body: _Body) -> None:
        self._parts: list[Any] = [body, nn.Identity(), nn.Identity()]
        super().__init__(*spaces_and_schedule)

    def _build(self, lr_schedule: Any) -> None:
        self.mlp_extractor, self.action_net, self.value_net = self._parts
        self.optimizer = torch.optim.Adam(self.parameters(), lr_schedule(1), eps=1e-5)


class _Buffer(MaskableRolloutBuffer):
    share = 1.0

    def get(self, batch_size: int | None = None) -> Any:
        return first_share(super().get(batch_size), self.share)


def _batch_size(wanted: int, rows: int) -> int:
    """The next size that leaves no minibatch of one row, whose advantages have no deviation to divide by."""
    return next(size for size in itertools.count(min(wanted, rows)) if rows % size != 1)


class MaskablePpoLearner(Learner):
    """`MaskablePPO.learn` alternates `collect_rollouts` and `train`. We call those two, so that a run can save."""

    def __init__(self, plan: Plan) -> None:
        settings, setup = plan.settings, plan.setups[0]
        if plan.model.uses_history:
            raise InputError("maskable-ppo cannot give a network the history of moves. Use --algo selfplay.")
        self._plan = plan
        self._env = VecMonitor(
            make_sb3_vec_env(
                settings.deals,
                setup.name,
                setup.players,
                setup.rules,
                setup.match,
                reward=settings.reward,
                opponents=plan.opponents,
            )
        )
        self._model = MaskablePPO(
            _Policy,
            self._env,
            n_steps=_STEPS_A_ROW,
            batch_size=_batch_size(settings.minibatch, settings.deals * _STEPS_A_ROW),
            n_epochs=1,
            gamma=1.0,
            gae_lambda=settings.gae_lambda,
            vf_coef=1 / CRITIC_UNITS[settings.reward] ** 2,
            rollout_buffer_class=_Buffer,
            stats_window_size=settings.deals,
            policy_kwargs={"body": _Body(plan.model, setup)},
            device=plan.model.device,
        )
        self._model.set_logger(Logger(None, []))
        self._callback: Any = None
        self.optimizers = [self._model.policy.optimizer]

    def play(self, iteration: int, fraction: float) -> int:
        model, self._seed = self._model, stream(self._plan.settings.seed, f"iteration {iteration}")
        with seeded(self._seed, model.device):
            if self._callback is None:
                self._env.seed(self._seed % 2**31)
                _, self._callback = model._setup_learn(0)  # noqa: SLF001 (only `learn` calls it, and cannot pause)
            model.collect_rollouts(self._env, self._callback, model.rollout_buffer, _STEPS_A_ROW)
        return _STEPS_A_ROW * self._env.num_envs

    def learn(self, run: RunSoFar, share: float = 1.0) -> dict[str, float]:
        model, fraction = self._model, run.share
        model.lr_schedule = lambda _: self._plan.learning_rate(fraction)
        model.ent_coef = self._plan.entropy(fraction)
        cast(_Buffer, model.rollout_buffer).share = share
        with seeded(self._seed + 1, model.device):
            model.train()
        self._plan.model.network.eval()
        figures = {name: float(value) for name, value in model.logger.name_to_value.items()}
        if model.ep_info_buffer:
            figures["rollout/ep_rew_mean"] = float(np.mean([episode["r"] for episode in model.ep_info_buffer]))
        return figures
