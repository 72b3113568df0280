"""House rules as a network's inputs, and the ranges from which `--vary-rules` draws them."""

from collections import namedtuple
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tindahan_env.core.games import GAMES
from tindahan_env.core.runtime.deals import DealKeys, Deals
from tindahan_env.core.setup import Setup
from tindahan_env.support.types import Ints

Ranges = Mapping[str, Any]  # by option: its least and its greatest value
_TABLE_CHANCE = 0.1  # that an option which shapes the table is drawn anew
_VARIED_SHARE = 0.5  # of the deals. The others keep the run's own rules
_DRAWN_AT_ONCE = 2  # options of a varied deal, on average


@cache
def rule_starts(game: str) -> Any:
    """Where each option starts in a row of `rule_rows`, by name, in a form that numba takes as a constant."""
    make: Any = namedtuple
    sizes = {option.name: np.size(option.default) for option in GAMES[game].options}
    return make("Starts", sizes)(*np.cumsum([0, *sizes.values()])[:-1].tolist())


def rule_row(setup: Setup) -> NDArray[np.int8]:
    return np.hstack([*setup.rules.values()]).astype(np.int8)


def rule_rows(deals: Deals, rows: Ints) -> NDArray[np.int8]:
    """int8[rows, slots]: each deal's own options."""
    setup, state = deals.setup, deals.state
    columns = (
        np.full(len(rows), setup.rules[option.name], np.int8) if option.shapes_deck else state[option.name][rows]
        for option in setup.game.options
    )
    return np.column_stack([*columns])


def is_within(value: Any, low: Any, high: Any) -> bool:
    return bool(np.all(np.less_equal(low, value) & np.less_equal(value, high)))


def _drawn(rng: np.random.Generator, ends: Any, count: int) -> Ints:
    low, high = ends
    return rng.integers(np.int64(low), np.int64(high), (count, *np.shape(low)), endpoint=True)


def _shapes_table(setup: Setup, name: str, ends: Any) -> bool:
    """Whether the option changes the cards or the fruits on show, which all the deals of a batch must share."""
    return len({replace(setup, rules={**setup.rules, name: end}).deck_spec[:4] for end in ends}) > 1


def varied_table(setup: Setup, ranges: Ranges, rng: np.random.Generator) -> Setup:
    shaping = [name for name, ends in ranges.items() if _shapes_table(setup, name, ends)]
    drawn = {name: _drawn(rng, ranges[name], 1)[0].item() for name in shaping if rng.random() < _TABLE_CHANCE}
    return replace(setup, rules={**setup.rules, **drawn})


def varied_deals(
    setup: Setup, seed: int, numbers: Ints, ranges: Ranges, all_alike: bool, rng: np.random.Generator
) -> Deals:
    """As `Deals.dealt`, with other options in some rows. Only what reads the rules from the state may play those.

    Deals that are `all_alike` share one draw, which is in their set-up, so any agent may play them.
    """
    state = setup.blank_state(1 if all_alike else len(numbers))
    names = [name for name, ends in ranges.items() if not _shapes_table(setup, name, ends)]
    is_varied = rng.random(len(state)) < _VARIED_SHARE
    for name in names:
        rows = np.flatnonzero(is_varied & (rng.random(len(state)) * len(names) < _DRAWN_AT_ONCE))
        state[name][rows] = _drawn(rng, ranges[name], len(rows))
    if all_alike:
        rules = {**setup.rules, **{name: state[name][0].tolist() for name in names}}
        return Deals.dealt(Setup.checked(setup.name, setup.players, rules, setup.match), seed, numbers)
    deals = Deals(setup, state)
    deals.restart(deals.all_rows, DealKeys.of(seed), numbers, 0, setup.first_trumps(None, 1))
    return deals
