"""How advice and reviews talk about a game. A module named after the game, beside this one, may give its `WORDING`."""

from collections.abc import Collection, Mapping
from functools import cache
from typing import ClassVar

from tindahan_env.core.cardplay.cards import NONE
from tindahan_env.core.engine.primitives import Deal
from tindahan_env.support.games import modules_by_game


class Wording:
    """The plain words, which fit any game of tricks. A `Deal` here is the deal just before the move."""

    kinds: tuple[str, ...] = ("lead", "follow")  # of decision
    # By part of the score: what a move does that gains there, and one that loses, if not "gains in" and "loses in".
    phrases: ClassVar[Mapping[str, tuple[str, str]]] = {}

    def kind(self, deal: Deal, moves: Collection[int]) -> str:
        """Of a choice between these moves."""
        return "lead" if deal.led == NONE else "follow"

    def stage(self, deal: Deal) -> str:
        """The trick, or the part of the deal that is in none."""
        return f"trick {deal.trick_count + 1}"

    def subject(self, deal: Deal, move: int) -> str | None:
        """A move as it would stand in the middle of a sentence, where its name will not do."""
        return None


@cache
def wording_of(game: str) -> Wording:
    module = modules_by_game(__package__).get(game)
    return module.WORDING if module else Wording()
