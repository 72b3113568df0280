"""What advice and reviews need to know of a game in order to talk about it."""

from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from tindahan_env.core.engine.primitives import Deal


class Wording(NamedTuple):
    """A `Deal` here is the deal just before the move."""

    kinds: tuple[str, ...]  # of decision
    kind: Callable[[Deal, Collection[int]], str]  # of a choice between these moves
    stage: Callable[[Deal], str]  # the trick, or the part of the deal that is in none
    subject: Callable[[Deal, int], str]  # a move as it would stand in the middle of a sentence
    phrases: Mapping[str, tuple[str, str]]  # by part of the score: what a move does that gains there, and that loses


def trick_stage(deal: Deal) -> str:
    return f"trick {deal.trick_count + 1}"
