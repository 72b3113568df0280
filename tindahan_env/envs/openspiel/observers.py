"""What a player sees of an OpenSpiel state: the observation, or an information state that forgets nothing."""

from typing import Any

import numpy as np
import pyspiel

from tindahan_env.core.cardplay.cards import HIDDEN, members
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.setup import Setup
from tindahan_env.support.validation import whole_number


def information_string(seen: Deals | None, player: int) -> str:
    if seen is None:
        return f"player_{player}\ndealing"
    deal, names = seen.state, seen.setup.game.move_names
    hand = [names[card] for card in members(deal["hand"].item(player))]
    moves = ["?" if move == HIDDEN else names[move] for move in deal["moves"][0, : deal["move_count"].item()].tolist()]
    return "\n".join([f"player_{player}", " ".join(["hand:", *hand]), " ".join(["moves:", *moves])])


class _Observation:
    """All zeros while the cards are being dealt."""

    def __init__(self, setup: Setup) -> None:
        self._parts = setup.game.layout.slices()
        self.tensor = np.zeros(setup.game.layout.size, np.float32)
        self.dict = {"observation": self.tensor}

    def numbers(self, state: Any, player: int) -> Any:
        playing = state.in_play()
        return (
            np.zeros(len(self.tensor), np.int8)
            if playing is None
            else playing.deals.observe(seats=np.array([whole_number("player", player, 0, state.num_players() - 1)]))[0]
        )

    def set_from(self, state: Any, player: int) -> None:
        self.tensor[:] = self.numbers(state, player)

    def string_from(self, state: Any, player: int) -> str:
        numbers = self.numbers(state, player).tolist()
        return "\n".join(f"{name}: {numbers[part]}" for name, part in self._parts.items() if any(numbers[part]))


class _InformationState:
    """The player, their hand and every move. Their earlier hands follow from those."""

    def __init__(self, setup: Setup) -> None:
        self._observation = _Observation(setup)
        features, moves = (
            setup.game.layout.size,
            (setup.game.state_type["moves"].shape[0], len(setup.game.move_names) + 1),
        )
        self.tensor = np.zeros(setup.players + features + moves[0] * moves[1], np.float32)
        player, observation, log = np.split(self.tensor, [setup.players, setup.players + features])
        self.dict = {"player": player, "observation": observation, "moves": log.reshape(moves)}

    def set_from(self, state: Any, player: int) -> None:
        seen = state.seen_by(player)
        self.tensor[:] = 0
        self.dict["player"][player] = 1
        self.dict["observation"][:] = self._observation.numbers(state, player)
        if seen is not None:
            moves = seen.state["moves"][0, : seen.state["move_count"].item()]
            self.dict["moves"][np.arange(len(moves)), np.where(moves == HIDDEN, -1, moves)] = 1

    def string_from(self, state: Any, player: int) -> str:
        return information_string(state.seen_by(player), player)


def observer_for(setup: Setup, kind: Any) -> _Observation | _InformationState | None:
    """`None`, as OpenSpiel asks, for a kind of observation that the game lacks."""
    if kind is None:
        return _Observation(setup)
    if not kind.public_info or kind.private_info != pyspiel.PrivateInfoType.SINGLE_PLAYER:
        return None
    return _InformationState(setup) if kind.perfect_recall else _Observation(setup)
