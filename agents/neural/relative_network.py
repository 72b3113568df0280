"""The network of type `relative`, which is the default. It sees cards by their place among those that are left."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from tindahan_env.agents.neural.contract import Spec
from tindahan_env.agents.neural.features.compiled import HELD_FEATURES, features_of, held_features
from tindahan_env.agents.neural.features.traced import (
    MATCH_FEATURES,
    OF_GAME,
    feature_counts,
    traced_features,
    traced_held_features,
)
from tindahan_env.agents.neural.layers import ActionLayout, GatedBlock, check_size, fruit_mean
from tindahan_env.agents.neural.rule_ranges import rule_row
from tindahan_env.core.cardplay.cards import RANKS
from tindahan_env.core.games import game_named
from tindahan_env.core.setup import Setup


class _Memo(NamedTuple):
    hidden: Tensor  # [fruit, row, width]
    places: Tensor


class RelativeNetwork(nn.Module):
    """Every fruit goes through the same layers. The critic gets one block of its own for every three of `depth`."""

    uses_bfloat16 = True

    usual_rules: Tensor
    rule_spreads: Tensor

    def __init__(self, spec: Spec, width: int, depth: int, reads_rules: bool = False) -> None:
        super().__init__()
        check_size(width, depth)
        game = game_named(spec.game)
        self._actions = ActionLayout.of(game)
        in_fruit, in_overall = feature_counts(game.name)
        self.fruit = nn.Linear(in_fruit, width, bias=False)
        self.overall = nn.Linear(in_overall, width)
        self.blocks = nn.ModuleList(GatedBlock(width) for _ in range(depth))
        self.head = nn.Linear(width, self._actions.head_size)
        self.critic_own = nn.Linear(width, width // 2)
        self.critic_hidden = nn.Linear(HELD_FEATURES, width // 2, bias=False)
        self.critic_blocks = nn.ModuleList(GatedBlock(width // 2) for _ in range(depth // 3))
        self.critic = nn.Sequential(nn.Linear(width // 2, width), nn.ReLU(), nn.Linear(width, 1))
        with torch.no_grad():
            self.fruit.weight *= 2  # few inputs are on at once
            self.critic_hidden.weight *= 2
            self.head.weight *= 0.1
            self.overall.weight[:, -MATCH_FEATURES:] = 0  # so a network trained on single deals plays matches alike
        self.rules = self._rule_layer(game.name, width) if reads_rules else None

    def _rule_layer(self, game: str, width: int) -> nn.Linear:
        """It reads how far each option is from its default, and starts silent, so a trained network can be given it."""
        players, ranges = game_named(game).players[0], OF_GAME[game].RULE_RANGES
        usual, low, high = (
            torch.tensor(rule_row(Setup.checked(game, players, rules)), dtype=torch.float32)
            for rules in ({}, *({name: ends[end] for name, ends in ranges.items()} for end in (0, 1)))
        )
        self.register_buffer("usual_rules", usual, persistent=False)
        self.register_buffer("rule_spreads", ((high - low) / 4).clamp(min=0.5), persistent=False)
        layer = nn.Linear(len(usual), width, bias=False)
        nn.init.zeros_(layer.weight)
        return layer

    def forward(self, observation: Tensor, setup: Setup, rules: Tensor) -> tuple[Tensor, _Memo]:
        """`rules` has each row's own options, which only `--vary-rules` makes differ from the set-up's."""
        is_traced = torch.compiler.is_exporting() or not observation.is_cpu
        fruit, overall, places, led = (traced_features if is_traced else features_of)(observation, rules, setup)
        overall = self.overall(overall)
        if self.rules is not None:
            overall = overall + self.rules((rules - self.usual_rules) / self.rule_spreads)
        hidden = self.fruit(fruit).add_(overall).relu_()
        for block in self.blocks:
            hidden = block(hidden)
        heads = self.head(hidden).float()
        return self.logits(heads, places, led), _Memo(hidden, places)

    def logits(self, heads: Tensor, places: Tensor, led: Tensor) -> Tensor:
        """The head has a logit for each place."""
        return self._actions.logits(heads.gather(2, places), heads[:, :, RANKS:], led)

    def value(self, memo: _Memo, hands: Tensor) -> Tensor:
        held = (held_features if hands.is_cpu else traced_held_features)(hands, memo.places)
        hidden = self.critic_own(memo.hidden).add_(self.critic_hidden(held)).relu_()
        for block in self.critic_blocks:
            hidden = block(hidden)
        value: Tensor = self.critic(fruit_mean(hidden))
        return value[:, 0].float()
