"""The network's critic, which is shown every hand: the true ones in training, and a sampled world's in search."""

import numpy as np
import torch
from torch import Tensor

from tindahan_env.agents.neural.contract import CRITIC_UNITS
from tindahan_env.agents.neural.model import Model
from tindahan_env.core.cardplay.cards import CARDS, SEATS, unpack
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.support.types import Floats, Ints


def other_hands(deals: Deals, rows: Ints, device: torch.device) -> Tensor:
    """bool[rows, 4, 50]: the cards of the seats after the mover's, clockwise."""
    hands, players = np.zeros((len(rows), SEATS - 1), np.int64), deals.setup.players
    others = (np.arange(players)[:, None] + np.arange(1, players)) % players
    hands[:, : players - 1] = deals.state["hand"][rows[:, None], others[deals.to_move(rows)]]
    return torch.from_numpy(unpack(hands, CARDS)).to(device)


def expected_rewards(model: Model, deals: Deals, rows: Ints) -> Floats:
    """For the seat to move, in the reward that the model was trained on."""
    hands = other_hands(deals, rows, model.device) & (model.algo != "maskable-ppo")  # whose critic never saw any
    _, values = model.frozen()(model.inputs(deals, rows), deals.setup, hands)
    return CRITIC_UNITS[model.reward] * values.cpu().numpy().astype(np.float64)


def expected_margins(model: Model, deals: Deals, rows: Ints) -> Floats:
    """In points, for the seat to move, which must have a choice: the critic has met no other position."""
    assert model.critic_sees_hands
    return expected_rewards(model, deals, rows)
