"""What a tournament has played, what it still has to play, and the standings that follow."""

from collections.abc import Iterator
from itertools import combinations, pairwise, permutations

import numpy as np

from tindahan_env.agents.entrants import Lineup
from tindahan_env.core.rewards import payoffs
from tindahan_env.eval.arena.performance import Performance, penalties, usual_difference
from tindahan_env.eval.arena.schedule import Schedule, ScheduledTask
from tindahan_env.eval.arena.style import Styles
from tindahan_env.eval.arena.tasks import Outcome
from tindahan_env.eval.results import Fault, Lead, Pair, Rating
from tindahan_env.eval.statistics import Estimate, estimate, few_differ, ranked_pairs, ratings
from tindahan_env.support.types import Bools, Floats


class Scoreboard:
    """A pair's tables always count. Mixed tables count only for the field that played them.

    So the standings do not depend on how the field came about: by late entries, or by retirements.
    """

    def __init__(self, lineup: Lineup, deals: int, restarts: int, styles: Styles) -> None:
        self._lineup, self._setup, self._labels, self._deals = lineup, lineup.setup, lineup.labels, deals
        self._styles, agents = styles, len(lineup.labels)
        self.faults: list[Fault] = []
        self.faults_left = (restarts + 1,) * agents
        self._forfeits = np.zeros(agents, np.int64)
        self._is_played = np.zeros((deals, agents, agents), bool)  # by deal, agent and opponent, as the next two are
        self._parts = np.zeros((deals, agents, agents, len(self._setup.game.score_parts) + 1), np.int32)
        self._earned = np.zeros((deals, agents, agents), np.int32)
        self._gone: set[int] = set()  # the agents that play no more tables
        self._wins = np.zeros((deals, agents, agents))
        self._mixed: dict[tuple[int, ...], tuple[Bools, Floats]] = {}  # by field: the deals played, and the margins

    @property
    def field(self) -> tuple[int, ...]:
        """The agents that have not been retired."""
        return tuple(agent for agent, left in enumerate(self.faults_left) if left > 0 and agent not in self._gone)

    @property
    def charged(self) -> frozenset[tuple[str, int]]:
        return frozenset((fault["agent"], fault["deal"]) for fault in self.faults)

    def withdraw_the_absent(self) -> None:
        """If there are tables left to play. Those that they have played stay in the result."""
        if any(self.unplayed()):
            self._gone = {agent for agent, entrant in enumerate(self._lineup.entrants) if entrant.absence}

    def _mixed_of(self, field: tuple[int, ...]) -> tuple[Bools, Floats]:
        if field not in self._mixed:
            shape = self._deals, len(field) * (len(field) - 1), self._setup.players
            self._mixed[field] = np.full(self._deals, len(field) < 2), np.zeros(shape)
        return self._mixed[field]

    def unplayed(self) -> Iterator[tuple[range, Schedule]]:
        """Each run of deals that lack the same tables."""
        pairs, mixed = ~self._is_played & ~np.eye(len(self._labels), dtype=bool), ~self._mixed_of(self.field)[0]
        pairs[:, [*self._gone]] = pairs[:, :, [*self._gone]] = False
        changes = np.flatnonzero((pairs[1:] != pairs[:-1]).any(axis=(1, 2)) | (mixed[1:] != mixed[:-1])) + 1
        for first, end in pairwise([0, *changes.tolist(), self._deals]):
            lacking = tuple((agent, opponent) for agent, opponent in np.argwhere(pairs[first]).tolist())
            if lacking or mixed[first]:
                yield range(first, end), Schedule(lacking, self.field if mixed[first] else ())

    def fault_counts(self, outcome: Outcome) -> list[int]:
        return [sum(fault["agent"] == label for fault in outcome.faults) for label in self._labels]

    def add(self, task: ScheduledTask, outcome: Outcome) -> None:
        deals, players = slice(task.first_deal, task.first_deal + len(task.seating)), self._setup.players
        pair_tables = len(task.schedule.pairs) * players
        if pair_tables:
            parts, forfeits = outcome.parts[:, :pair_tables], outcome.forfeits[:, :pair_tables]
            by_pair = -1, players, players  # a row for each deal and pair
            found = Performance.of(parts.reshape(*by_pair, parts.shape[3]), self._setup, forfeits.reshape(by_pair))
            places, shape = (deals, *np.transpose(task.schedule.pairs)), (len(parts), len(task.schedule.pairs))
            self._parts[places], self._wins[places] = found.parts.reshape(*shape, -1), found.wins.reshape(shape)
            self._is_played[places], self._earned[places] = True, found.earned.reshape(shape)
            if outcome.habits is not None:
                clean = ~forfeits.any(axis=2)
                self._styles.add(task.seating[:, :pair_tables][clean], outcome.habits[:, :pair_tables][clean])
        if task.schedule.field:
            parts, forfeits = outcome.parts[:, pair_tables:], outcome.forfeits[:, pair_tables:]
            is_played, margins = self._mixed_of(task.schedule.field)
            is_played[deals] = True
            margins[deals] = payoffs(parts.sum(axis=3), "margin") + penalties(parts, forfeits, self._setup)
        self._forfeits += np.bincount(task.seating[outcome.forfeits], minlength=len(self._labels))
        self.faults += outcome.faults
        counts = zip(self.faults_left, self.fault_counts(outcome), strict=True)
        self.faults_left = tuple(left - faults for left, faults in counts)

    def _performance(self, agent: int, opponent: int) -> Performance:
        players, is_mirror = self._setup.players, self._lineup.are_same(agent, opponent)
        played = self._is_played[:, agent, opponent], agent, opponent
        parts, earned = self._parts[played].astype(np.int64), self._earned[played].astype(np.int64)
        return Performance(parts, earned, players * (players - 1), self._wins[played], is_mirror)

    def _has_met(self, agent: int, opponent: int) -> bool:
        return bool(self._is_played[:, agent, opponent].sum() > 1)

    def _rating_apart(self, agent: int) -> Estimate:
        """A retired agent's mean margin against tables of the others, on the ratings' scale; 0 if it met none."""
        others = [other for other in self.field or range(len(self._labels)) if self._has_met(agent, other)]
        margins = [self._performance(agent, other).margins for other in others] or [np.zeros(2)]
        return estimate(np.mean([own[: min(map(len, margins))] for own in margins], axis=0))

    def rating_rows(self) -> list[Rating]:
        """Best first, and the retired last."""
        field, fitted = self.field, dict.fromkeys(self.field, Estimate(0.0, 0.0, 0.0))
        if len(field) > 1:
            places = Schedule((), tuple(range(len(field))))
            seating = places.seating(range(self._deals), self._setup.players, self._lineup.seed)
            fitted = dict(zip(field, ratings(seating, self._mixed_of(field)[1], len(field)), strict=True))
        rows = []
        for agent, (label, forfeits) in enumerate(zip(self._labels, self._forfeits.tolist(), strict=True)):
            rating = fitted[agent] if agent in fitted else self._rating_apart(agent)
            rows.append(
                Rating(
                    agent=label, rating=rating.mean, ci95=rating.interval, forfeits=forfeits, retired=agent not in field
                )
            )
        return sorted(rows, key=lambda row: (row["retired"], -row["rating"]))

    def pair_rows(self) -> list[Pair]:
        return [
            {
                "agent": self._labels[agent],
                "opponent": self._labels[opponent],
                **self._performance(agent, opponent).margin_and_wins(self._setup),
            }
            for agent, opponent in permutations(range(len(self._labels)), 2)
            if self._has_met(agent, opponent)
        ]

    def head_to_head(self) -> tuple[list[str], list[Lead]]:
        """The field, best first, and the lead of each over each that comes after it."""
        field, leads = self.field, []
        totals = self._parts.sum(axis=(0, 3), dtype=np.int64)[np.ix_(field, field)]
        order = [field[place] for place in ranked_pairs(totals - totals.T)]
        for agent, opponent in combinations(order, 2):
            there, back = self._performance(agent, opponent), self._performance(opponent, agent)
            gaps = there.less(back).margins / 2
            lead = estimate(gaps, 0 if there.is_mirror else usual_difference(self._setup))
            leads.append(
                Lead(agent=self._labels[agent], opponent=self._labels[opponent], margin=lead.mean, ci95=lead.interval)
            )
        return [self._labels[agent] for agent in order], leads

    def notes(self) -> list[str]:
        alike = [
            (self._labels[agent], self._labels[opponent])
            for agent, opponent in combinations(self.field, 2)
            if not self._lineup.are_same(agent, opponent)
            and any(few_differ(self._performance(*pair).margins) for pair in ((agent, opponent), (opponent, agent)))
        ]
        if not alike:
            return []
        more = f", and in {len(alike) - 1} more of the pairs" if len(alike) > 1 else ""
        return [
            f"Too few deals differ between {' and '.join(alike[0])}{more}, so their intervals are only rough. "
            "Play more deals."
        ]
