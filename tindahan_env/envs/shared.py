"""What the adapters do alike: reading actions and set deals, forfeits, and rendering."""

import operator
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tindahan_env.core.rewards import forfeit_payoff
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.setup import Setup
from tindahan_env.formats.moves import fruit_number, hand_numbers
from tindahan_env.render.scene import scene_of
from tindahan_env.render.text import as_text
from tindahan_env.support.errors import IllegalMove, InputError, brief
from tindahan_env.support.validation import one_of

RENDER_MODES = ["ansi", "human", "rgb_array"]
Frame = str | NDArray[np.uint8] | None


def checked_render_mode(mode: object) -> str | None:
    return None if mode is None else one_of("render_mode", mode, RENDER_MODES)


def render(deals: Deals, row: int, mode: str | None) -> Frame:
    if mode is None:
        warnings.warn(f"There is nothing to render. Pass render_mode: {', '.join(RENDER_MODES)}.", stacklevel=3)
        return None
    scene = scene_of(deals, row)
    if mode == "rgb_array":
        from tindahan_env.render.picture import as_picture

        return as_picture(scene)
    if mode == "human":
        print(as_text(scene), end="\n\n")
        return None
    return as_text(scene)


def one_action(action: Any, count: int) -> int:
    try:
        number = -1 if isinstance(action, bool | np.bool_) else operator.index(action)
    except TypeError:
        number = -1
    if not 0 <= number < count:
        hint = " move_number turns a move's name into one." if isinstance(action, str) else ""
        raise InputError(f"An action must be a whole number from 0 to {count - 1}, not {brief(action)}.{hint}")
    return number


def set_deal(options: object, setup: Setup, rows: int) -> dict[str, Any]:
    """`reset`'s options as checked arguments for `Dealer.reset`. Other keys are ignored, as Gymnasium requires."""
    if options is None:
        return {}
    if not isinstance(options, Mapping):
        raise InputError(f"options must be a dict with any of hands, leader and trump, not {brief(options)}.")
    deal = {key: options[key] for key in ("hands", "leader", "trump") if options.get(key) is not None}
    if "hands" in deal:
        deal["hands"] = [hand_numbers(deal["hands"], setup)] * rows
    if "trump" in deal:
        deal["trump"] = fruit_number(deal["trump"])
    return deal


class Referee:
    """Deals with a masked action as `on_illegal` says."""

    def __init__(self, deals: Deals, on_illegal: object) -> None:
        self._raises = one_of("on_illegal", on_illegal, ("forfeit", "raise")) == "raise"
        self._has_warned = False
        self.forfeit = forfeit_payoff(deals.setup, deals.reward)

    def object_to(self, reason: str) -> None:
        if self._raises:
            raise IllegalMove(reason)
        if not self._has_warned:
            self._has_warned = True
            warnings.warn(f"{reason} That forfeits the episode: use the action mask.", stacklevel=3)
