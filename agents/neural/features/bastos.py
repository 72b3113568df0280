"""Bastos's features: each fruit's value and who has a stake in it, and what the trick is worth."""

from tindahan_env.agents.neural.features.parts import GameFeatures, Parts, one_hot, put_copies, put_one_hot
from tindahan_env.core.cardplay.cards import FRUITS, RANKS, SEATS
from tindahan_env.core.engine.primitives import Slots, at, put, rule
from tindahan_env.core.games.bastos.observation import LAYOUT
from tindahan_env.core.games.bastos.rules import LEAST_VALUE, MOST_VALUE, PHASES
from tindahan_env.core.setup import Setup

RULE_RANGES = {"start_value": (LEAST_VALUE, MOST_VALUE), "trump_cost": (0, 3)}
_FRUIT, _OVERALL, _FRUIT_SIZE, _PHASES = LAYOUT.in_fruit, LAYOUT.in_overall, LAYOUT.fruit_size, len(PHASES)


@rule
def set_aside(seen: Slots) -> int:
    ranks = 0
    for rank in range(RANKS):
        ranks |= at(seen, _FRUIT.laid + rank) << rank
    return ranks


@rule
def put_fruit(out: Slots, slot: int, seen: Slots, table: Slots, rules: Slots, players: int, scores: Slots) -> None:
    value, owners, all_won = at(seen, _FRUIT.value), 0, 0
    for seat in range(SEATS):
        owners, all_won = owners | at(seen, _FRUIT.bastos + seat), all_won + at(seen, _FRUIT.won + seat)
        scores[seat] += at(seen, _FRUIT.won + seat) * value
    slot = put_copies(out, slot, seen, _FRUIT.bastos, SEATS, 1)
    put(out, slot, owners)
    slot = put_copies(out, slot + 1, seen, _FRUIT.won, SEATS, 3)
    put(out, slot, (at(seen, _FRUIT.won) - (all_won - at(seen, _FRUIT.won)) / (players - 1)) / 3)
    put(out, slot + 1, value / 2)
    put_one_hot(out, slot + 2, value, LEAST_VALUE, MOST_VALUE)


@rule
def put_table(out: Slots, slot: int, seen: Slots, table: Slots, rules: Slots, scores: Slots) -> int:
    worth = 0
    for start in range(0, FRUITS * _FRUIT_SIZE, _FRUIT_SIZE):
        for rank in range(RANKS):
            worth += at(seen, start + _FRUIT.trick + rank) * at(seen, start + _FRUIT.value)
    slot = put_copies(out, slot, table, _OVERALL.phase, _PHASES + SEATS, 1)
    put(out, slot, worth / 3)
    return put_one_hot(out, slot + 1, worth, -3, 8)


def traced(parts: Parts, setup: Setup) -> GameFeatures:
    fruit, overall = parts.fruit, parts.overall
    bastos, value, won = fruit["bastos"], fruit["value"], fruit["won"]
    stake = won[:1] - won[1:].sum(0) / (setup.players - 1)  # the margin that a step up in the fruit's value brings
    trick_worth = (fruit["trick"].sum(0) * value[0]).sum(0)
    return GameFeatures(
        fruit=[
            bastos,
            bastos.amax(0, keepdim=True),
            won / 3,
            stake / 3,
            value / 2,
            one_hot(value[0], LEAST_VALUE, MOST_VALUE),
        ],
        overall=[overall["phase"], overall["face_down"], trick_worth[None] / 3, one_hot(trick_worth, -3, 8)],
        scores=(won * value).sum(1),
        set_aside=fruit["laid"],
    )
