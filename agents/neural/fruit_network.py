"""The network. Every fruit goes through the same layers, which share what they find by pooling."""

from functools import reduce

import numpy as np
import torch
from torch import Tensor, nn

from tindahan_env.agents.neural.compute import has_fast_bfloat16
from tindahan_env.core.cardplay.cards import CARDS, FRUITS, RANKS, SEATS
from tindahan_env.core.games import game_named
from tindahan_env.core.setup import Setup

HIDDEN_SIZE = (SEATS - 1) * RANKS  # for one fruit: the ranks in each other hand, clockwise
POINTS = 4.0  # the critic's unit, which keeps its outputs near 1


def fruits_used(setup: Setup) -> int:
    """The blocks of an observation after these are empty, and the network skips them."""
    return max(setup.deck_spec.fruits, setup.deck_spec.first_trumps)


def _total(fruits: Tensor) -> Tensor:
    """The sum over fruits. In bfloat16 this is four times as fast as `sum(0)`."""
    return reduce(torch.add, fruits.unbind())


def _pool(fruits: Tensor) -> Tensor:
    return _total(fruits) / FRUITS


class _Block(nn.Module):
    """Each fruit looks at itself and at all fruits together."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.own = nn.Linear(width, width, bias=False)
        self.pooled = nn.Linear(width, width)
        self.out = nn.Linear(width, width, bias=False)

    def forward(self, fruits: Tensor) -> Tensor:
        result: Tensor = self.out((self.own(fruits) + self.pooled(_pool(fruits))).relu_()) + fruits
        return result


class Network(nn.Module):
    """A policy, and a critic that may also be shown the other hands. Inside, tensors are [fruit, row, feature]."""

    scale: Tensor
    critic_knows: tuple[Setup, ...] = ()  # the set-ups in which its critic has learnt to use the other hands

    def __init__(self, game: str, width: int, depth: int, seed: int = 0) -> None:
        super().__init__()
        self.game, self.width, self.depth = game, width, depth
        rules = game_named(game)
        layout = rules.layout
        self._fruit_size, self._led = layout.fruit_size, layout.in_fruit.led
        self._runs = len(rules.fruit_moves)
        self._others = len(rules.move_names) - CARDS - FRUITS * self._runs  # moves that name no fruit
        self.register_buffer("scale", torch.from_numpy(layout.bounds()[1].astype(np.float32) ** -0.5), persistent=False)
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            self.fruit = nn.Linear(layout.fruit_size, width, bias=False)
            self.overall = nn.Linear(layout.size - (FRUITS - 1) * layout.fruit_size, width)
            self.blocks = nn.ModuleList(_Block(width) for _ in range(depth))
            self.head = nn.Linear(width, RANKS + self._runs + 2 * self._others)
            self.critic_own = nn.Linear(width, width // 2)
            self.critic_hidden = nn.Linear(HIDDEN_SIZE, width // 2, bias=False)
            self.critic = nn.Sequential(nn.Linear(width // 2, width), nn.ReLU(), nn.Linear(width, 1))
        with torch.no_grad():
            self.fruit.weight *= 3  # few inputs are on at once
            self.critic_hidden.weight *= 2
            self.head.weight *= 0.1
            # Inputs that are always 0 in single deals stay unweighted, so such a network plays matches alike.
            for part in ("match_lead", "deals_left"):
                span = layout.slices()[part]
                self.overall.weight[:, span.start - layout.size : span.stop - layout.size] = 0

    def fast(self) -> torch.autocast:
        """Compute in bfloat16 within this block, on hardware where that is faster."""
        device = self.scale.device
        return torch.autocast(device.type, torch.bfloat16, enabled=has_fast_bfloat16(device))

    def features(self, observations: Tensor, fruits: int) -> tuple[Tensor, Tensor]:
        kind = torch.bfloat16 if torch.is_autocast_enabled(observations.device.type) else torch.float32
        scaled = observations.to(kind) * self.scale.to(kind)
        blocks = torch.unflatten(scaled[:, : fruits * self._fruit_size], 1, (fruits, -1)).transpose(0, 1).contiguous()
        led = blocks[:, :, self._led, None]
        overall = torch.cat(
            [_total(blocks * led.expand_as(blocks).contiguous()), scaled[:, FRUITS * self._fruit_size :]], dim=1
        )
        features = (self.fruit(blocks) + self.overall(overall)).relu_()
        for block in self.blocks:
            features = block(features)
        return features, led

    def logits(self, features: Tensor, led: Tensor) -> Tensor:
        heads = self.head(features).float()
        for_led, for_all = heads[:, :, RANKS + self._runs :].chunk(2, dim=2)
        by_fruit = nn.functional.pad(heads.transpose(0, 1), (0, 0, 0, FRUITS - len(heads)))
        cards, runs = by_fruit[:, :, :RANKS], by_fruit[:, :, RANKS : RANKS + self._runs].transpose(1, 2)
        return torch.cat([cards.flatten(1), runs.flatten(1), _total(for_led * led) + _pool(for_all)], dim=1)

    def value(self, features: Tensor, hidden: Tensor | None) -> Tensor:
        """The seat's final margin, in `POINTS`. `hidden` is [row, fruit, HIDDEN_SIZE]."""
        mixed = self.critic_own(features)
        if hidden is not None:
            mixed = mixed + self.critic_hidden(hidden[:, : len(features)].transpose(0, 1).contiguous().to(mixed.dtype))
        value: Tensor = self.critic(_pool(mixed.relu()))[:, 0].float()
        return value

    def forward(self, observations: Tensor, fruits: int) -> Tensor:
        """A logit for every action, legal or not."""
        return self.logits(*self.features(observations, fruits))
