"""The network's critic, which is shown every hand: the true ones in training, and a sampled world's in search."""

from functools import cache

import numpy as np
import torch
from torch import Tensor

from tindahan_env.agents.neural.compute import padded
from tindahan_env.agents.neural.fruit_network import HIDDEN_SIZE, POINTS, Network, fruits_used
from tindahan_env.core.cardplay.cards import CARDS, FRUITS, RANKS, SEATS, unpack
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.support.types import Floats, Ints


@cache
def _rank_flags(device: torch.device) -> Tensor:
    return torch.from_numpy(unpack(np.arange(1 << RANKS), RANKS)).to(device)


def other_hands(deals: Deals, rows: Ints, seats: Ints, device: torch.device) -> Tensor:
    """bool[rows, fruit, HIDDEN_SIZE]. The sets of cards are unpacked on the device."""
    hands, players = np.zeros((len(rows), 1, SEATS - 1), np.int64), deals.setup.players
    others = (np.arange(players)[:, None] + np.arange(1, players)) % players
    hands[:, 0, : players - 1] = deals.records["hand"][rows[:, None], others[seats]]
    shifts = torch.arange(0, CARDS, RANKS, device=device)[:, None]
    ranks = (torch.from_numpy(hands).to(device) >> shifts) & ((1 << RANKS) - 1)
    return _rank_flags(device).index_select(0, ranks.flatten()).view(len(rows), FRUITS, HIDDEN_SIZE)


@torch.no_grad()
def expected_margins(network: Network, deals: Deals, rows: Ints) -> Floats:
    """In points, for the seat to move, which must have a choice: the critic has met no other position."""
    observations = padded(torch.from_numpy(deals.observe(rows)))
    hidden = padded(other_hands(deals, rows, deals.to_move()[rows], observations.device))
    with network.fast():
        features, _ = network.features(observations, fruits_used(deals.setup))
        return POINTS * network.value(features, hidden)[: len(rows)].numpy().astype(np.float64)
