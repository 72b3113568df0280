"""The network of type `relative`, which is the default. It sees cards by their place among those that are left."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from tindahan_env.agents.neural.contract import ReluLayer, Spec
from tindahan_env.agents.neural.features import MATCH_FEATURES, by_place, features_of
from tindahan_env.agents.neural.layers import (
    ActionLayout,
    GatedBlock,
    check_size,
    for_each_fruit,
    fruit_mean,
    matrices_in,
)
from tindahan_env.core.cardplay.cards import FRUITS, RANKS, SEATS
from tindahan_env.core.games import game_named
from tindahan_env.core.setup import Setup
from tindahan_env.support import defaults


class _Memo(NamedTuple):
    hidden: Tensor  # [fruit, row, width]
    places: Tensor


class RelativeNetwork(nn.Module):
    """Every fruit goes through the same layers. The critic gets one block of its own for every three of `depth`."""

    uses_setup = True
    uses_bfloat16 = True

    def __init__(self, spec: Spec, width: int, depth: int) -> None:
        super().__init__()
        check_size(width, depth)
        self._actions = ActionLayout.of(game_named(spec.game))
        sample = features_of(torch.zeros(1, spec.features), Setup.checked(spec.game, defaults.PLAYERS))
        self.fruit = nn.Linear(len(sample.fruit), width, bias=False)
        self.overall = nn.Linear(2 * len(sample.fruit) + len(sample.overall), width)
        self.blocks = nn.ModuleList(GatedBlock(width) for _ in range(depth))
        self.head = nn.Linear(width, self._actions.head_size)
        self.critic_own = nn.Linear(width, width // 2)
        self.critic_hidden = nn.Linear((SEATS - 1) * (RANKS + 2), width // 2, bias=False)
        self.critic_blocks = nn.ModuleList(GatedBlock(width // 2) for _ in range(depth // 3))
        self.critic = nn.Sequential(nn.Linear(width // 2, width), nn.ReLU(), nn.Linear(width, 1))
        with torch.no_grad():
            self.fruit.weight *= 2  # few inputs are on at once
            self.critic_hidden.weight *= 2
            self.head.weight *= 0.1
            self.overall.weight[:, -MATCH_FEATURES:] = 0  # so a network trained on single deals plays matches alike

    def forward(self, observation: Tensor, setup: Setup) -> tuple[Tensor, _Memo]:
        fruit, overall, places, led, trump = features_of(observation, setup)
        overall = torch.cat([(fruit * led).sum(1), (fruit * trump).sum(1), overall])
        hidden = (for_each_fruit(self.fruit, fruit) + self.overall(overall.T)).relu_()
        for block in self.blocks:
            hidden = block(hidden)
        heads = self.head(hidden).float()
        cards = heads.gather(2, places.permute(1, 2, 0))  # the head has a logit for each place
        return self._actions.logits(cards, heads[:, :, RANKS:], led[:, :, None]), _Memo(hidden, places)

    def value(self, memo: _Memo, hands: Tensor) -> Tensor:
        by_fruit = torch.unflatten(hands, 2, (FRUITS, RANKS))[:, :, : len(memo.hidden)]
        held = by_fruit.permute(1, 3, 2, 0).contiguous().float()  # [seat, rank, fruit, row]
        counts = held.sum(1)
        others = torch.cat([by_place(held, memo.places).flatten(0, 1), counts / 2, (1 - counts).relu()])
        hidden = (self.critic_own(memo.hidden) + for_each_fruit(self.critic_hidden, others)).relu_()
        for block in self.critic_blocks:
            hidden = block(hidden)
        value: Tensor = self.critic(fruit_mean(hidden))
        return value[:, 0].float()

    def muon_matrices(self) -> list[nn.Parameter]:
        return matrices_in(self.fruit, self.overall, self.blocks, self.critic_own, self.critic_blocks)

    def relu_layers(self) -> list[ReluLayer]:
        """Gated units do not die."""
        critic: Any = self.critic
        return [ReluLayer([critic[0]], critic[2])]
