"""PPO by self-play, directly on `Batch`. docs/training.md explains the choices and the logged figures."""

from typing import cast

import numpy as np
import torch
from torch import Tensor

from tindahan_env.agents.bots.rule_bots import Coach
from tindahan_env.agents.neural.compute import masked
from tindahan_env.agents.neural.contract import HasMuonMatrices, Revivable
from tindahan_env.agents.seating import LEARNER, draw_seating
from tindahan_env.core.engine.rng import stream
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.view import view_of
from tindahan_env.support.errors import InputError
from tindahan_env.train.learner import Plan
from tindahan_env.train.selfplay.distributed import gather, rollouts
from tindahan_env.train.selfplay.minibatches import minibatches
from tindahan_env.train.selfplay.muon import Muon
from tindahan_env.train.selfplay.revival import revive
from tindahan_env.train.selfplay.rollout import Coaching, Experience, collect

CLIP_COEF = 0.2
COACHED_SHARE = 0.5  # of the run
REVIVING_SHARE = 0.75  # of the run; a later unit would have no time to learn
REVIVE_EVERY = 20  # iterations
REVIVAL_CASES = 4096


class SelfPlayLearner:
    def __init__(self, plan: Plan) -> None:
        self._plan, self._model, self._network = plan, plan.model, plan.model.network
        settings = plan.settings
        self._coach = Coach(settings.seed) if settings.coach and Coach.knows(settings.game) else None
        if self._coach:
            self._coach.act(view_of(Deals.dealt(plan.setups[0], 0, np.arange(1))))  # compile it before the clock starts
        matrices = self._network.muon_matrices() if isinstance(self._network, HasMuonMatrices) else []
        others = [weight for weight in self._network.parameters() if not any(weight is each for each in matrices)]
        self.optimizers: list[torch.optim.Optimizer] = [Muon(matrices, settings.weight_decay)] if matrices else []
        self.optimizers.append(torch.optim.Adam(others, eps=1e-6))
        if settings.revive and not isinstance(self._network, Revivable):
            raise InputError("This network names no layers to revive. Leave --revive out.")
        if plan.workers:
            self.play(0, 0.0)  # so that workers start, or fail to, before the clock does

    def _coaching(self, fraction: float) -> float:
        """The coach's influence, which falls from 1 at the start of a run to 0."""
        return max(0.0, 1 - fraction / COACHED_SHARE) if self._coach else 0.0

    def play(self, iteration: int, fraction: float) -> int:
        settings, opponents = self._plan.settings, self._plan.opponents
        self._iteration, self._rng = iteration, np.random.default_rng([settings.seed, iteration])
        self._setup = setup = self._plan.setups[iteration % len(self._plan.setups)]
        seating = np.full((settings.deals, setup.players), LEARNER)
        if opponents:
            _, seating = draw_seating(self._rng, settings.deals, setup.players, len(opponents))
            seating[self._rng.random(settings.deals) < settings.self_share] = LEARNER
        first_deal, model = iteration * settings.deals, self._model
        barred_rows = round(2 * self._coaching(fraction) * settings.deals) if self._coaching(fraction) else None
        if self._plan.workers:
            tasks = rollouts(settings, setup, model, first_deal, seating, barred_rows)
            self._experience = gather(self._plan.workers, tasks, model.device)
        else:
            deals = Deals.dealt(setup, stream(settings.seed, "training"), first_deal + np.arange(settings.deals))
            coaching = Coaching(self._coach, barred_rows) if self._coach and barred_rows is not None else None
            self._experience = collect(deals, model, seating, opponents, coaching, settings.gae_lambda, self._rng)
        return len(self._experience.actions)

    def learn(self, fraction: float) -> dict[str, float]:
        """One pass over the experience, or over the `learn_share` of it."""
        settings = self._plan.settings
        if settings.revive and self._iteration % REVIVE_EVERY == 0 and fraction < REVIVING_SHARE:
            some, _ = next(minibatches(self._experience, REVIVAL_CASES, 1, self._rng))
            revive(cast(Revivable, self._network).relu_layers(), lambda: self._forward(some), self._rng)
        figures = []
        for some, weights in minibatches(self._experience, settings.minibatch, settings.learn_share, self._rng):
            loss, means = self._loss(some, weights, fraction)
            self._network.zero_grad()
            torch.autograd.backward(loss)
            torch.nn.utils.clip_grad_norm_(self._network.parameters(), 1.0, foreach=True)
            for optimizer in self.optimizers:
                optimizer.param_groups[0]["lr"] = self._plan.learning_rate(fraction)
                optimizer.step()
            figures.append({name: figure.detach() for name, figure in means.items()})
        logged = {f"train/{name}": torch.stack([step[name] for step in figures]).mean().item() for name in figures[0]}
        errors, returns = (
            self._experience.advantages,
            self._experience.returns,
        )  # a return is a value plus its advantage
        return logged | {
            "train/explained_variance": 1 - (errors.var(correction=0) / (returns.var(correction=0) + 1e-12)).item()
        }

    def _forward(self, some: Experience) -> tuple[Tensor, Tensor]:
        logits, memo = self._model.forward(some.inputs, self._setup)
        return logits.float(), self._model.value(memo, some.hands).float()

    def _loss(self, some: Experience, weights: Tensor, fraction: float) -> tuple[Tensor, dict[str, Tensor]]:
        with self._model.fast():
            logits, values = self._forward(some)
        log_probs = masked(logits, some.masks).log_softmax(1)
        log_ratios = log_probs.gather(1, some.actions[:, None])[:, 0] - some.log_probs
        ratios = log_ratios.exp()
        advantages = some.advantages - (weights * some.advantages).sum()
        advantages = advantages / ((weights * advantages.square()).sum().sqrt() + 1e-8)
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
