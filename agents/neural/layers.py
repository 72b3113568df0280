"""Parts of any network that sends every fruit through the same layers, as tensors of [fruit, row, feature]."""

from functools import reduce
from typing import NamedTuple

import torch
from torch import Tensor, nn

from tindahan_env.core.cardplay.cards import CARDS, FRUITS, RANKS
from tindahan_env.core.cardplay.game import Game
from tindahan_env.core.setup import Setup
from tindahan_env.support import limits
from tindahan_env.support.validation import whole_number


def fruits_used(setup: Setup) -> int:
    """The blocks of an observation after these are empty, and the network skips them."""
    return max(setup.deck_spec.fruits, setup.deck_spec.first_trumps)


def fruit_sum(fruits: Tensor) -> Tensor:
    """The sum over fruits. In bfloat16 `sum` is four times as slow as adding them one by one."""
    return reduce(torch.add, fruits.unbind()) if fruits.dtype == torch.bfloat16 else fruits.sum(0)


def fruit_mean(fruits: Tensor) -> Tensor:
    return fruit_sum(fruits) / FRUITS


class GatedBlock(nn.Module):
    """A residual SwiGLU block in which each fruit looks at itself and at all fruits together."""

    def __init__(self, width: int) -> None:
        super().__init__()
        gates = max(1, width // 2)
        self.own = nn.Linear(width, 2 * gates, bias=False)
        self.pooled = nn.Linear(width, 2 * gates)
        self.out = nn.Linear(gates, width, bias=False)

    def forward(self, fruits: Tensor) -> Tensor:
        pooled = torch.addmm(self.pooled.bias, fruit_sum(fruits), self.pooled.weight.T, alpha=1 / FRUITS)
        halves = (fruits @ self.own.weight.T).add_(pooled).chunk(2, dim=-1)
        gate, gated = (half.contiguous() for half in halves)  # torch does not vectorize short runs of bfloat16
        return ((nn.functional.silu(gate) * gated) @ self.out.weight.T).add_(fruits)


def check_size(width: object, depth: object) -> None:
    whole_number("width", width, 2, limits.WIDTH)
    whole_number("depth", depth, 0, limits.DEPTH)


def fewest_weights(width: int, depth: int) -> int:
    """Any of our networks of this size has more."""
    return width**2 * (2 * depth + 1) // 2


class ActionLayout(NamedTuple):
    """A game's actions are its cards, then runs of five moves that each name a fruit, then the other moves."""

    runs: int
    others: int

    @classmethod
    def of(cls, game: Game) -> "ActionLayout":
        return cls(len(game.fruit_moves), len(game.move_names) - CARDS - FRUITS * len(game.fruit_moves))

    @property
    def head_size(self) -> int:
        """The outputs for each fruit. A move that names no fruit gets one from the led fruit, and one from all."""
        return RANKS + self.runs + 2 * self.others

    def logits(self, cards: Tensor, rest: Tensor, led: Tensor) -> Tensor:
        """[row, action], from each fruit's outputs for its cards and for the rest. `led` is 1 for the led fruit."""
        for_led, for_all = rest[:, :, self.runs :].chunk(2, dim=2)
        unused = (0, 0, 0, FRUITS - len(cards))
        by_card = nn.functional.pad(cards.transpose(0, 1), unused).flatten(1)
        by_run = nn.functional.pad(rest[:, :, : self.runs].transpose(0, 1), unused).transpose(1, 2).flatten(1)
        return torch.cat([by_card, by_run, fruit_sum(for_led * led) + fruit_mean(for_all)], dim=1)
