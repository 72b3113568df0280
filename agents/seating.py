"""Agents in the seats of many deals, moved together."""

from collections.abc import Sequence

import numpy as np

from tindahan_env.agents.external.choosers import checked_agent
from tindahan_env.agents.external.faults import legal_moves
from tindahan_env.agents.protocols import Agent, PlaysOut
from tindahan_env.core.batch import Batch
from tindahan_env.core.cardplay.cards import NONE
from tindahan_env.core.rows import deals_of
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.view import view_of
from tindahan_env.support.types import Ints

LEARNER = -1


def draw_seating(rng: np.random.Generator, rows: int, players: int, opponents: int) -> tuple[Ints, Ints]:
    """A random seat for the learner in each row, and int[rows, players] with a random opponent in every other."""
    seats, seating = rng.integers(players, size=rows), rng.integers(opponents, size=(rows, players))
    seating[np.arange(rows), seats] = LEARNER
    return seats, seating


def move_opponents(deals: Deals, seating: Ints, opponents: Sequence[Agent], rows: Ints) -> None:
    """Play `rows` on until each is finished or waits for a `LEARNER`. `seating[row, seat]` indexes `opponents`."""
    seats = deals.state["seat"]
    while len(rows := deals.live(rows[seating[rows, seats[rows]] != LEARNER])):
        turns = seating[rows, seats[rows]]
        for index, opponent in enumerate(opponents):
            if len(theirs := rows[turns == index]):
                deals.advance(theirs, legal_moves(opponent, view_of(deals, theirs)))


def playout(batch: Batch, agent: Agent) -> Ints:
    """Let `agent` play every seat of `batch` to the end. Returns the scores."""
    deals = deals_of(batch)
    agent = checked_agent(agent)
    if isinstance(agent, PlaysOut):
        agent.play_out_deals(deals)
    while len(rows := deals.live()):
        moves = np.full(len(deals), NONE)
        moves[rows] = legal_moves(agent, view_of(deals, rows))
        deals.advance(deals.all_rows, moves)
    return deals.scores()
