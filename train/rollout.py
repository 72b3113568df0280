"""Play a batch to its end with the network, and turn each seat's decisions into a trajectory of its own."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from tindahan_env.agents._agent import Agent
from tindahan_env.agents._network import HIDDEN_SIZE, POINTS, Network, fruits_used, masked, padded, sample
from tindahan_env.agents._seating import move_opponents
from tindahan_env.core.batch import Batch
from tindahan_env.core.cards import CARDS, FRUITS, NONE, RANKS, SEATS, lowest, unpack
from tindahan_env.core.checks import Floats, Ints
from tindahan_env.train.learner import Diverged


class Experience(NamedTuple):
    """One entry for each decision with more than one legal move."""

    observations: Tensor
    hidden: Tensor  # the other hands, for the critic alone
    masks: Tensor
    actions: Tensor
    log_chances: Tensor
    spoilers: Tensor  # the move that the coach warned against, or -1
    advantages: Tensor
    returns: Tensor


class Coaching(NamedTuple):
    coach: Agent
    barred_rows: int  # in the first so many rows, the move that the coach warns against is masked


def other_hands(batch: Batch, rows: Ints, seats: Ints) -> NDArray[np.bool_]:
    """bool[rows, fruit, HIDDEN_SIZE]"""
    hands = np.zeros((len(rows), SEATS - 1), np.int64)
    others = (seats[:, None] + np.arange(1, batch.num_players)) % batch.num_players
    hands[:, : batch.num_players - 1] = batch._state["hand"][rows[:, None], others]
    by_fruit = unpack(hands, CARDS).reshape(len(rows), SEATS - 1, FRUITS, RANKS).transpose(0, 2, 1, 3)
    return by_fruit.reshape(len(rows), FRUITS, HIDDEN_SIZE)


def advantages_of(turns: Sequence[tuple[Ints, Ints, Floats]], payoffs: Floats, gae_lambda: float) -> list[Floats]:
    """Undiscounted GAE along each seat's own decisions. A turn is the rows, seats and values of one step."""
    next_value, next_advantage = payoffs.copy(), np.zeros_like(payoffs)
    advantages = []
    for rows, seats, values in reversed(turns):
        advantage = next_value[rows, seats] - values + gae_lambda * next_advantage[rows, seats]
        next_value[rows, seats], next_advantage[rows, seats] = values, advantage
        advantages.append(advantage)
    return advantages[::-1]


@torch.no_grad()
def collect(
    batch: Batch,
    network: Network,
    seating: Ints,
    opponents: Sequence[Agent],
    coaching: Coaching | None,
    gae_lambda: float,
    rng: np.random.Generator,
) -> Experience:
    device, fruits = network.scale.device, fruits_used(batch._setup)
    state, live = batch._state, batch._all
    decisions, turns = [], []
    while True:
        move_opponents(batch, seating, opponents, live)
        if not len(live := live[state["done"][live] == 0]):
            break
        legal = state["legal"][live]
        moves = lowest(legal)
        has_choice = legal & (legal - 1) != 0
        if len(rows := live[has_choice]):
            seats = state["seat"][rows].astype(np.int64)
            allowed, spoilers = batch._masks(rows).view(np.bool_), np.full(len(rows), NONE)
            if coaching:
                spoilers[:] = coaching.coach.act(batch._view(rows))
                barred = np.flatnonzero((spoilers != NONE) & (rows < coaching.barred_rows))
                allowed[barred, spoilers[barred]] = False
            arrays = batch._observations(rows, None), other_hands(batch, rows, seats), allowed, spoilers
            observations, hidden, masks, warned = (torch.from_numpy(array).to(device) for array in arrays)
            features, led = network.features(padded(observations), fruits)
            logits = masked(network.logits(features, led)[: len(rows)], masks)
            actions = sample(logits, 1 - rng.random(len(rows), np.float32))
            if not masks.gather(1, actions[:, None]).all():
                raise Diverged
            log_chances = logits.log_softmax(1).gather(1, actions[:, None])[:, 0]
            decisions.append((observations, hidden, masks, actions, log_chances, warned))
            turns.append(
                (rows, seats, network.value(features, padded(hidden))[: len(rows)].cpu().numpy().astype(np.float64))
            )
            moves[has_choice] = actions.cpu().numpy()
        batch._advance(live, moves)

    advantages = np.concatenate(advantages_of(turns, batch._earned() / POINTS, gae_lambda))
    returns = advantages + np.concatenate([values for _, _, values in turns])
    targets = (torch.from_numpy(array).float().to(device) for array in (advantages, returns))
    return Experience(*(torch.cat(column) for column in zip(*decisions, strict=True)), *targets)
