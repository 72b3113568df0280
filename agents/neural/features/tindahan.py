"""Tindahan's features: what each stall pays each seat now, and what one more seller would add."""

from functools import cache

import numpy as np
import torch
from torch import Tensor

from tindahan_env.agents.neural.features.parts import GameFeatures, Parts, one_hot, put_copies, put_one_hot
from tindahan_env.agents.neural.rule_ranges import rule_starts
from tindahan_env.core.cardplay.cards import SEATS
from tindahan_env.core.engine.primitives import Slots, at, put, rule
from tindahan_env.core.games.tindahan.observation import LAYOUT
from tindahan_env.core.games.tindahan.rules import share_of_prizes
from tindahan_env.core.setup import Setup

RULE_RANGES = {
    "abstain_bonus": (False, True),
    "all_stalls": (False, True),
    "sellers": (1, 15),
    "trick_points": (0, 4),
    "card_penalty": (0, 4),
    "stall_prizes": ((0, 0), (10, 4)),
    "marker_prizes": ((0, 0), (12, 6)),
    "ranks": (2, 10),
}
_FRUIT, _OVERALL, _RULE = LAYOUT.in_fruit, LAYOUT.in_overall, rule_starts("tindahan")
_COUNTS = SEATS + 1


@rule
def set_aside(seen: Slots) -> int:
    return 0


@rule
def put_fruit(out: Slots, slot: int, seen: Slots, table: Slots, rules: Slots, players: int, scores: Slots) -> None:
    prizes = _RULE.marker_prizes if at(seen, _FRUIT.trump) else _RULE.stall_prizes
    first, second, rivals_most = at(rules, prizes), at(rules, prizes + 1), 0
    slot = put_copies(out, slot, seen, _FRUIT.stall, 1, 1)
    for seat in range(players):
        own, two_ahead, ahead, not_behind = at(seen, _FRUIT.sellers + seat), 0, 0, 0
        for rival in range(SEATS):
            behind = at(seen, _FRUIT.sellers + rival) - own
            two_ahead, ahead, not_behind = two_ahead + (behind > 1), ahead + (behind > 0), not_behind + (behind >= 0)
        prize = share_of_prizes(first, second, ahead, not_behind - ahead) if own else 0
        put(out, slot + seat, own / 2)
        put(out, slot + SEATS + seat, own > 0)
        put(out, slot + 2 * SEATS + seat, prize / 4)
        if at(table, _OVERALL.sellers_left + seat) and at(seen, _FRUIT.stall):
            gain = share_of_prizes(first, second, two_ahead, 1 + ahead - two_ahead) - prize
            put(out, slot + 3 * SEATS + seat, gain / 4)
        scores[seat] += prize
        rivals_most = max(rivals_most, own if seat else 0)
    put_one_hot(out, slot + 4 * SEATS, at(seen, _FRUIT.sellers) - rivals_most, -3, 3)


@rule
def put_table(out: Slots, slot: int, seen: Slots, table: Slots, rules: Slots, scores: Slots) -> int:
    slot = put_copies(out, slot, table, _OVERALL.sellers_left, SEATS, 6)
    slot = put_one_hot(out, slot, at(table, _OVERALL.sellers_left), 0, 3)
    for seat in range(1, SEATS):
        put(out, slot + seat - 1, at(table, _OVERALL.sellers_left + seat) > 0)
    slot = put_copies(out, slot + SEATS - 1, table, _OVERALL.placed_seller, SEATS, 1)
    for seat in range(SEATS):
        put(out, slot + seat, at(table, _OVERALL.abstaining + seat) * at(rules, _RULE.abstain_bonus))
        scores[seat] += at(rules, _RULE.trick_points) * at(table, _OVERALL.tricks + seat)
        scores[seat] -= at(rules, _RULE.card_penalty) * at(table, _OVERALL.hand_sizes + seat)
    return put_copies(out, slot + SEATS, table, _OVERALL.marker_moved, 1, 1)


@cache
def _parts_of_prizes() -> list[list[int]]:
    """The rule as a flat table, by seats ahead and seats level: whether those level split the first, and the second."""
    ahead, level = np.mgrid[:_COUNTS, :_COUNTS].reshape(2, -1)
    prizes = level * np.eye(2, dtype=np.int64)[..., None]
    parts: list[list[int]] = share_of_prizes(prizes[0], prizes[1], ahead, np.maximum(level, 1)).tolist()
    return parts


def traced(parts: Parts, setup: Setup) -> GameFeatures:
    fruit, overall, rules = parts
    sellers, left = fruit["sellers"], overall["sellers_left"]
    table = torch.tensor(_parts_of_prizes(), dtype=sellers.dtype).to(sellers.device, non_blocking=True)
    at_stake = rules["marker_prizes"][:, None] * fruit["trump"] + rules["stall_prizes"][:, None] * (1 - fruit["trump"])

    def share(ahead: Tensor, level: Tensor) -> Tensor:
        split = table[:, (ahead * _COUNTS + level).long()]
        return ((split[0] * at_stake[0] + split[1] * at_stake[1]) / level.clamp(min=1)).floor()

    behind = sellers - sellers[:, None]  # [seat, rival, fruit, row]: how many more sellers the rival has
    two_ahead, ahead, not_behind = ((behind - gap).clamp(0, 1).sum(1) for gap in (1, 0, -1))
    has_sellers, can_place = sellers.clamp(max=1), left.clamp(max=1)
    prizes = share(ahead, not_behind - ahead) * has_sellers
    gains = (share(two_ahead, 1 + ahead - two_ahead) - prizes) * (can_place[:, None] * fruit["stall"])
    own_lead = -behind[0, 1:].amax(0)
    return GameFeatures(
        fruit=[fruit["stall"], sellers / 2, has_sellers, prizes / 4, gains / 4, one_hot(own_lead, -3, 3)],
        overall=[
            left / 6,
            one_hot(left[0], 0, 3),
            can_place[1:],
            overall["placed_seller"],
            overall["abstaining"] * rules["abstain_bonus"],
            overall["marker_moved"],
        ],
        scores=prizes.sum(1)
        + rules["trick_points"] * overall["tricks"]
        - rules["card_penalty"] * overall["hand_sizes"],
    )
