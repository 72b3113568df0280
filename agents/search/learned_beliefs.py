"""Likely worlds by a belief network, whose effects guide a Markov chain that swaps unseen cards."""

from collections.abc import Callable
from functools import cache

import numpy as np
import torch

from tindahan_env.agents.neural.belief_network import LENGTHS, BeliefNetwork, PastMoves
from tindahan_env.agents.neural.pretrained import WEIGHTS
from tindahan_env.agents.protocols import NeuralAgent
from tindahan_env.agents.search.beliefs import (
    Logits,
    Worlds,
    drawn,
    log_likelihoods,
    rows_with_hidden_moves,
    with_hidden_moves_chosen,
)
from tindahan_env.core.cardplay.cards import CARDS, FRUITS, RANKS, Card, Cards, cards_of, fruit_of, just, unpack
from tindahan_env.core.engine.jit import compile_loop
from tindahan_env.core.engine.primitives import count_bits, has_bit, nth_lowest, rule
from tindahan_env.core.engine.rng import below, derive, uniform
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.setup import Setup
from tindahan_env.support.types import Floats, Ints

MODEL = "pretrained-v4"  # the network whose play the belief networks learnt from
_SWAPS = 300  # tried in each world
_REPLAYED_GAMES = ("bastos",)  # whose worlds a replay weighs too. Tindahan's longer deals would take too long
_POOL = 1.5  # worlds replayed for each that is kept
# The shares of the two log-likelihoods in a world's weight. Each errs in its own way, so together they do best.
_OF_REPLAY, _OF_NETWORK = 0.5, 0.65


@rule
def _gain(effects: Floats, hand: Cards, given: Card, received: Card) -> float:
    """What an exchange adds to a hand's log-likelihood."""
    gain, after = 0.0, hand ^ just(given) ^ just(received)
    for card, sign in ((given, -1), (received, 1)):
        fruit = fruit_of(card)
        gain += sign * effects[fruit, card % RANKS]
        gain += effects[fruit, RANKS + count_bits(after & cards_of(fruit))]
        gain -= effects[fruit, RANKS + count_bits(hand & cards_of(fruit))]
    return gain


@rule
def _try_swaps(piles: Ints, unseen: Cards, voids: Ints, effects: Floats, key: int) -> None:
    """Metropolis's rule takes or refuses each."""
    choices, holders = count_bits(unseen), np.empty(CARDS, np.int64)
    for card in range(CARDS):
        holders[card] = ((piles >> card) & 1).argmax()
    for turn in range(_SWAPS if choices else 0):
        first = nth_lowest(unseen, below(derive(key, 3 * turn), choices))
        second = nth_lowest(unseen, below(derive(key, 3 * turn + 1), choices))
        one, other = holders[first], holders[second]
        if one == other or has_bit(voids[one], fruit_of(second)) or has_bit(voids[other], fruit_of(first)):
            continue
        gain = _gain(effects[one], piles[one], first, second) + _gain(effects[other], piles[other], second, first)
        if uniform(derive(key, 3 * turn + 2)) < np.exp(gain):
            piles[one] ^= just(first) | just(second)
            piles[other] ^= just(first) | just(second)
            holders[first], holders[second] = other, one


@cache
def _swapper() -> Callable[[Ints, Ints, Ints, Floats, Ints], None]:
    def swap_cards(piles: Ints, unseen: Ints, voids: Ints, effects: Floats, keys: Ints) -> None:
        for row, world in np.ndindex(unseen.shape):
            _try_swaps(piles[row, world], unseen[row, world], voids[row], effects[row], derive(keys[row], world))

    return compile_loop(swap_cards, "swap_cards")


def worlds_by_swaps(seen: Deals, count: int, keys: Ints, effects: Floats) -> tuple[Deals, Floats]:
    """`count` worlds a row, drawn by how likely `effects` make them, and that log-likelihood as float[rows, world].

    `effects` is [row, pile, fruit, effect]. The piles are the hands as they were dealt, and then the cards set aside.
    """
    worlds, players = seen.worlds(count, derive(keys, 0)), seen.setup.players
    dealt = worlds.rewound().by_seat("hand")
    aside = worlds.column("deck") ^ dealt.sum(axis=1)
    piles = np.column_stack([dealt, aside]).reshape(len(seen), count, -1)
    unplayed = (worlds.by_seat("hand").sum(axis=1) + aside).reshape(len(seen), count)
    unseen, voids = unplayed ^ seen.by_seat("hand").sum(axis=1, keepdims=True), seen.by_seat("voids")
    _swapper()(piles, unseen, np.pad(voids, ((0, 0), (0, 1))), effects, derive(keys, 1))
    worlds.set_hands(worlds.by_seat("hand") ^ dealt ^ piles.reshape(len(worlds), -1)[:, :players])
    cards = unpack(piles, CARDS).reshape(*piles.shape, FRUITS, RANKS)
    features = np.concatenate([cards, cards.sum(axis=4, keepdims=True) == np.arange(LENGTHS)], axis=4)
    return worlds, (features * effects[:, None]).sum(axis=(2, 3, 4))


class LearnedBeliefs:
    def __init__(self, game: str, players: int) -> None:
        self.file = WEIGHTS / f"{game}-{players}-search-v5.safetensors"
        self._network = BeliefNetwork.read(self.file, Setup.checked(game, players))

    @torch.no_grad()
    def _effects(self, seen: Deals, keys: Ints) -> Floats:
        """The network's effects for `worlds_by_swaps`, summed over each seat's moves."""
        effects = np.zeros((len(seen), seen.setup.players + 1, FRUITS, RANKS + LENGTHS))
        past = PastMoves.of(seen.worlds(1, keys))  # it takes hands to replay a deal, but any will do
        np.add.at(effects, (past.rows, past.movers), self._network(past.observations, past.moves).numpy())
        effects[rows_with_hidden_moves(seen)] = 0
        return effects

    def likely_worlds(self, seen: Deals, count: int, keys: Ints, logits_of: Logits) -> Worlds:
        effects = self._effects(seen, keys)
        if seen.setup.name not in _REPLAYED_GAMES:
            worlds, _ = worlds_by_swaps(seen, count, keys, effects)
            return Worlds(worlds, seen.all_rows.repeat(count), np.full(len(worlds), 1 / count))
        pool, estimates = worlds_by_swaps(seen, int(_POOL * count), keys, effects)
        replayed = log_likelihoods(pool, logits_of).sum(axis=1).reshape(len(seen), -1)
        replayed[rows_with_hidden_moves(seen)] = 0
        log_weights = _OF_REPLAY * replayed + (_OF_NETWORK - 1) * estimates  # the swaps have weighed by all of it
        return with_hidden_moves_chosen(drawn(pool, log_weights, count), seen, logits_of)


_loaded = cache(LearnedBeliefs)


def learned_beliefs(network: NeuralAgent, setup: Setup) -> LearnedBeliefs | None:
    """A belief network knows only the play that it learnt from: that of `MODEL`, by the default rules."""
    is_known = (network.name, setup.rules) == (MODEL, Setup.checked(setup.name, setup.players).rules)
    return _loaded(setup.name, setup.players) if is_known else None
