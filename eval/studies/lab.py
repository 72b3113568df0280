"""What a question works with: some deals, an agent to play them, and ways to branch them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from tindahan_env.agents.external.faults import BotFault, legal_moves
from tindahan_env.agents.protocols import Agent
from tindahan_env.core.cardplay.cards import CARDS, FRUITS, RANKS
from tindahan_env.core.engine.rng import below, derive, stream
from tindahan_env.core.games import GAMES
from tindahan_env.core.rewards import payoffs
from tindahan_env.core.rows import deals_of
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.setup import Setup
from tindahan_env.core.view import View, view_of
from tindahan_env.eval.studies.tally import Tally
from tindahan_env.support.types import Bools, Floats, Ints


@dataclass(frozen=True)
class Question:
    title: str
    play: Callable[["Lab", Tally], None]
    deals: int  # the default, for four players
    game: str | None = None  # if it is about one game alone
    check: Callable[[Setup], None] = lambda setup: None  # refuses rules under which it has no answer
    variants: Callable[[Setup], Mapping[str, Setup]] = lambda setup: {}  # other rules that it plays under, by label

    @property
    def games(self) -> list[str]:
        return [self.game] if self.game else list(GAMES)


def margins(deals: Deals) -> Floats:
    """float[rows, players]"""
    return payoffs(deals.scores(), "margin")


def by_fruit(cards: Bools) -> Bools:
    """[..., 50] as [..., fruit, rank]."""
    return cards.reshape(*cards.shape[:-1], FRUITS, RANKS)


def row_by_row(view: View) -> Ints:
    """The index that picks one entry from each row, as in `view.hand_sizes[row_by_row(view), view.seat]`."""
    return np.arange(len(view))


def cards_only(view: View) -> Bools:
    return np.arange(len(deals_of(view).setup.game.move_names)) < CARDS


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
    adapted: Agent | None = None  # to the rules of `setup`, where `agent` knows only the usual ones

    def dealt(self, numbers: Ints | None = None, setup: Setup | None = None, leader: Ints | int = 0) -> Deals:
        return Deals.dealt(setup or self.setup, self.seed, self.numbers if numbers is None else numbers, leader)

    def each_seat(self) -> tuple[Ints, Ints]:
        """Every pair of a deal and a seat, in the order of a flattened [deal, seat]."""
        players = self.setup.players
        return np.repeat(self.numbers, players), np.tile(np.arange(players), len(self.numbers))

    def choice(self, view: View, allowed: Bools | None = None) -> Ints:
        """The agent's moves, from among those allowed where any of them is legal."""
        if not len(view):
            return np.zeros(0, np.int64)
        try:
            return legal_moves(self.agent, view if allowed is None else View(deals_of(view).narrowed(allowed)))
        except BotFault as fault:
            if allowed is not None:
                fault.fault += "\nThis study narrows the legal moves, so the agent must choose from those it is given."
            raise

    def finished(self, deals: Deals, choose: Callable[[Ints, View], Ints] | None = None) -> Deals:
        """`deals`, played to its end by the agent or by `choose(rows, view)`. Nobody is asked about a forced move."""
        live = deals.all_rows
        while len(live := deals.live(live)):
            moves, is_open = deals.forced_moves(live)
            if len(rows := live[is_open]):
                moves[is_open] = choose(rows, view_of(deals, rows)) if choose else self.choice(view_of(deals, rows))
            deals.advance(live, moves)
        return deals

    def against(self, others: Agent, deals: Deals, seats: Ints) -> Deals:
        """`deals`, played to its end with the agent in each row's seat and `others` in the rest."""
        table = replace(self, agent=others)

        def choose(rows: Ints, view: View) -> Ints:
            moves, is_own = np.empty(len(rows), np.int64), view.seat == seats[rows]
            moves[is_own], moves[~is_own] = self.choice(view[is_own]), table.choice(view[~is_own])
            return moves

        return self.finished(deals, choose)

    def forks(self, where: Callable[[View], Bools]) -> "Forks":
        """Play the deals, and keep a copy of each at the decisions that `where` picks."""
        main = self.dealt()
        nothing = np.zeros(0, np.int64)
        copies, sources, made = [main.take(nothing)], [nothing], [nothing]

        def choose(rows: Ints, view: View) -> Ints:
            moves, picked = self.choice(view), where(view)
            copies.append(main.take(rows[picked]))
            sources.append(rows[picked])
            made.append(moves[picked])
            return moves

        self.finished(main, choose)
        return Forks(self, main, Deals.joined(copies), np.concatenate(sources), np.concatenate(made))


@dataclass(frozen=True)
class Forks:
    """Decisions in the agent's own play, at which other moves can be tried."""

    lab: Lab
    main: Deals  # the deals as they ended
    before: Deals  # a row for each decision
    sources: Ints  # its row in `main`
    made: Ints  # the agent's own move there

    @property
    def deals(self) -> Ints:
        numbers: Ints = self.lab.numbers[self.sources]
        return numbers

    def only(self, kept: Bools) -> "Forks":
        return Forks(self.lab, self.main, self.before.take(np.flatnonzero(kept)), self.sources[kept], self.made[kept])

    def best(self, allowed: Bools) -> Ints:
        """The agent's choice among the allowed moves: bool[actions], or a row of them for each decision."""
        view, moves = view_of(self.before), self.made.copy()
        allowed = np.broadcast_to(allowed, view.action_mask().shape)
        barred = ~allowed[row_by_row(view), moves]
        moves[barred] = self.lab.choice(view[barred], allowed[barred])
        return moves

    def margin_after(self, moves: Ints) -> Floats:
        """The mover's, when the agent then plays every seat. Its own move has been played out already."""
        seats, rows = self.before.to_move(), np.flatnonzero(moves != self.made)
        found: Floats = margins(self.main)[self.sources, seats]
        branch = self.before.take(rows)
        branch.advance(branch.all_rows, moves[rows])
        found[rows] = margins(self.lab.finished(branch))[branch.all_rows, seats[rows]]
        return found
