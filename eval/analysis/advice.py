"""Rank the legal moves of one position, and say where the unseen cards probably are."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, cast, overload

import numpy as np

from tindahan_env.agents.loading import load
from tindahan_env.agents.protocols import check_fit, name_of
from tindahan_env.core.cardplay.cards import CARD_NAMES, FRUIT_NAMES, NONE
from tindahan_env.core.rows import deals_of
from tindahan_env.core.view import View
from tindahan_env.eval.reports.advice_text import advice_text
from tindahan_env.eval.results import AdviceResult, AdvisedMove, Reported, header_of
from tindahan_env.formats.positions import read_position, view_of_position
from tindahan_env.support import limits
from tindahan_env.support.errors import InputError
from tindahan_env.support.reading import read_path
from tindahan_env.support.types import PathLike
from tindahan_env.support.validation import whole_number

if TYPE_CHECKING:
    from tindahan_env.agents.search.agent import Search

_WORK = 9_000  # for a hint: about how many positions the network may look at
_FEWEST_WORLDS, _MOST_WORLDS = 16, 256


@dataclass(frozen=True)
class Choice:
    """A legal move, its expected margin, and how far that is behind the best move's, each with its standard error."""

    move: str
    value: float  # the expected margin in this deal
    error: float  # its standard error
    cost: float  # how far it is behind the first move
    cost_error: float  # smaller than the errors suggest, since all moves are tried in the same worlds


@dataclass(frozen=True, eq=False)
class Advice(Reported[AdviceResult], Sequence[Choice]):
    """The legal moves, best first. Printed, it is what `tindahan advise` shows."""

    _choices: tuple[Choice, ...]
    unseen: dict[str, list[float]]  # by card, then seat; a card that may be set aside or face down sums to less than 1

    def __len__(self) -> int:
        return len(self._choices)

    @overload
    def __getitem__(self, index: int) -> Choice: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Choice]: ...
    def __getitem__(self, index: int | slice) -> Choice | Sequence[Choice]:
        return self._choices[index]

    def __str__(self) -> str:
        return advice_text(self._document)


def _view(position: object) -> View:
    if isinstance(position, str | os.PathLike):
        position = read_position(read_path("position", position))
    if not isinstance(position, View):
        return view_of_position(position)
    if len(position) != 1:
        raise InputError(f"advise takes one position, and this view has {len(position)} rows. Pass view[row].")
    if not position.action_mask().any():
        raise InputError("The deal is over, so there is no move to advise on.")
    return position


def _worlds_for_a_hint(judge: "Search", view: View) -> int:
    """As many as fit a fixed amount of work. A time limit would not give the same hint twice."""
    from tindahan_env.agents.search.agent import FORESIGHT

    to_the_end = 1.3 * view.hand_sizes.sum()  # some moves play no card
    looks_ahead = judge.trusts_critic(deals_of(view).setup)
    ahead = min(to_the_end, (FORESIGHT + 0.5) * view.num_players) if looks_ahead else to_the_end
    weighing = 0.5 * (view.movers != NONE).sum()  # the others' choices so far, replayed in three worlds of four
    return int(np.clip(_WORK / (view.action_mask().sum() * ahead + weighing), _FEWEST_WORLDS, _MOST_WORLDS))


def advise(position: Mapping[str, Any] | View | PathLike, *, worlds: int | None = None, seed: int = 0) -> Advice:
    """Try each legal move in likely deals of the unseen cards, with the shipped network in every seat.

    `position` is a position as a dict or in a JSON file, or a view of one row. Without `worlds` this is a quick look
    a few tricks ahead. With it, so many worlds are played to the end.
    """
    from tindahan_env.agents.neural.compute import using_threads  # these load torch
    from tindahan_env.agents.search.agent import mean_and_error

    view, seed = _view(position), whole_number("seed", seed, 0)
    judge = cast("Search", load("search", seed))
    check_fit(judge, deals_of(view).setup)
    count = _worlds_for_a_hint(judge, view) if worlds is None else whole_number("worlds", worlds, 2, limits.WORLDS)
    legal = view.action_mask()
    with using_threads(1):
        ((_, margins, weights, likely, _),) = judge.trials(view, legal, worlds is None, count)

    values, errors = mean_and_error(margins, weights)
    order = np.argsort(-values, kind="stable")
    figures = np.column_stack([values, errors, *mean_and_error(margins[order[0]] - margins, weights)])
    names = np.array(deals_of(view).setup.game.move_names)[legal[0]]
    choices = tuple(Choice(str(names[place]), *figures[place].tolist()) for place in order)
    held = np.tensordot(weights, likely.hands(), axes=1).round(9)
    unseen = {CARD_NAMES[card]: held[:, card].tolist() for card in np.flatnonzero(view.unseen[0])}
    document: AdviceResult = {
        **header_of("advice", deals_of(view).setup, seed),
        "seat": int(view.seat[0]),
        "trump": None if view.trump[0] == NONE else FRUIT_NAMES[view.trump[0]],
        "judge": f"{name_of(judge).partition(':')[0]}:worlds={count}",
        "worlds": count,
        "quick": worlds is None,
        "moves": [cast(AdvisedMove, asdict(choice)) for choice in choices],
        "unseen": {card: list(row) for card, row in unseen.items()},
    }
    return Advice(document, choices, unseen)
