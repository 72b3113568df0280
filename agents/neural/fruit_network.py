"""The network of type `fruit`. Every fruit goes through the same layers, which share what they find by pooling."""

import numpy as np
import torch
from torch import Tensor, nn

from tindahan_env.agents.neural.contract import Spec
from tindahan_env.agents.neural.layers import ActionLayout, check_size, fruit_mean, fruit_sum, fruits_used
from tindahan_env.core.cardplay.cards import FRUITS, RANKS, SEATS
from tindahan_env.core.games import game_named
from tindahan_env.core.setup import Setup


class _Block(nn.Module):
    """Each fruit looks at itself and at all fruits together."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.own = nn.Linear(width, width, bias=False)
        self.pooled = nn.Linear(width, width)
        self.out = nn.Linear(width, width, bias=False)

    def forward(self, fruits: Tensor) -> Tensor:
        result: Tensor = self.out((self.own(fruits) + self.pooled(fruit_mean(fruits))).relu_()) + fruits
        return result


class FruitNetwork(nn.Module):
    """It takes the observation as it is. Inside, tensors are [fruit, row, feature]."""

    uses_setup = True
    uses_bfloat16 = True
    scale: Tensor

    def __init__(self, spec: Spec, width: int, depth: int) -> None:
        super().__init__()
        check_size(width, depth)
        game = game_named(spec.game)
        layout = game.layout
        self._fruit_size, self._led = layout.fruit_size, layout.in_fruit.led
        self._actions = ActionLayout.of(game)
        self.register_buffer("scale", torch.from_numpy(layout.bounds()[1].astype(np.float32) ** -0.5), persistent=False)
        self.fruit = nn.Linear(layout.fruit_size, width, bias=False)
        self.overall = nn.Linear(layout.size - (FRUITS - 1) * layout.fruit_size, width)
        self.blocks = nn.ModuleList(_Block(width) for _ in range(depth))
        self.head = nn.Linear(width, self._actions.head_size)
        self.critic_own = nn.Linear(width, width // 2)
        self.critic_hidden = nn.Linear((SEATS - 1) * RANKS, width // 2, bias=False)
        self.critic = nn.Sequential(nn.Linear(width // 2, width), nn.ReLU(), nn.Linear(width, 1))
        with torch.no_grad():
            self.fruit.weight *= 3  # few inputs are on at once
            self.critic_hidden.weight *= 2
            self.head.weight *= 0.1
            # Inputs that are always 0 in single deals stay unweighted, so such a network plays matches alike.
            for part in ("match_lead", "deals_left"):
                span = layout.slices()[part]
                self.overall.weight[:, span.start - layout.size : span.stop - layout.size] = 0

    def forward(self, observation: Tensor, setup: Setup) -> tuple[Tensor, Tensor]:
        kind = torch.bfloat16 if torch.is_autocast_enabled(observation.device.type) else torch.float32
        scaled, fruits = observation.to(kind) * self.scale.to(kind), fruits_used(setup)
        blocks = torch.unflatten(scaled[:, : fruits * self._fruit_size], 1, (fruits, -1)).transpose(0, 1).contiguous()
        led = blocks[:, :, self._led, None]
        overall = torch.cat(
            [fruit_sum(blocks * led.expand_as(blocks).contiguous()), scaled[:, FRUITS * self._fruit_size :]], dim=1
        )
        features = (self.fruit(blocks) + self.overall(overall)).relu_()
        for block in self.blocks:
            features = block(features)
        heads = self.head(features).float()
        return self._actions.logits(heads[:, :, :RANKS], heads[:, :, RANKS:], led), features

    def value(self, features: Tensor, hands: Tensor) -> Tensor:
        mixed = self.critic_own(features)
        by_fruit = torch.unflatten(hands, 2, (FRUITS, RANKS)).permute(2, 0, 1, 3)[: len(features)].flatten(2)
        value: Tensor = self.critic(fruit_mean((mixed + self.critic_hidden(by_fruit.to(mixed.dtype))).relu()))
        return value[:, 0].float()
