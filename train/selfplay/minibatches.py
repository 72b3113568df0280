"""Choose which decisions to learn from, and cut them into gradient steps."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from tindahan_env.support.types import Floats
from tindahan_env.train.selfplay.rollout import Experience

_FOR_THE_CRITIC = 0.25  # a sure move teaches the policy nothing, but its surprise still teaches the critic
_FLOOR = 0.25  # of the mean priority, added to all: it bounds the weights


class Minibatch(NamedTuple):
    experience: Experience
    rows: Tensor
    weights: Tensor  # for importance sampling; they sum to 1

    def shares(self, count: int) -> list[tuple[Experience, Tensor]]:
        """Its decisions and their weights in so many parts, with the advantages standardized over them all."""
        taken = Experience(*(column.index_select(0, self.rows) for column in self.experience))
        advantages = taken.advantages - (self.weights * taken.advantages).sum()
        advantages /= (self.weights * advantages.square()).sum().sqrt() + 1e-8
        columns = (column.tensor_split(count) for column in (*taken._replace(advantages=advantages), self.weights))
        return [(Experience(*some), weights) for *some, weights in zip(*columns, strict=True)]


def _inclusion_probabilities(experience: Experience, count: int) -> Floats:
    """Each decision's probability of being among the `count` drawn: proportional to its priority, and at most 1."""
    doubt = 1 - experience.log_probs.exp()
    priority = (experience.advantages.abs() * (doubt + _FOR_THE_CRITIC)).cpu().numpy().astype(np.float64)
    priority += _FLOOR * priority.mean() + 1e-12
    rising = np.sort(priority)
    # If all but the k lowest were certain, those k would share the rest of the count. The largest scale is right.
    scales = (count - np.arange(len(rising))[::-1]) / rising.cumsum()
    probabilities: Floats = np.minimum(1, scales.max() * priority)
    return probabilities


def minibatches(experience: Experience, size: int, share: float, rng: np.random.Generator) -> Iterator[Minibatch]:
    """Equal minibatches of about `share` of the decisions."""
    total, device = len(experience.actions), experience.actions.device
    wanted = max(1, round(share * total))
    size = min(size, wanted)
    order, weights = rng.permutation(total), np.ones(total)
    count = wanted // size * size
    if share < 1:
        count = min(round(wanted / size), total // size) * size
        probabilities = _inclusion_probabilities(experience, count)
        drawn = np.searchsorted(probabilities[order].cumsum(), rng.random() + np.arange(count))
        order, weights = rng.permutation(order[np.minimum(drawn, total - 1)]), 1 / probabilities
    rows = order[:count].reshape(-1, size)
    shares = torch.from_numpy(weights[rows] / weights[rows].sum(axis=1, keepdims=True)).float()
    for some in zip(torch.from_numpy(rows).to(device), shares.to(device), strict=True):
        yield Minibatch(experience, *some)
