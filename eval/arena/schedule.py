"""Which tables a tournament plays."""

from dataclasses import dataclass
from itertools import permutations
from typing import Self

import numpy as np

from tindahan_env.eval.arena.tasks import Task
from tindahan_env.support.types import Ints


def mixed_tables(agents: int, players: int, seed: int, deal: int) -> Ints:
    """[table, seat], with every agent equally often in every seat.

    The agents stand in a ring, shuffled for each deal, and there is a table for each start and stride around it.
    """
    ring = np.random.default_rng([seed, deal]).permutation(agents)
    stride, start, seat = np.ogrid[1:agents, :agents, :players]
    tables: Ints = ring[(start + stride * seat) % agents].reshape(-1, players)
    return tables


@dataclass(frozen=True)
class Schedule:
    """The tables of one deal: first those of each pair, with the agent in each seat in turn, then the mixed ones."""

    pairs: tuple[tuple[int, int], ...]  # an agent, and its opponent in the other seats
    field: tuple[int, ...]  # the agents at the mixed tables

    @classmethod
    def whole(cls, agents: int) -> Self:
        return cls(tuple((one, other) for one, other in permutations(range(agents), 2)), tuple(range(agents)))

    @staticmethod
    def tables_for(agents: int, players: int) -> int:
        """Those of the whole schedule, without listing them."""
        return agents * (agents - 1) * (players + 1)

    def tables(self, players: int) -> int:
        return len(self.pairs) * players + len(self.field) * (len(self.field) - 1)

    def seating(self, deals: range, players: int, seed: int) -> Ints:
        """[deal, table, seat]"""
        agent, opponent = np.array(self.pairs, np.int64).reshape(-1, 2, 1, 1).swapaxes(0, 1)
        pairs = np.where(np.eye(players, dtype=bool), agent, opponent).reshape(-1, players)
        field = np.array(self.field, np.int64)
        return np.array([np.concatenate([pairs, field[mixed_tables(len(field), players, seed, n)]]) for n in deals])


@dataclass(frozen=True, kw_only=True)
class ScheduledTask(Task):
    schedule: Schedule
