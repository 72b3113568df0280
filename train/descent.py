"""Gradient steps, as self-play and imitation both take them."""

from collections.abc import Callable, Iterable

import torch
from torch import Tensor

from tindahan_env.agents.neural.compute import seeded
from tindahan_env.core.engine.rng import stream
from tindahan_env.train.learner import Plan, first_share
from tindahan_env.train.muon import Muon, split_weights
from tindahan_env.train.selfplay.rollout import Experience

Loss = Callable[[Experience, Tensor], tuple[Tensor, dict[str, Tensor]]]  # of a minibatch and its weights, with figures


class Descent:
    """Muon takes the matrices that the network names for it, and Adam the other weights."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self._network = plan, plan.model.network
        matrices, others = split_weights(self._network)
        self.optimizers: list[torch.optim.Optimizer] = [Muon(matrices, plan.settings.weight_decay)] if matrices else []
        self.optimizers += [torch.optim.Adam(others, eps=1e-6)] if others else []

    def epoch(
        self, batches: Iterable[tuple[Experience, Tensor]], loss_of: Loss, iteration: int, fraction: float, share: float
    ) -> dict[str, float]:
        """Take a step for each minibatch in the first `share` of them, and give the means of the figures."""
        figures = []
        self._network.train()
        with seeded(stream(self._plan.settings.seed, f"dropout {iteration}")):
            for some, weights in first_share(batches, share):
                loss, means = loss_of(some, weights)
                self._network.zero_grad()
                torch.autograd.backward(loss)
                torch.nn.utils.clip_grad_norm_(self._network.parameters(), 1.0)
                for optimizer in self.optimizers:
                    optimizer.param_groups[0]["lr"] = self._plan.learning_rate(fraction)
                    optimizer.step()
                figures.append({name: figure.detach() for name, figure in means.items()})
        self._network.eval()
        return {f"train/{name}": torch.stack([step[name] for step in figures]).mean().item() for name in figures[0]}
