"""What the others' moves say, at one decision, of who they are and of what they hold. docs/search.md has the method."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from tindahan_env.agents.search.kinds import MANNERS, Kind
from tindahan_env.agents.search.swaps import EFFECTS, LENGTHS, likely_worlds
from tindahan_env.core.cardplay.cards import CARDS, FRUITS, HIDDEN, RANKS, unpack
from tindahan_env.core.engine.rng import stream
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.runtime.worlds import Facts
from tindahan_env.support.types import Floats, Ints

_ALL_ALIKE = 0.8  # the prior chance that the other seats are all of one kind and manner
_LEAST_ODDS = 0.25  # against a seat's likeliest kind. One that is less likely is left out, which saves fitting it
# The prior standard deviations of the effects: of a card, of each card more in a fruit, and of a fruit being short.
_CARD = 0.32
_BY_LENGTH = np.column_stack([0.55 * np.arange(LENGTHS), *(0.7 * (np.arange(LENGTHS) <= most) for most in range(3))])


class Past(NamedTuple):
    """The other seats' moves so far, each with the deal just before it."""

    positions: Deals
    made: Ints
    since: Ints  # the cards that the mover held then, and has given up since


def pasts_of(seen: Deals) -> list[Past]:
    """For each row. It takes hands to replay a deal, but any that fit will do."""
    world = seen.worlds(1, seen.column("chance"))
    moves, counts, viewers, replay = world.column("moves"), world.column("move_count"), seen.to_move(), world.rewound()
    counts[(seen.column("moves") == HIDDEN).any(axis=1)] = 0
    positions, owners = [replay.take([])], [replay.all_rows[:0]]
    for number in range(counts.max()):
        live = np.flatnonzero(counts > number)
        owners.append(live[replay.to_move(live) != viewers[live]])
        positions.append(replay.take(owners[-1]))
        replay.advance_in_deal(live, moves[live, number])
    every, owner = Deals.joined(positions), np.concatenate(owners)
    made, movers = moves[owner, every.column("move_count")], every.to_move()
    since = every.by_seat("hand")[every.all_rows, movers] & ~world.by_seat("hand")[owner, movers]
    return [Past(every.take(own), made[own], since[own]) for own in (np.flatnonzero(owner == r) for r in seen.all_rows)]


def _chances(past: Past, kind: Kind, hands: Ints) -> Floats:
    """float[manner, move, world]: of each past move, had its mover been left with that world's hand."""
    movers, turns, held, places = past.positions.to_move(), list[int](), [], []
    distinct = [np.unique(own, return_inverse=True) for own in hands.T]
    for turn, mover in enumerate(movers):
        places.append(len(turns) + distinct[mover][1])
        turns += [turn] * len(distinct[mover][0])
        held.append(distinct[mover][0] | past.since[turn])
    positions = past.positions.take(np.array(turns))
    piles = positions.by_seat("hand")
    piles[positions.all_rows, movers[turns]] = np.concatenate(held)
    positions.set_hands(piles)
    chances, choices = np.ones((MANNERS, len(turns))), np.flatnonzero(positions.forced_moves(positions.all_rows)[1])
    if len(choices):
        chances[:, choices] = kind.chances(positions.take(choices), past.made[turns][choices])
    return chances[:, np.array(places)]


def _fitted(hands: Ints, log_likelihoods: Floats) -> Floats:
    """float[manner, seat, effect], by ridge regression of each seat's [manner, seat, world] on its own hand."""
    cards = unpack(hands.T, CARDS)
    lengths = cards.reshape(*cards.shape[:2], FRUITS, RANKS).sum(axis=3)
    features = np.concatenate([_CARD * cards, _BY_LENGTH[lengths].reshape(*cards.shape[:2], -1)], axis=2)
    features -= features.mean(axis=1, keepdims=True)
    gram = features.mT @ features + np.eye(features.shape[2])
    fit = np.linalg.solve(gram, features.mT @ log_likelihoods.transpose(1, 2, 0)).transpose(2, 0, 1)
    by_length = fit[..., CARDS:].reshape(*fit.shape[:2], FRUITS, -1) @ _BY_LENGTH.T
    return np.concatenate([_CARD * fit[..., :CARDS], by_length.reshape(*fit.shape[:2], -1)], axis=2)


class Beliefs:
    """A model of a seat is a kind and a manner, numbered kind by kind. `prior` is float[seat, model].

    If no kind is ruled out, a loose seat is a stranger: each of its moves may be that of any kind. So its moves never
    say which kind should play it on, and the worlds hedge between them as the prior does.
    """

    def __init__(
        self, seen: Deals, past: Past, facts: Facts | None, kinds: Sequence[Kind], prior: Floats, probes: int, key: int
    ) -> None:
        self._seen, self._past, self._facts, self._kinds, self._key = seen, past, facts, kinds, key
        self._by_seat = np.equal.outer(np.arange(seen.setup.players), past.positions.to_move()).astype(float)
        self._effects = np.zeros((len(kinds) * MANNERS, seen.setup.players, EFFECTS))
        self._unfitted: dict[int, tuple[Ints, Floats]] = {}  # by kind: hands, and the log-likelihoods of each
        evidence, has_strangers = np.zeros_like(prior), len(kinds) > 1 and prior.all()
        if len(past.made):
            hands = seen.worlds(probes // 2 * max(kind.speed for kind in kinds), np.array([key]), facts).by_seat("hand")
            by_move = np.empty((prior.shape[1], len(past.made)))  # all the moves together would hang on lucky hands
            for index, kind in enumerate(kinds):
                chances = _chances(past, kind, own := hands[: probes // 2 * kind.speed])
                self._unfitted[index] = own, self._by_seat @ np.log(chances)
                by_move[index * MANNERS :][:MANNERS] = chances.mean(axis=2)
            if has_strangers:
                by_move[1::MANNERS] = by_move.mean(axis=0)
            evidence = self._by_seat @ np.log(by_move).T
        self.chances = _posterior(np.delete(prior, seat := seen.to_move()[0], 0), np.delete(evidence, seat, 0))
        self.chances = np.insert(self.chances, seat, np.arange(prior.shape[1]) == 0, axis=0)
        others = np.delete(self.chances, seat, 0).mean(axis=0)
        self.network_share = others[:MANNERS].sum()  # of the other seats
        self.guided_share = self.network_share + has_strangers * others[MANNERS + 1 :: MANNERS].sum()  # and strangers

    @property
    def kind_chances(self) -> Floats:
        """float[seat, kind]. The viewer is of the first kind."""
        chances: Floats = self.chances.reshape(len(self.chances), -1, MANNERS).sum(axis=2)
        return chances

    def worlds(self, count: int, key: int) -> tuple[Deals, Ints]:
        """And int[world, seat]: the kind of each seat. The seats of a world share a draw, so they tend to be alike."""
        for index in np.flatnonzero(self.kind_chances.any(axis=0)).tolist():
            if index in self._unfitted:
                self._fit(index, *self._unfitted.pop(index))
        rng = np.random.default_rng(key)
        draws = (rng.permutation(count) + rng.random()) / count
        models = (self.chances.cumsum(axis=1)[:, :-1] <= draws[:, None, None]).sum(axis=2)
        return likely_worlds(self._seen, key, self._facts, self._effects, models), models // MANNERS

    def _fit(self, index: int, hands: Ints, found: Floats) -> None:
        """Replay as many hands again that a first fit finds likely, which makes the fit closest where it matters."""
        first, key = _fitted(hands, found), stream(self._key, f"kind {index}")
        manners = np.tile(self.chances[:, index * MANNERS :][:, :MANNERS].argmax(axis=1), (len(hands), 1))
        more = likely_worlds(self._seen, key, self._facts, first, manners).by_seat("hand")
        found = np.concatenate([found, self._by_seat @ np.log(_chances(self._past, self._kinds[index], more))], axis=2)
        self._effects[index * MANNERS :][:MANNERS] = _fitted(np.concatenate([hands, more]), found)


def _posterior(prior: Floats, evidence: Floats) -> Floats:
    """float[seat, model], for a table whose seats are either all alike or drawn one by one."""
    likelihoods = softmax(evidence, axis=1)
    apart = prior * likelihoods
    alike = _ALL_ALIKE * prior.min(axis=0) * likelihoods.prod(axis=0)
    chances = alike + (1 - _ALL_ALIKE) * apart.sum(axis=1).prod() * apart / apart.sum(axis=1, keepdims=True)
    by_kind = chances.reshape(len(chances), -1, MANNERS)
    odds = by_kind.sum(axis=2, keepdims=True)
    by_kind *= odds >= _LEAST_ODDS * odds.max(axis=1, keepdims=True)
    posterior: Floats = chances / chances.sum(axis=1, keepdims=True)
    return posterior
