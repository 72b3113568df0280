"""The features in one compiled pass over the observations. `seen` is always an observation, or a block of one."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor

from tindahan_env.agents.neural.features.parts import Features, put_copies, put_one_hot
from tindahan_env.agents.neural.features.traced import OF_GAME, feature_counts
from tindahan_env.agents.neural.layers import fruits_used
from tindahan_env.core.cardplay.cards import FRUITS, RANKS, SEATS
from tindahan_env.core.engine.jit import compile_loop
from tindahan_env.core.engine.primitives import Slots, at, put, rule
from tindahan_env.core.games import GAMES
from tindahan_env.core.setup import Setup

HELD_FEATURES = (SEATS - 1) * (RANKS + 2)


@rule
def _put_cards(out: Slots, places: Slots, seen: Slots, starts: Any, ranks: int, set_aside: int) -> int:
    higher = held = hidden = 0
    for rank in range(RANKS - 1, -1, -1):
        played = 0
        for seat in range(SEATS):
            played += at(seen, starts.played + seat * RANKS + rank)
        hand, trick = at(seen, starts.hand + rank), at(seen, starts.trick + rank)
        unseen = at(seen, starts.in_play) * (rank < ranks) - hand - played - ((set_aside >> rank) & 1)
        put(out, higher, unseen)
        put(out, RANKS + higher, trick)
        put(out, 2 * RANKS + higher, hand)
        put(out, 3 * RANKS + higher, hand * at(seen, starts.winning + rank))
        live = hand + unseen + trick
        put(places, rank, higher if live else RANKS)
        higher, held, hidden = higher + live, held + hand, hidden + unseen
    slot = put_one_hot(out, put_one_hot(out, 4 * RANKS, held, 0, 5), hidden, 0, 7)
    for seat in range(SEATS):
        played = in_trick = 0
        for rank in range(RANKS):
            played += at(seen, starts.played + seat * RANKS + rank)
            in_trick |= at(seen, starts.played + seat * RANKS + rank) & at(seen, starts.trick + rank)
        put(out, slot + seat, played / 2)
        put(out, slot + SEATS + seat, in_trick)
    return put_copies(out, slot + 2 * SEATS, seen, starts.void, SEATS + 3, 1)


@rule
def _put_hands(out: Slots, slot: int, seen: Slots, starts: Any, players: int) -> int:
    slot = put_copies(out, slot, seen, starts.seated, SEATS, 1)
    slot = put_copies(out, slot, seen, starts.leader, 2 * SEATS, 1)
    shortest = at(seen, starts.hand_sizes)
    for seat in range(players):
        shortest = min(shortest, at(seen, starts.hand_sizes + seat))
    slot = put_one_hot(out, slot, shortest, 0, 11)
    for seat in range(players):
        longer_by = at(seen, starts.hand_sizes + seat) - shortest
        put(out, slot + seat, longer_by / 2)
        put(out, slot + SEATS * (1 + min(longer_by, 3)) + seat, 1)
    return put_copies(out, slot + 5 * SEATS, seen, starts.tricks, SEATS, 3)


@cache
def _writer(game: str) -> Callable[..., None]:
    layout, own = GAMES[game].layout, OF_GAME[game]
    size, in_fruit, in_overall = layout.fruit_size, layout.in_fruit, layout.in_overall
    set_aside, put_fruit, put_table = own.set_aside, own.put_fruit, own.put_table

    def write(observations: Any, rules: Any, players: int, ranks: int, fruit: Any, overall: Any, places: Any) -> None:
        scores, width = np.empty(SEATS, np.int64), fruit.shape[2]
        for row in range(len(observations)):
            seen, table, whole = observations[row], observations[row, FRUITS * size :], overall[row]
            scores[:] = 0
            whole[:] = 0
            for number in range(len(fruit)):
                block, out = seen[number * size :], fruit[number, row]
                out[:] = 0
                slot = _put_cards(out, places[number, row], block, in_fruit, ranks, set_aside(block))
                put_fruit(out, slot, block, table, rules[row], players, scores)
                for copy in range(2):
                    if at(block, in_fruit.trump if copy else in_fruit.led):
                        for feature in range(np.uint64(width)):
                            whole[np.uint64(copy * width) + feature] = out[feature]
            slot = _put_hands(whole, 2 * width, table, in_overall, players)
            end = put_table(whole, slot + SEATS - 1, seen, table, rules[row], scores)
            for seat in range(1, players):
                put(whole, slot + seat - 1, (scores[seat] - scores[0]) / 6)
            end = put_copies(whole, end, table, in_overall.match_lead, SEATS, 16)
            put_copies(whole, end, table, in_overall.deals_left, 1, 2)

    return compile_loop(write, f"{game}_features")


def features_of(observations: Tensor, rules: Tensor, setup: Setup) -> Features:
    """`rules` has each row's own options, as `rule_rows` gives them."""
    seen, layout = observations.to(torch.int8).contiguous(), setup.game.layout
    fruits, rows, (in_fruit, in_overall) = fruits_used(setup), len(seen), feature_counts(setup.name)
    outs = [np.empty(shape, np.float32) for shape in ((fruits, rows, in_fruit), (rows, in_overall))]
    places = np.empty((fruits, rows, RANKS), np.int64)
    _writer(setup.name)(seen.numpy(), rules.numpy(), setup.players, setup.deck_spec.ranks, *outs, places)
    led = seen.numpy()[:, layout.in_fruit.led :: layout.fruit_size].T[:fruits, :, None].astype(np.float32, order="C")
    return Features(*map(torch.from_numpy, (*outs, places, led)))


@cache
def _held_writer() -> Callable[..., None]:
    def write(hands: Any, places: Any, held: Any) -> None:
        for fruit in range(len(held)):
            for row in range(len(hands)):
                out, place = held[fruit, row], places[fruit, row]
                out[:] = 0
                for seat in range(SEATS - 1):
                    cards, count = hands[row, seat], 0
                    for rank in range(RANKS):
                        holds = at(cards, fruit * RANKS + rank)
                        put(out, seat * RANKS + at(place, rank) if holds else HELD_FEATURES - 1, 1)  # with no branch
                        count += holds
                    put(out, (SEATS - 1) * RANKS + seat, count / 2)
                    put(out, (SEATS - 1) * (RANKS + 1) + seat, count == 0)

    return compile_loop(write, "held_features")


def held_features(hands: Tensor, places: Tensor) -> Tensor:
    """[fruit, row, feature], for the critic: each other seat's cards by place, how many it has, and whether none."""
    held = np.empty((*places.shape[:2], HELD_FEATURES), np.float32)
    _held_writer()(hands.contiguous().numpy(), places.numpy(), held)
    return torch.from_numpy(held)
