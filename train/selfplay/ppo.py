"""PPO by self-play, directly on `Batch`. docs/training.md explains the choices and the logged figures."""

from functools import partial

import numpy as np
import torch
from torch import Tensor

from tindahan_env.agents.bots.rule_bots import Coach
from tindahan_env.agents.neural.compute import masked
from tindahan_env.agents.neural.rule_ranges import varied_table
from tindahan_env.agents.seating import LEARNER, draw_seating
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.view import view_of
from tindahan_env.train.descent import Descent
from tindahan_env.train.learner import Plan
from tindahan_env.train.selfplay.league import League
from tindahan_env.train.selfplay.minibatches import minibatches
from tindahan_env.train.selfplay.rollout import Experience
from tindahan_env.train.selfplay.tasks import Rollout

CLIP_COEF = 0.2
COACHED_SHARE = 0.5  # of the run


class SelfPlayLearner:
    def __init__(self, plan: Plan) -> None:
        self._plan, self._model = plan, plan.model
        settings = plan.settings
        self._is_coached = bool(settings.coach) and Coach.knows(settings.game)
        if self._is_coached:  # compile it before the clock starts
            Coach(settings.seed).act(view_of(Deals.dealt(plan.setups[0], 0, np.arange(1))))
        self._league, self._descent = League(plan), Descent(plan)
        self.optimizers = self._descent.optimizers
        if plan.workers:
            self.play(0, 0.0)  # so that workers start, or fail to, before the clock does

    def _coaching(self, fraction: float) -> float:
        """The coach's influence, which falls from 1 at the start of a run to 0."""
        return max(0.0, 1 - fraction / COACHED_SHARE) if self._is_coached else 0.0

    def play(self, iteration: int, fraction: float) -> int:
        settings, opponents = self._plan.settings, self._plan.opponents
        self._iteration, self._rng = iteration, np.random.default_rng([settings.seed, iteration])
        setup = self._plan.setups[iteration % len(self._plan.setups)]
        self._setup = setup = varied_table(setup, self._model.rule_ranges, self._rng)
        seating = np.full((settings.deals, setup.players), LEARNER)
        if opponents:
            _, seating = draw_seating(self._rng, settings.deals, setup.players, len(opponents))
            seating[self._rng.random(settings.deals) < settings.self_share] = LEARNER
        league = self._league.take_seats(seating, self._rng)
        barred_rows = round(2 * self._coaching(fraction) * settings.deals) if self._coaching(fraction) else None
        rollout = Rollout(settings, setup, self._model, league, iteration * settings.deals, seating, barred_rows)
        self._experience = rollout.gathered(self._plan)
        return len(self._experience.actions)

    def learn(self, fraction: float, share: float = 1.0) -> dict[str, float]:
        """One pass over the experience, or over the `learn_share` of it."""
        settings, experience = self._plan.settings, self._experience
        batches = minibatches(experience, settings.minibatch, settings.learn_share, self._rng)
        logged = self._descent.epoch(batches, partial(self._loss, fraction), self._iteration, fraction, share)
        # A return is a value plus its advantage, so the advantages are the critic's errors.
        unexplained = experience.advantages.var(correction=0) / (experience.returns.var(correction=0) + 1e-12)
        return logged | {"train/explained_variance": 1 - unexplained.item()}

    def _loss(self, fraction: float, some: Experience, weights: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
        logits, values = self._model.logits_and_values(some.inputs, self._setup, some.hands)
        log_probs = masked(logits, some.masks).log_softmax(1)
        log_ratios = log_probs.gather(1, some.actions[:, None])[:, 0] - some.log_probs
        ratios, advantages = log_ratios.exp(), some.advantages
        by_decision = {
            "policy_loss": -torch.min(ratios * advantages, ratios.clamp(1 - CLIP_COEF, 1 + CLIP_COEF) * advantages),
            "value_loss": (values - some.returns).square(),
            "entropy": -(log_probs.softmax(1) * log_probs).sum(1),
            "approx_kl": ratios - 1 - log_ratios,
            "clip_fraction": (ratios - 1).abs() > CLIP_COEF,
        }
        means = {name: (weights * figure).sum() for name, figure in by_decision.items()}
        loss = means["policy_loss"] + means["value_loss"] - self._plan.entropy(fraction) * means["entropy"]
        if coaching := self._coaching(fraction):
            means["coach_loss"] = _coach_loss(logits, some, weights)
            loss = loss + self._plan.settings.coach * coaching * means["coach_loss"]
        return loss, means


def _coach_loss(logits: Tensor, some: Experience, weights: Tensor) -> Tensor:
    """The cross-entropy of not making the move that the coach warned against, as if that move had not been masked."""
    rows = some.avoided_moves.ge(0).nonzero()[:, 0]
    avoided_moves = some.avoided_moves[rows, None]
    others = masked(logits[rows], some.masks[rows].scatter(1, avoided_moves, False)).logsumexp(1)
    return (weights[rows] * torch.nn.functional.softplus(logits[rows].gather(1, avoided_moves)[:, 0] - others)).sum()
