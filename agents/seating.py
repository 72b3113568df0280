"""Agents in the seats of a batch, moved together."""

from collections.abc import Sequence

import numpy as np

from tindahan_env.agents.faults import legal_moves
from tindahan_env.agents.protocols import Agent, checked_agent
from tindahan_env.core.batch import Batch
from tindahan_env.core.cardplay.cards import NONE, lowest
from tindahan_env.support.types import Bools, Ints

LEARNER = -1


def forced_moves(batch: Batch, rows: Ints) -> tuple[Ints, Bools]:
    """A legal move for each of these live rows, and whether the row has any other."""
    legal = batch._state["legal"][rows]
    return lowest(legal), legal & (legal - 1) != 0


def draw_seating(rng: np.random.Generator, rows: int, players: int, opponents: int) -> tuple[Ints, Ints]:
    """A random seat for the learner in each row, and int[rows, players] with a random opponent in every other."""
    seats, seating = rng.integers(players, size=rows), rng.integers(opponents, size=(rows, players))
    seating[np.arange(rows), seats] = LEARNER
    return seats, seating


def move_opponents(batch: Batch, seating: Ints, opponents: Sequence[Agent], rows: Ints) -> None:
    """Play `rows` on until each is finished or waits for a `LEARNER`. `seating[row, seat]` indexes `opponents`."""
    seats, done = batch._state["seat"], batch._state["done"]
    while len(rows := rows[(done[rows] == 0) & (seating[rows, seats[rows]] != LEARNER)]):
        turns = seating[rows, seats[rows]]
        for index, opponent in enumerate(opponents):
            if len(theirs := rows[turns == index]):
                batch._advance(theirs, legal_moves(opponent, batch._view(theirs)))


def playout(batch: Batch, agent: Agent) -> Ints:
    """Let `agent` play every seat of `batch` to the end. Returns the scores."""
    if callable(shortcut := getattr(checked_agent(agent), "_finish_batch", None)):
        shortcut(batch)
    while len(rows := np.flatnonzero(~batch.done)):
        moves = np.full(len(batch), NONE)
        moves[rows] = legal_moves(agent, batch._view(rows))
        batch._advance(batch._all, moves)
    return batch.scores()
