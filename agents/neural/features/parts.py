"""What the two forms of the features are made of."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from tindahan_env.agents.neural.layers import fruits_used
from tindahan_env.core.cardplay.cards import FRUITS
from tindahan_env.core.cardplay.observation import Part
from tindahan_env.core.engine.primitives import Int, Slots, at, clamp, put, rule
from tindahan_env.core.setup import Setup


class Features(NamedTuple):
    fruit: Tensor  # [fruit, row, feature]
    overall: Tensor  # [row, feature]: those of the led fruit, those of trump, and then the table's
    places: Tensor  # int64[fruit, row, rank]; `RANKS` for a card that has gone
    led: Tensor  # [fruit, row, 1]


class Parts(NamedTuple):
    """The named parts of observations, and the options of their deals."""

    fruit: dict[str, Tensor]  # each [slot, fruit, row]
    overall: dict[str, Tensor]  # each [slot, row]
    rules: dict[str, Tensor]  # the same

    @classmethod
    def of(cls, observation: Tensor, rules: Tensor, setup: Setup) -> "Parts":
        layout, fruits, columns = setup.game.layout, fruits_used(setup), observation.float().T.contiguous()
        blocks = torch.unflatten(columns[: fruits * layout.fruit_size], 0, (fruits, -1)).transpose(0, 1)
        options = torch.split(rules.float().T, [np.size(value) for value in setup.rules.values()])
        return cls(
            _named(blocks, layout.fruit_parts),
            _named(columns[FRUITS * layout.fruit_size :], layout.overall_parts),
            dict(zip(setup.rules, options, strict=True)),
        )


class GameFeatures(NamedTuple):
    """What a game adds to the traced features that all games share."""

    fruit: list[Tensor]  # each [feature, fruit, row]
    overall: list[Tensor]  # each [feature, row]
    scores: Tensor  # [seat, row]: the points as they stand
    set_aside: Tensor | int = 0  # [rank, fruit, row]: cards that the seat knows to be out of play


def _named(columns: Tensor, parts: tuple[Part, ...]) -> dict[str, Tensor]:
    pieces = torch.split(columns, [part.size for part in parts])
    return {part.name: piece for part, piece in zip(parts, pieces, strict=True)}


def one_hot(values: Tensor, low: int, high: int) -> Tensor:
    """Along a new first axis. A value past either end counts as that end."""
    steps = torch.arange(low, high + 1, dtype=values.dtype, device=values.device).view(-1, *[1] * values.ndim)
    return (1 - (values.clamp(low, high) - steps).abs()).relu()


@rule
def put_one_hot(out: Slots, slot: int, value: Int, low: int, high: int) -> int:
    """The compiled `one_hot`, into cleared slots. Like the next, it gives the slot after those that it took."""
    put(out, slot + clamp(value, low, high) - low, 1)
    return slot + high - low + 1


@rule
def put_copies(out: Slots, slot: int, seen: Slots, start: int, count: int, divisor: int) -> int:
    for index in range(count):
        put(out, slot + index, at(seen, start + index) * (1 / divisor))
    return slot + count
