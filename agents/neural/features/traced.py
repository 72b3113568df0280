"""The features in torch's own operations, for export and for a GPU. The rows are the last axis until the end."""

from functools import cache

import torch
from torch import Tensor

from tindahan_env.agents.neural.contract import Spec
from tindahan_env.agents.neural.features.parts import Features, Parts, one_hot
from tindahan_env.agents.neural.rule_ranges import rule_row
from tindahan_env.core.cardplay.cards import RANKS, SEATS
from tindahan_env.core.games import GAMES
from tindahan_env.core.setup import Setup
from tindahan_env.support.games import modules_by_game

OF_GAME = modules_by_game(__package__)
MATCH_FEATURES = SEATS + 1  # the last of `overall`; they are 0 in a single deal


def _by_place(cards: Tensor, places: Tensor) -> Tensor:
    """[rank, fruit, row] with the ranks turned into places. It must be 0 for the cards that have gone."""
    room = cards.new_zeros(RANKS + 1, *cards.shape[1:])
    return room.scatter(0, places, cards)[:RANKS]


def traced_features(observation: Tensor, rules: Tensor, setup: Setup) -> Features:
    fruit, overall, _ = parts = Parts.of(observation, rules, setup)
    own = OF_GAME[setup.name].traced(parts, setup)
    hand, trick, played = fruit["hand"], fruit["trick"], torch.unflatten(fruit["played"], 0, (SEATS, RANKS))
    ranks_used = (torch.arange(RANKS, device=hand.device) < setup.deck_spec.ranks)[:, None, None]
    unseen = fruit["in_play"] * ranks_used - hand - played.sum(0) - own.set_aside
    live = hand + unseen + trick
    places = (RANKS + live * (live.sum(0) - live.cumsum(0) - RANKS)).long()
    # One scatter is quicker than four: 1 is unseen, 2 in the trick, 3 in the hand, and 4 would also head the trick.
    kinds = _by_place(unseen + 2 * trick + hand * (3 + fruit["winning"]), places)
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
    each, led = torch.cat(for_each_fruit), fruit["led"]
    whole = torch.cat([(each * led).sum(1), (each * fruit["trump"]).sum(1), *for_the_table])
    return Features(each.permute(1, 2, 0), whole.T, places.permute(1, 2, 0), led.permute(1, 2, 0))


def traced_held_features(hands: Tensor, places: Tensor) -> Tensor:
    cards = torch.unflatten(hands, 2, (-1, RANKS)).permute(3, 2, 0, 1)[:, : len(places)].float()
    by_place, counts = _by_place(cards, places.permute(2, 0, 1)[..., None].expand_as(cards)), cards.sum(0)
    return torch.cat([by_place.permute(1, 2, 3, 0).flatten(2), counts / 2, 1 - counts.sign()], dim=2)


@cache
def feature_counts(game: str) -> tuple[int, int]:
    """For each fruit, and overall."""
    setup = Setup.checked(game, GAMES[game].players[0])
    sample = traced_features(torch.zeros(1, Spec.of(game).features), torch.tensor(rule_row(setup)[None]), setup)
    return sample.fruit.shape[2], sample.overall.shape[1]
