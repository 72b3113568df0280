"""Tindahan's features: what each stall pays each seat now, and what one more seller would add."""

from functools import cache

import numpy as np
from torch import Tensor

from tindahan_env.agents.neural.features.parts import GameFeatures, Parts, one_hot
from tindahan_env.core.cardplay.cards import SEATS
from tindahan_env.core.games.tindahan.rules import share_of_prizes
from tindahan_env.core.setup import Setup

_COUNTS = SEATS + 1


@cache
def _shares(*prizes: tuple[int, int]) -> list[int]:
    """A flat table of the rule, by pair of prizes, seats ahead and seats level."""
    ahead, level = np.ogrid[:_COUNTS, :_COUNTS]
    shares: list[int] = np.ravel([share_of_prizes(*pair, ahead, np.maximum(level, 1)) for pair in prizes]).tolist()
    return shares


def features(parts: Parts, setup: Setup) -> GameFeatures:
    fruit, overall, rules = parts.fruit, parts.overall, setup.rules
    sellers, left = fruit["sellers"], overall["sellers_left"]
    shares = sellers.new_tensor(_shares(rules["stall_prizes"], rules["marker_prizes"]))

    def share(ahead: Tensor, level: Tensor) -> Tensor:
        return shares[((fruit["trump"] * _COUNTS + ahead) * _COUNTS + level).long()]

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
            overall["abstaining"] * int(rules["abstain_bonus"]),
            overall["marker_moved"],
        ],
        scores=prizes.sum(1)
        + rules["trick_points"] * overall["tricks"]
        - rules["card_penalty"] * overall["hand_sizes"],
    )
