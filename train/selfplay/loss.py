"""PPO's loss, with the coach's term and a user's own."""

from dataclasses import dataclass

import torch
from torch import Tensor

from tindahan_env.agents.neural.compute import masked
from tindahan_env.agents.neural.model import Model
from tindahan_env.core.setup import Setup
from tindahan_env.train.descent import Figures
from tindahan_env.train.selfplay.method import LossBatch, Method
from tindahan_env.train.selfplay.rollout import Experience


@dataclass(frozen=True)
class PpoLoss:
    model: Model
    setup: Setup
    clip: float
    critic: float  # this and the next two are the weights of their terms
    entropy: float
    coach: float
    method: Method | None

    def __call__(self, some: Experience, weights: Tensor) -> tuple[Tensor, Figures]:
        logits, values, memo = self.model.outputs(some.inputs, self.setup, some.hands)
        log_probs = (legal_logits := masked(logits, some.masks)).log_softmax(1)
        log_ratios = (taken := log_probs.gather(1, some.actions[:, None])[:, 0]) - some.log_probs
        ratios, advantages, clip = log_ratios.exp(), some.advantages, self.clip
        by_decision = {
            "policy_loss": -torch.min(ratios * advantages, ratios.clamp(1 - clip, 1 + clip) * advantages),
            "value_loss": ((values - some.returns) / some.stakes).square(),
            "entropy": -(log_probs.softmax(1) * log_probs).sum(1),
            "approx_kl": ratios - 1 - log_ratios,
            "clip_fraction": (ratios - 1).abs() > clip,
        }
        means = {name: (weights * figure).sum() for name, figure in by_decision.items()}
        loss = means["policy_loss"] + self.critic * means["value_loss"] - self.entropy * means["entropy"]
        if self.coach:
            means["coach_loss"] = _coach_loss(logits, some, weights)
            loss = loss + self.coach * means["coach_loss"]
        if not self.method:
            return loss, means
        policy = legal_logits, taken, some.log_probs, some.masks, some.actions, advantages
        batch = LossBatch(*policy, values, some.returns, weights, some.inputs, some.hands, memo, self.setup)
        loss, figures = self.method.loss(batch, loss)
        return loss, means | figures


def _coach_loss(logits: Tensor, some: Experience, weights: Tensor) -> Tensor:
    """The cross-entropy of not making the move that the coach warned against, as if that move had not been masked."""
    rows = some.avoided_moves.ge(0).nonzero()[:, 0]
    avoided_moves = some.avoided_moves[rows, None]
    others = masked(logits[rows], some.masks[rows].scatter(1, avoided_moves, False)).logsumexp(1)
    return (weights[rows] * torch.nn.functional.softplus(logits[rows].gather(1, avoided_moves)[:, 0] - others)).sum()
