"""The belief network, which says what a move tells everyone about the hand of the seat that made it."""

from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from tindahan_env.agents.neural.compute import seeded
from tindahan_env.agents.neural.features import by_place, features_of
from tindahan_env.agents.neural.features.parts import Parts
from tindahan_env.agents.neural.layers import ActionLayout, GatedBlock, for_each_fruit, matrices_in
from tindahan_env.agents.neural.tensor_files import read_tensors, write_tensors
from tindahan_env.core.cardplay.cards import CARDS, FRUITS, RANKS
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.setup import Setup
from tindahan_env.support.types import Ints

KIND, VERSION = "belief network", 1
LENGTHS = RANKS + 1  # that a fruit can have in a hand
_WIDTH, _DEPTH = 96, 3
_LONG = 6  # longer fruits than this have the same effect


class PastMoves(NamedTuple):
    """Moves as the whole table saw them. An observation is the mover's, with no card in hand but the one played."""

    observations: Tensor
    moves: Tensor
    rows: Ints  # the deal that each was made in
    numbers: Ints  # how many moves of that deal came before it
    movers: Ints

    @classmethod
    def of(cls, deals: Deals) -> Self:
        moves, replay = deals.column("moves"), deals.rewound()
        numbers, rows = np.nonzero(np.arange(moves.shape[1])[:, None] < deals.column("move_count"))
        made, positions = moves[rows, numbers], [replay.take(rows[:0])]
        for number in np.unique(numbers):
            live = rows[numbers == number]
            positions.append(replay.take(live))
            replay.advance_in_deal(live, moves[live, number])
        public = Deals.joined(positions).showing_only(np.where(made < CARDS, 1 << made, 0))
        return cls(torch.from_numpy(public.observe()), torch.from_numpy(made), rows, numbers, public.to_move())


class BeliefNetwork(nn.Module):
    """The log-likelihood of a move is taken to be a sum of effects: one for each card that the mover was dealt, and one
    for the length of each fruit in that hand. So one pass over a deal's moves weighs any number of worlds.
    """

    def __init__(self, setup: Setup) -> None:
        super().__init__()
        self._setup, self._actions = setup, ActionLayout.of(setup.game)
        sample = features_of(torch.zeros(1, setup.game.layout.size), setup)
        each_fruit = len(sample.fruit) + 2 * RANKS + self._actions.runs
        with seeded(0):
            self.fruit = nn.Linear(each_fruit, _WIDTH, bias=False)
            self.overall = nn.Linear(3 * each_fruit + len(sample.overall) + self._actions.others, _WIDTH)
            self.blocks = nn.ModuleList(GatedBlock(_WIDTH) for _ in range(_DEPTH))
            self.head = nn.Linear(_WIDTH, RANKS + 3 + _LONG + 1)
        with torch.no_grad():
            self.head.weight *= 0.1

    @classmethod
    def read(cls, path: Path, setup: Setup) -> Self:
        network = cls(setup)
        network.load_state_dict(read_tensors(path, KIND, VERSION)[0])
        return network

    def write(self, path: Path) -> None:
        halves = {name: weight.half() for name, weight in self.state_dict().items()}
        write_tensors(path, halves, {"kind": KIND, "version": VERSION})

    def forward(self, observations: Tensor, moves: Tensor) -> Tensor:
        """[move, fruit, effect]: the effects of the fruit's `RANKS` cards, and then those of its `LENGTHS`."""
        observations = observations.float()
        parts = Parts.of(observations, self._setup).fruit
        fruit, overall, places, led, trump = features_of(observations, self._setup)
        card, winning, fruits = parts["hand"], parts["winning"], len(led)
        above, below = card.cumsum(0) - card, card.sum(0) - card.cumsum(0)
        actions = nn.functional.one_hot(moves, len(self._setup.game.move_names)).T.float()
        _, runs, others = torch.split(actions, [CARDS, FRUITS * self._actions.runs, self._actions.others])
        runs = torch.unflatten(runs, 0, (-1, FRUITS))[:, :fruits]

        fruit = torch.cat([fruit, by_place(card, places).cumsum(0), by_place(winning, places), runs])
        named = card.sum(0) + runs.sum(0)
        overall = torch.cat([*((fruit * which).sum(1) for which in (led, trump, named)), overall, others])
        hidden = (for_each_fruit(self.fruit, fruit) + self.overall(overall.T)).relu_()
        for block in self.blocks:
            hidden = block(hidden)
        for_places, for_kinds, for_lengths = self.head(hidden).float().permute(2, 0, 1).split([RANKS, 3, _LONG + 1])

        cards = for_places.gather(0, places.clamp(max=RANKS - 1))
        cards = cards + (for_kinds[:, None] * torch.stack([above, below, winning])).sum(0)
        given_up = parts["played"][:RANKS].sum(0) + (parts["bastos"][0] if "bastos" in parts else 0)
        left = (torch.arange(LENGTHS)[:, None, None] - given_up.long()).clamp(0, _LONG)
        effects = torch.cat([cards, for_lengths.gather(0, left)]).permute(2, 1, 0)
        return nn.functional.pad(effects, (0, 0, 0, FRUITS - fruits))

    def muon_matrices(self) -> list[nn.Parameter]:
        return matrices_in(self.fruit, self.overall, self.blocks)
