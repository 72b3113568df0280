"""The model of the table, in which search, advice and reviews all try their moves. Importing it loads torch."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tindahan_env.agents.bots.rule_bots import Greedy, Heuristic
from tindahan_env.agents.neural.agent import NetworkAgent
from tindahan_env.agents.neural.critic import expected_margins
from tindahan_env.agents.protocols import Agent, NeuralAgent, Unfit, name_of
from tindahan_env.agents.search.beliefs import Beliefs, Past, pasts_of
from tindahan_env.agents.search.kinds import AgentKind, Kind, NetworkKind, kind_of
from tindahan_env.agents.search.matches import sample_scores, win_chances
from tindahan_env.agents.search.playouts import play_on, with_hidden_moves_chosen
from tindahan_env.agents.search.trials import Trial
from tindahan_env.core.engine.rng import stream
from tindahan_env.core.rewards import payoffs
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.runtime.worlds import Facts
from tindahan_env.core.setup import Setup
from tindahan_env.core.view import View
from tindahan_env.formats.documents import write_setup
from tindahan_env.support.errors import InputError
from tindahan_env.support.types import Bools, Floats, Ints

_PLAYOUTS_AT_ONCE = 8192  # bounds memory
# The chance of each manner, close and loose: of the network, `heuristic` and `greedy`, and of a kind that is named.
_UNTOLD = np.array([0.35, 0.15, 0.1, 0.1, 0.08, 0.22])
_TOLD = np.array([0.9, 0.1])


def check_judge(network: NeuralAgent, setup: Setup) -> None:
    """Every figure of a search rests on its network's play, so that must have been trained for the table."""
    if unknown := network.model_for(setup).trained_with(setup):
        rules = (
            f"--rule={key}={str(value).strip('[]').replace(' ', '')}"
            for key, value in write_setup(setup)["rules"].items()
        )
        command = [
            "--init",
            network.name.partition(":")[0],
            "--game",
            setup.name,
            "--players",
            str(setup.players),
            *rules,
        ]
        raise Unfit(
            f"{network.name} was trained with {unknown}, so it cannot judge moves here. Adapt it with `tindahan train "
            f"--out runs/adapted {shlex.join(command)}`, and name runs/adapted as the --judge, or as search's model."
        )


class Table:
    """Looks at some decisions, which are the rows of `seen`. Each purpose gets fresh worlds.

    `opponents` are the other seats: one for all, or one for each, clockwise. Without them the moves decide. The more
    `probes`, the more closely it reads the moves.
    """

    def __init__(
        self,
        network: NeuralAgent,
        seen: Deals,
        seed: int,
        probes: int,
        opponents: Sequence[Agent] = (),
        facts: Facts | None = None,
    ) -> None:
        setup = seen.setup
        check_judge(network, setup)
        if len(opponents) not in (0, 1, setup.players - 1):
            raise InputError(f"Name one opponent for all, or {setup.players - 1} clockwise, not {len(opponents)}.")
        self.seen, self._seed, self._probes, self._facts = seen, seed, probes, facts
        self.network = NetworkKind(network.model_for(setup))
        self._beliefs: dict[int, Beliefs] = {}
        bots = Heuristic(seed), Greedy(seed)
        self.kind_names = [*dict.fromkeys([network.name, *map(name_of, opponents or bots)])]
        by_name = {name_of(agent): agent for agent in opponents}
        others = [kind_of(by_name[name], setup) for name in self.kind_names[1:]] if opponents else map(AgentKind, bots)
        self._kinds: list[Kind] = [self.network, *others]
        self._prior = np.tile(_UNTOLD[: 2 * len(self._kinds)], (setup.players, 1))  # by place from the viewer
        if opponents:
            told = np.resize([self.kind_names.index(name_of(agent)) for agent in opponents], setup.players - 1)
            self._prior = np.kron(np.eye(len(self._kinds))[[0, *told]], _TOLD)

    def logits(self) -> NDArray[np.float32]:
        """The network's, with illegal moves masked. They are in float32, so the best is the move that it would make."""
        logits = NetworkAgent(self.network.model, self.kind_names[0]).logits(View(self.seen))
        return np.where(self.seen.masks(), logits.cpu().numpy(), -np.inf)

    def beliefs(self, row: int) -> Beliefs:
        if row not in self._beliefs:
            seen, facts = self.seen.take([row]), self._facts and self._facts.take(np.array([row]))
            prior, key = np.roll(self._prior, seen.to_move()[0], axis=0), self._key("probes", row)
            self._beliefs[row] = Beliefs(seen, self._pasts[row], facts, self._kinds, prior, self._probes, key)
        return self._beliefs[row]

    def worlds(self, purpose: str, row: int, count: int) -> tuple[Deals, Ints]:
        """And the kind of each seat in each."""
        worlds, seating = self.beliefs(row).worlds(count, self._key(purpose, row))
        return with_hidden_moves_chosen(self._kinds, seating, worlds, self.seen.take([row])), seating

    def trials(
        self, purpose: str, tried: Bools, counts: Ints | int, foresight: float = np.inf, to_end: bool = True
    ) -> Iterator[tuple[int, Trial]]:
        """For each row in which `tried` marks a move. The critic guesses after `foresight` more choices."""
        counts = np.broadcast_to(counts, len(tried))
        rows = np.flatnonzero(tried.any(axis=1))
        batches = (counts * tried.sum(axis=1))[rows].cumsum() // _PLAYOUTS_AT_ONCE
        for some in np.split(rows, np.flatnonzero(np.diff(batches)) + 1) if len(rows) else ():
            moves, tries, seatings = [np.flatnonzero(tried[row]) for row in some], [], []
            for row, own in zip(some.tolist(), moves, strict=True):
                worlds, seating = self.worlds(purpose, row, counts[row])
                tries.append(worlds.take(np.tile(worlds.all_rows, len(own))))
                tries[-1].advance_in_deal(tries[-1].all_rows, np.repeat(own, len(worlds)))
                seatings.append(np.tile(seating, (len(own), 1)))
            owners = np.repeat(some, [*map(len, tries)])
            outcomes = self._outcomes(Deals.joined(tries), np.concatenate(seatings), owners, foresight, to_end)
            for row, own in zip(some.tolist(), moves, strict=True):
                margins, guesses, parts, scores = (
                    each[owners == row].reshape(len(own), counts[row], *each.shape[1:]) for each in outcomes
                )
                wins = self._wins(row, scores) if to_end and self.seen.setup.match else np.zeros_like(margins)
                yield row, Trial(own, margins, guesses, parts, wins)

    def race(
        self,
        purpose: str,
        tried: Bools,
        counts: Ints,
        goes_on: Callable[[int, Trial], tuple[Bools, int]],
        foresight: float,
        to_end: bool,
    ) -> dict[int, Trial]:
        """Trials in rounds. After each, `goes_on` says which of a row's moves get more worlds, and how many."""
        found: dict[int, Trial] = {}
        tried, counts, lap = tried.copy(), counts.copy(), 0
        while tried.any():
            for row, trial in list(self.trials(f"{purpose} {lap}", tried, counts, foresight, to_end)):
                found[row] = found[row].followed_by(trial) if row in found else trial
                kept, counts[row] = goes_on(row, found[row])
                kept &= found[row].is_in_race
                tried[row, found[row].moves] = kept & (kept.sum() > 1) & (counts[row] > 0)
            lap += 1
        return found

    def _outcomes(
        self, tries: Deals, seating: Ints, owners: Ints, foresight: float, to_end: bool
    ) -> tuple[Floats, Floats, Floats, Floats]:
        """The critic knows only its own network's play, in single deals. Any other world is played to its end."""
        model, rows, seats = self.network.model, tries.all_rows, self.seen.to_move()[owners]
        is_known = model.critic_sees_hands and not any(setup.match for setup in model.trained_on)
        foresights = np.where(is_known & ~seating.any(axis=1), foresight, np.inf)
        judged, positions = play_on(self._kinds, seating, tries, seats, foresights, to_end)
        parts = tries.score_parts()
        margins = payoffs(parts.swapaxes(1, 2), "margin")[rows, :, seats]
        guesses = margins.sum(axis=1)
        if len(judged):
            guesses[judged] = expected_margins(model, positions, positions.all_rows)
        return margins.sum(axis=1) if to_end else guesses, guesses, margins, parts.sum(axis=2)

    def _wins(self, row: int, scores: Ints) -> Floats:
        now, players = self.seen.state_of(row), self.seen.setup.players
        deals_left, totals = int(now.deals - 1 - now.deal), (self.seen.scores()[row] + scores).reshape(-1, players)
        sample = sample_scores(self.network.model, self.seen.setup) if deals_left else np.zeros((1, players), np.int64)
        return win_chances(totals, deals_left, int(now.first_leader) + 1, sample)[:, now.seat].reshape(scores.shape[:2])

    @cached_property
    def _pasts(self) -> list[Past]:
        return pasts_of(self.seen)

    def _key(self, purpose: str, row: int) -> int:
        return stream(self._seed, f"{purpose} {self.seen.state['chance'][row]}")
