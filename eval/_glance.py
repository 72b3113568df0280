"""Quick values for every legal move: play a few tricks on, and let the network's critic judge the rest.

For the same work this has much less noise than playing to the end, at the price of a little bias.
"""

from typing import Any, NamedTuple

import numpy as np
import torch

from tindahan_env.agents._beliefs import likely_worlds
from tindahan_env.agents._network import POINTS, fruits_used
from tindahan_env.core import flow
from tindahan_env.core.batch import Batch
from tindahan_env.core.cards import FRUITS, RANKS, SEATS, lowest
from tindahan_env.core.chance import derive, stream
from tindahan_env.core.checks import Floats, Ints
from tindahan_env.core.rewards import payoffs
from tindahan_env.core.view import View
from tindahan_env.formats.documents import write_setup

_FORESIGHT = 4  # the critic is asked at the seat's fourth choice after this one
_WORK = 9_000  # about how many positions the network may look at
_FEWEST_WORLDS, _MOST_WORLDS = 16, 256


class Trial(NamedTuple):
    margins: Floats  # by legal move and world
    weights: Floats  # by world
    worlds: Batch


def _trusts_critic(view: View) -> bool:
    """It has learnt what points are worth under the usual rules only."""
    return not write_setup(view._setup)["rules"]


def worlds_for_a_hint(view: View) -> int:
    """It counts work, not time, so that a hint repeats."""
    to_the_end = 1.3 * view.hand_sizes.sum()  # some moves play no card
    ahead = min(to_the_end, (_FORESIGHT + 0.5) * view.num_players) if _trusts_critic(view) else to_the_end
    weighing = 2.5 * int(view._state["move_count"][0])  # the others' choices so far, in four worlds for each kept
    return int(np.clip(_WORK / (view.action_mask().sum() * ahead + weighing), _FEWEST_WORLDS, _MOST_WORLDS))


@torch.no_grad()
def _critic(network: Any, deals: Batch) -> Floats:
    """The margin that the seat to move can expect, given all the hands."""
    others = (deals.to_move[:, None] + np.arange(1, deals.num_players)) % deals.num_players
    hidden = np.zeros((len(deals), SEATS - 1, FRUITS, RANKS), np.bool_)
    hidden[:, : others.shape[1]] = deals.hands()[deals._all[:, None], others].reshape(*others.shape, FRUITS, RANKS)
    features, _ = network.features(torch.from_numpy(deals.observe()), fruits_used(deals._setup))
    values: Floats = POINTS * network.value(features, torch.from_numpy(hidden).transpose(1, 2).flatten(2)).numpy()
    return values


def _looked_ahead(search: Any, tries: Batch, moves: Ints, foresight: float) -> Floats:
    seats, before, live, state = tries.to_move, tries.scores(), tries._all, tries._state
    choices = np.zeros(len(tries), np.int64)
    while len(live):
        tries._run(flow.step, live, moves)
        legal = state["legal"][live]
        has_choice = legal & (legal - 1) != 0
        choices[live] += has_choice & (state["seat"][live] == seats[live])
        goes_on = (legal != 0) & (choices[live] < foresight)
        live, moves, has_choice = live[goes_on], lowest(legal[goes_on]), has_choice[goes_on]
        moves[has_choice] = search._logits(tries, live[has_choice]).argmax(axis=1)
    margins: Floats = payoffs(tries.scores() - before, "margin")[tries._all, seats]
    if (stopped := state["over"] == 0).any():
        margins[stopped] = _critic(search._guide.network_for(tries._setup), tries.take(stopped))
    return margins


def glance(search: Any, view: View, count: int, seed: int) -> Trial:
    """For a view of one row. The worlds are not those that `search` itself would draw."""
    worlds, _, weights = likely_worlds(view, count, derive(view.keys, stream(seed, "glance")), search._logits)
    moves = np.flatnonzero(view.action_mask()[0])
    tries = worlds.take(np.tile(worlds._all, len(moves)))
    margins = _looked_ahead(search, tries, moves.repeat(len(worlds)), _FORESIGHT if _trusts_critic(view) else np.inf)
    return Trial(margins.reshape(len(moves), -1), weights, worlds)
