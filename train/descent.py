"""Gradient steps, as self-play and imitation both take them."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from itertools import compress, repeat, zip_longest

import torch
from torch import Tensor

from tindahan_env.agents.neural.compute import seeded
from tindahan_env.agents.neural.model import Model
from tindahan_env.core.engine.rng import stream
from tindahan_env.train.cores import SHARE_ROWS
from tindahan_env.train.learner import Plan, first_share
from tindahan_env.train.selfplay.method import RunSoFar
from tindahan_env.train.selfplay.minibatches import Minibatch
from tindahan_env.train.selfplay.rollout import Experience
from tindahan_env.train.soap import Soap

Figures = dict[str, Tensor]
Loss = Callable[[Experience, Tensor], tuple[Tensor, Figures]]  # sums over some decisions, by their weights


def _gradient(
    model: Model, are_learnt: list[bool], loss_of: Loss, share: tuple[Experience, Tensor]
) -> tuple[Tensor, list[int], Figures]:
    """In one vector, which is quicker to send and to add, with each weight's size in it. An unused weight has none."""
    loss, figures = loss_of(*share)
    parts = torch.autograd.grad(loss, [*compress(model.network.parameters(), are_learnt)], allow_unused=True)
    flat = [loss.new_empty(0) if part is None else part.flatten() for part in parts]
    return torch.cat(flat), [*map(len, flat)], figures


class Descent:
    """SOAP takes the matrices, and Adam the other weights."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self._network = plan, plan.model.network
        self._are_learnt = [weight.requires_grad for weight in self._network.parameters()]
        self._weights = [*compress(self._network.parameters(), self._are_learnt)]
        matrices, others = ([one for one in self._weights if (one.ndim == 2) == wanted] for wanted in (True, False))
        self.optimizers: list[torch.optim.Optimizer] = [Soap(matrices, plan.settings.weight_decay)] if matrices else []
        self.optimizers += (
            [torch.optim.Adam(others, eps=1e-6, fused=not plan.model.architecture.is_users)] if others else []
        )

    def _step(self, batch: Minibatch, loss_of: Loss, learning_rate: float) -> Figures:
        plan = self._plan
        shares = batch.shares(-(-len(batch.rows) // SHARE_ROWS) if plan.cores.take_shares and not plan.method else 1)
        work = partial(_gradient, plan.model, self._are_learnt, loss_of)
        (first, *rest), (sizes, *_), figures = zip(*plan.cores.map(work, shares), strict=True)
        gradient = sum(rest, first)
        gradient /= gradient.norm().clamp(min=1)
        for weight, part in zip(self._weights, gradient.split(sizes), strict=True):
            weight.grad = part.view_as(weight).to(weight.dtype) if len(part) else None
        for optimizer in self.optimizers:
            optimizer.param_groups[0]["lr"] = learning_rate
            optimizer.step()
        return {name: torch.stack([share[name].detach() for share in figures]).sum() for name in figures[0]}

    def descend(
        self, tables: Iterable[tuple[Iterable[Minibatch], Loss]], iteration: int, run: RunSoFar, share: float
    ) -> dict[str, float]:
        """Take a step for each minibatch in the first `share` of them, and give the means of the figures.

        The tables take turns, since many steps at one player count would undo what was learnt of the others.
        """
        plan, figures = self._plan, defaultdict(list)
        turns = zip_longest(*(zip(batches, repeat(loss_of)) for batches, loss_of in tables))
        steps = (step for turn in turns for step in turn if step)
        self._network.train()
        with seeded(stream(plan.settings.seed, f"dropout {iteration}"), plan.model.device):
            for batch, loss_of in first_share(steps, share):
                for name, figure in self._step(batch, loss_of, plan.learning_rate(run.share)).items():
                    figures[name].append(figure)
                if plan.method:
                    plan.method.call("after_update", run)
        self._network.eval()
        return {f"train/{name}": torch.stack(each).mean().item() for name, each in figures.items()} | run.logged
