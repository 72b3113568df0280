"""The inputs of the `relative` network, worked out from the observation. Its models depend on every detail here.

A card is known by its place: how many higher cards of its fruit are still in a hand or in the trick. So once the 8, 9
and 10 have gone, the 7 is to the network what the 10 was. The divisors only bring each feature
near the range of 0 to 1.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from tindahan_env.agents.neural.features import bastos, tindahan
from tindahan_env.agents.neural.features.parts import Parts, one_hot
from tindahan_env.core.cardplay.cards import RANKS, SEATS
from tindahan_env.core.setup import Setup

_OF_GAME = {"tindahan": tindahan.features, "bastos": bastos.features}
MATCH_FEATURES = SEATS + 1  # the last of `overall`; they are 0 in a single deal


class Features(NamedTuple):
    fruit: Tensor  # [feature, fruit, row]
    overall: Tensor  # [feature, row]
    places: Tensor  # int64[rank, fruit, row]; `RANKS` for a card that has gone
    led: Tensor  # [fruit, row]
    trump: Tensor  # [fruit, row]


def by_place(cards: Tensor, places: Tensor) -> Tensor:
    """[..., rank, fruit, row] with the ranks turned into places. It must be 0 for the cards that have gone."""
    room = torch.nn.functional.pad(torch.zeros_like(cards), (0, 0, 0, 0, 0, 1))
    return room.scatter(-3, places.expand_as(cards), cards)[..., :RANKS, :, :]


def features_of(observation: Tensor, setup: Setup) -> Features:
    fruit, overall = parts = Parts.of(observation, setup)
    own = _OF_GAME[setup.name](parts, setup)
    hand, trick, played = fruit["hand"], fruit["trick"], torch.unflatten(fruit["played"], 0, (SEATS, RANKS))
    ranks_used = (torch.arange(RANKS, device=hand.device) < setup.deck_spec.ranks)[:, None, None]
    unseen = fruit["in_play"] * ranks_used - hand - played.sum(0) - own.set_aside
    live = hand + unseen + trick
    places = (RANKS + live * (live.sum(0) - live.cumsum(0) - RANKS)).long()
    # One scatter is quicker than four: 1 is unseen, 2 in the trick, 3 in the hand, and 4 would also head the trick.
    kinds = by_place(unseen + 2 * trick + hand * (3 + fruit["winning"]), places)
    for_each_fruit = [
        (1 - (kinds - 1).abs()).relu(),
        (1 - (kinds - 2).abs()).relu(),
        (kinds - 2).clamp(0, 1),
        (kinds - 3).relu(),
        one_hot(hand.sum(0), 0, 5),
        one_hot(unseen.sum(0), 0, 7),
        played.sum(1) / 2,
        (played * trick).sum(1),
        *(fruit[name] for name in ("void", "in_play", "trump", "led")),
        *own.fruit,
    ]

    seated, sizes = overall["seated"], overall["hand_sizes"]
    shortest = (sizes + 99 * (1 - seated)).amin(0)  # the deal ends when this hand does
    longer_by = (sizes - shortest) * seated
    for_the_table = [
        *(overall[name] for name in ("seated", "leader", "heading")),
        one_hot(shortest, 0, 11),
        longer_by / 2,
        (one_hot(longer_by, 0, 3) * seated).flatten(0, 1),
        overall["tricks"] / 3,
        ((own.scores - own.scores[0]) * seated)[1:] / 6,
        *own.overall,
        overall["match_lead"] / 16,
        overall["deals_left"] / 2,
    ]
    return Features(torch.cat(for_each_fruit), torch.cat(for_the_table), places, fruit["led"][0], fruit["trump"][0])
