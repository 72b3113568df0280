"""What a question works with: some deals, an agent to play them, and ways to branch them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from tindahan_env.agents.faults import BotFault, legal_moves
from tindahan_env.agents.protocols import Agent
from tindahan_env.agents.seating import forced_moves
from tindahan_env.core.batch import Batch
from tindahan_env.core.cardplay.cards import CARDS, FRUITS, RANKS
from tindahan_env.core.engine.rng import below, derive, stream
from tindahan_env.core.rewards import payoffs
from tindahan_env.core.setup import Setup
from tindahan_env.core.view import View
from tindahan_env.eval.studies.tally import Tally
from tindahan_env.support.types import Bools, Floats, Ints

Chooser = Callable[[Ints, View], Ints]  # from rows of a batch and their view to legal moves


@dataclass(frozen=True)
class Question:
    title: str
    play: Callable[["Lab", Tally], None]
    deals: Mapping[str, int]  # for each game that it applies to: the default, for four players
    check: Callable[[Setup], None] = lambda setup: None  # refuses rules under which it has no answer
    variants: Callable[[Setup], Mapping[str, Setup]] = lambda setup: {}  # other rules that it plays under, by label


def margins(batch: Batch) -> Floats:
    """float[rows, players]"""
    return payoffs(batch.scores(), "margin")


def by_fruit(cards: Bools) -> Bools:
    """[..., 50] as [..., fruit, rank]."""
    return cards.reshape(*cards.shape[:-1], FRUITS, RANKS)


def cards_only(view: View) -> Bools:
    return np.arange(len(view._setup.game.move_names)) < CARDS


def one_in(count: int, view: View) -> Bools:
    """Picks decisions by their keys, so that nothing that happens later bears on which are picked."""
    picked: Bools = below(derive(view.keys, stream(0, "study")), count) == 0
    return picked


@dataclass(frozen=True)
class Lab:
    agent: Agent
    setup: Setup
    seed: int
    numbers: Ints  # of the deals to play

    def dealt(self, deals: Ints | None = None, setup: Setup | None = None, leader: Ints | None = None) -> Batch:
        deals = self.numbers if deals is None else deals
        batch = Batch._of(setup or self.setup, len(deals), self.seed)
        batch.reset(deals=deals, leader=leader)
        return batch

    def each_seat(self) -> tuple[Ints, Ints]:
        """Every pair of a deal and a seat, in the order of a flattened [deal, seat]."""
        players = self.setup.players
        return np.repeat(self.numbers, players), np.tile(np.arange(players), len(self.numbers))

    def choice(self, view: View, allowed: Bools | None = None) -> Ints:
        """The agent's moves, from among those allowed where any of them is legal."""
        if not len(view):
            return np.zeros(0, np.int64)
        try:
            return legal_moves(self.agent, view if allowed is None else view._narrowed(allowed))
        except BotFault as fault:
            if allowed is not None:
                fault.fault += "\nThis study narrows the legal moves, so the agent must choose from those it is given."
            raise

    def finished(self, batch: Batch, choose: Chooser | None = None) -> Batch:
        """`batch`, played to its end. Nobody is asked about a forced move."""
        live = batch._all
        while len(live := live[batch._state["done"][live] == 0]):
            moves, is_open = forced_moves(batch, live)
            if len(rows := live[is_open]):
                moves[is_open] = choose(rows, batch._view(rows)) if choose else self.choice(batch._view(rows))
            batch._advance(live, moves)
        return batch

    def forks(self, where: Callable[[View], Bools]) -> "Forks":
        """Play the deals, and keep a copy of each at the decisions that `where` picks."""
        main = self.dealt()
        nothing = np.zeros(0, np.int64)
        copies, sources, made = [main._state[:0]], [nothing], [nothing]

        def choose(rows: Ints, view: View) -> Ints:
            moves, picked = self.choice(view), where(view)
            copies.append(main._state.take(rows[picked]))
            sources.append(rows[picked])
            made.append(moves[picked])
            return moves

        self.finished(main, choose)
        state = np.concatenate(copies, dtype=main._state.dtype)
        before = Batch._around(self.setup, main._backend, state, "margin", self.seed)
        return Forks(self, main, before, np.concatenate(sources), np.concatenate(made))


@dataclass(frozen=True)
class Forks:
    """Decisions in the agent's own play, at which other moves can be tried."""

    lab: Lab
    main: Batch  # the deals as they ended
    before: Batch  # a row for each decision
    sources: Ints  # its row in `main`
    made: Ints  # the agent's own move there

    @property
    def deals(self) -> Ints:
        numbers: Ints = self.lab.numbers[self.sources]
        return numbers

    def only(self, kept: Bools) -> "Forks":
        return Forks(self.lab, self.main, self.before.take(kept), self.sources[kept], self.made[kept])

    def best(self, allowed: Bools) -> Ints:
        """The agent's choice among the allowed moves: bool[actions], or a row of them for each decision."""
        view, moves = self.before.view(), self.made.copy()
        allowed = np.broadcast_to(allowed, view.action_mask().shape)
        barred = ~allowed[view._all, moves]
        moves[barred] = self.lab.choice(view[barred], allowed[barred])
        return moves

    def margin_after(self, moves: Ints) -> Floats:
        """The mover's, when the agent then plays every seat. Its own move has been played out already."""
        seats, rows = self.before.to_move, np.flatnonzero(moves != self.made)
        found: Floats = margins(self.main)[self.sources, seats]
        branch = self.before.take(rows)
        branch._advance(branch._all, moves[rows])
        found[rows] = margins(self.lab.finished(branch))[branch._all, seats[rows]]
        return found
