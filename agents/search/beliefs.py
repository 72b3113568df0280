"""What the others' moves say, at one decision, of who they are and of what they hold. docs/search.md has the method."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from tindahan_env.agents.search.effects import fitted
from tindahan_env.agents.search.kinds import MANNERS, Kind
from tindahan_env.agents.search.swaps import likely_worlds
from tindahan_env.core.cardplay.cards import HIDDEN
from tindahan_env.core.engine.rng import stream
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.runtime.worlds import Facts
from tindahan_env.support.types import Floats, Ints

_ALL_ALIKE = 0.8  # the prior chance that the other seats are all of one kind and manner
_LEAST_ODDS = 0.25  # against a seat's likeliest kind. One that is less likely is left out, which saves fitting it
_ROUNDS = 3  # of probes: sampled hands with which the moves so far are replayed
_MOST_PROBES = 768  # a fit takes time by their cube, and more would hardly improve it


class Past(NamedTuple):
    """The other seats' moves so far, seat by seat, each with the deal just before it."""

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
    every = Deals.joined(positions)
    by_seat = every.to_move().argsort(kind="stable")
    every, owner = every.take(by_seat), np.concatenate(owners)[by_seat]
    made, movers = moves[owner, every.column("move_count")], every.to_move()
    since = every.by_seat("hand")[every.all_rows, movers] & ~world.by_seat("hand")[owner, movers]
    return [Past(every.take(own), made[own], since[own]) for own in (np.flatnonzero(owner == r) for r in seen.all_rows)]


def _chances(past: Past, kind: Kind, hands: Ints) -> Floats:
    """float[manner, move, world]: of each past move, had its mover been left with that world's hand."""
    movers = past.positions.to_move()
    held = hands.T[movers] | past.since[:, None]
    twins = (hands.T[:, :, None] == hands.T[:, None]).argmax(axis=2)[movers]  # the first world with the same hand
    turns, worlds = np.nonzero(twins == np.arange(len(hands)))
    positions = past.positions.take(turns)
    piles = positions.by_seat("hand")
    piles[positions.all_rows, movers[turns]] = held[turns, worlds]
    positions.set_hands(piles)
    chances = np.ones((MANNERS, *held.shape))
    if len(choices := np.flatnonzero(positions.forced_moves(positions.all_rows)[1])):
        chances[:, turns[choices], worlds[choices]] = kind.chances(positions.take(choices), past.made[turns[choices]])
    return np.take_along_axis(chances, twins[None], axis=2)


class Beliefs:
    """A model of a seat is a kind and a manner, numbered kind by kind. `prior` is float[seat, model].

    If no kind is ruled out, a loose seat is a stranger: each of its moves may be that of any kind. So its moves never
    say which kind should play it on, and the worlds hedge between them as the prior does.
    """

    def __init__(
        self, seen: Deals, past: Past, facts: Facts | None, kinds: Sequence[Kind], prior: Floats, probes: int, key: int
    ) -> None:
        self._seen, self._past, self._facts, self._kinds, self._key = seen, past, facts, kinds, key
        self._movers = past.positions.to_move()
        self._effects: dict[int, Floats] = {}  # by kind
        self._probed: dict[int, tuple[Ints, Floats]] = {}  # by kind: hands, and the chances of the moves with each
        evidence, has_strangers = np.zeros_like(prior), len(kinds) > 1 and prior.all()
        if len(past.made):
            hands = seen.worlds(-(-min(probes, _MOST_PROBES) // _ROUNDS), np.array([key]), facts).by_seat("hand")
            by_move = np.empty((prior.shape[1], len(past.made)))  # all the moves together would hang on lucky hands
            for index, kind in enumerate(kinds):
                chances = _chances(past, kind, hands)
                self._probed[index] = hands, chances
                by_move[index * MANNERS :][:MANNERS] = chances.mean(axis=2)
            if has_strangers:
                by_move[1::MANNERS] = by_move.mean(axis=0)
            evidence = np.equal.outer(np.arange(len(prior)), self._movers) @ np.log(by_move).T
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
        rng = np.random.default_rng(key)
        draws = (rng.permutation(count) + rng.random()) / count
        kinds, manners = np.divmod((self.chances.cumsum(axis=1)[:, :-1] <= draws[:, None, None]).sum(axis=2), MANNERS)
        if not len(self._movers):
            return self._seen.worlds(count, np.array([key]), self._facts), kinds
        drawn = np.unique(kinds[:, self._movers])
        effects = np.concatenate([*map(self._effects_of, drawn.tolist())])
        return self._likely(key, effects, np.searchsorted(drawn[:-1], kinds) * MANNERS + manners), kinds

    def _likely(self, key: int, effects: Floats, models: Ints) -> Deals:
        return likely_worlds(self._seen, key, self._facts, self._movers, effects, models)

    def _effects_of(self, kind: int) -> Floats:
        """Each round replays hands that the fit so far finds likely, which makes it closest where it matters."""
        if kind not in self._effects:
            hands, chances = self._probed.pop(kind)
            manners = np.tile(self.chances[:, kind * MANNERS :][:, :MANNERS].argmax(axis=1), (len(hands), 1))
            for number in range(1, _ROUNDS):
                key, effects = stream(self._key, f"kind {kind} {number}"), fitted(hands, self._movers, chances)
                more = self._likely(key, effects, manners).by_seat("hand")
                chances = np.concatenate([chances, _chances(self._past, self._kinds[kind], more)], axis=2)
                hands = np.concatenate([hands, more])
            self._effects[kind] = fitted(hands, self._movers, chances)
        return self._effects[kind]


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
