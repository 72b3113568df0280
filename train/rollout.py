"""Play a batch to its end with the network, and turn each seat's decisions into a trajectory of its own."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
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


@cache
def _rank_flags(device: torch.device) -> Tensor:
    return torch.from_numpy(unpack(np.arange(1 << RANKS), RANKS)).to(device)


def other_hands(batch: Batch, rows: Ints, seats: Ints, device: torch.device) -> Tensor:
    """bool[rows, fruit, HIDDEN_SIZE]. The sets of cards are unpacked on the device."""
    hands, players = np.zeros((len(rows), 1, SEATS - 1), np.int64), batch.num_players
    others = (np.arange(players)[:, None] + np.arange(1, players)) % players
    hands[:, 0, : players - 1] = batch._state["hand"][rows[:, None], others[seats]]
    shifts = torch.arange(0, CARDS, RANKS, device=device)[:, None]
    ranks = (torch.from_numpy(hands).to(device) >> shifts) & ((1 << RANKS) - 1)
    return _rank_flags(device).index_select(0, ranks.flatten()).view(len(rows), FRUITS, HIDDEN_SIZE)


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
            arrays = batch._observations(rows, None), allowed, spoilers
            observations, masks, warned = (torch.from_numpy(array).to(device) for array in arrays)
            hidden = other_hands(batch, rows, seats, device)
            features, led = network.features(padded(observations), fruits)
            logits = masked(network.logits(features, led)[: len(rows)], masks)
            actions = sample(logits, 1 - rng.random(len(rows), np.float32))
            log_chances = logits.log_softmax(1).gather(1, actions[:, None])[:, 0]
            decisions.append((observations, hidden, masks, actions, log_chances, warned))
            values = network.value(features, padded(hidden))[: len(rows)]
            turns.append((rows, seats, values.cpu().numpy().astype(np.float64)))  # the one wait for a GPU
            moves[has_choice] = actions.cpu().numpy()
            if not (legal >> moves & 1).all():
                raise Diverged
        batch._advance(live, moves)

    advantages = np.concatenate(advantages_of(turns, batch._earned() / POINTS, gae_lambda))
    returns = advantages + np.concatenate([values for _, _, values in turns])
    targets = (torch.from_numpy(array).float().to(device) for array in (advantages, returns))
    return Experience(*(torch.cat(column) for column in zip(*decisions, strict=True)), *targets)
