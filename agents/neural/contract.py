"""What a network must offer. The trainers, search, advice and export rely on nothing else.

A network is a `torch.nn.Module` that is built as `Class(spec, **options)` and has the two methods of `Network`. It may
also declare any of these:

- `uses_history = True`: `forward` also gets `moves` and `movers`, each int64[rows, length] and padded with -1. Seats
  are counted clockwise from the mover's, and another seat's face-down card is -2.
- `uses_setup = True`: `forward` also gets the keyword `setup`, with the number of players and the rules.
- `uses_bfloat16 = True`: training and search run it under autocast, on hardware where that is faster.
"""

from typing import Any, NamedTuple, Protocol

from torch import Tensor

from tindahan_env.core.games import game_named
from tindahan_env.core.setup import Setup

POINTS = 4.0  # the critic's unit, which keeps its outputs near 1
CRITIC_UNITS = {"margin": POINTS, "score": POINTS, "win": 0.5}  # by the reward that it predicts


class Spec(NamedTuple):
    game: str
    features: int  # in an observation
    actions: int

    @classmethod
    def of(cls, game: str) -> "Spec":
        found = game_named(game)
        return cls(found.name, found.layout.size, len(found.move_names))


class Network(Protocol):
    def __call__(self, observation: Tensor, *history: Tensor, **setup: Setup) -> tuple[Tensor, Any]:
        """The module's `forward`: from float32[rows, features], a logit for every action, and a memo for `value`."""

    def value(self, memo: Any, hands: Tensor) -> Tensor:
        """float[rows]: the mover's reward, in `CRITIC_UNITS`. `hands` is bool[rows, 4, 50], the other seats' cards."""
