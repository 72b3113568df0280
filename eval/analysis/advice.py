"""Rank the legal moves of one position, and say where the unseen cards probably are."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, overload

import numpy as np

from tindahan_env.agents.loading import load
from tindahan_env.agents.protocols import check_fit, name_of
from tindahan_env.core.cardplay.cards import CARD_NAMES, FRUIT_NAMES, NONE
from tindahan_env.core.rows import deals_of
from tindahan_env.core.view import View
from tindahan_env.eval.reports.advice_text import QUICK_NOTE, Choice, move_rows, unseen_rows
from tindahan_env.eval.reports.text import aligned, table_of
from tindahan_env.eval.results import Reported
from tindahan_env.formats.documents import write_setup
from tindahan_env.formats.positions import read_position, view_of_position
from tindahan_env.support.errors import InputError
from tindahan_env.support.types import Document, PathLike
from tindahan_env.support.validation import whole_number
from tindahan_env.version import __version__

VERSION = 1
_WORK = 9_000  # for a hint: about how many positions the network may look at
_FEWEST_WORLDS, _MOST_WORLDS = 16, 256


@dataclass(frozen=True, eq=False)
class Advice(Reported, Sequence[Choice]):
    """The legal moves, best first. Printed, it is what `tindahan advise` shows."""

    _choices: tuple[Choice, ...]
    unseen: dict[str, list[float]]  # by card, then seat; what is short of 1 is set aside or face down

    def __len__(self) -> int:
        return len(self._choices)

    @overload
    def __getitem__(self, index: int) -> Choice: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Choice]: ...
    def __getitem__(self, index: int | slice) -> Choice | Sequence[Choice]:
        return self._choices[index]

    def __str__(self) -> str:
        about = self._document
        trump = f"{about['trump']} is trump" if about["trump"] else "there is no trump"
        blocks = [
            [f"{table_of(about)}. You are player_{about['seat']}, and {trump}."],
            ["Expected margin, +/- one standard error", *aligned(move_rows(self._choices))],
            [
                f"Where the unseen cards probably are, to about {about['worlds'] ** -0.5:.0%}",
                *aligned(unseen_rows(self.unseen, about["seat"])),
            ],
            [f"By {about['judge']}, seed {about['seed']}.{QUICK_NOTE if about['quick'] else ''}"],
        ]
        return "\n\n".join("\n".join(line.rstrip() for line in block) for block in blocks)


def _view(position: object) -> View:
    if not isinstance(position, View):
        return view_of_position(read_position(Path(position)) if isinstance(position, str | os.PathLike) else position)
    if len(position) != 1:
        raise InputError(f"advise takes one position, and this view has {len(position)} rows. Pass view[row].")
    if not position.action_mask().any():
        raise InputError("The deal is over, so there is no move to advise on.")
    return position


def _worlds_for_a_hint(judge: Any, view: View) -> int:
    """It counts work, not time, so that a hint repeats."""
    from tindahan_env.agents.search.agent import FORESIGHT

    to_the_end = 1.3 * view.hand_sizes.sum()  # some moves play no card
    ahead = (
        min(to_the_end, (FORESIGHT + 0.5) * view.num_players)
        if judge._trusts_critic(deals_of(view).setup)
        else to_the_end
    )
    weighing = 2.5 * int(
        deals_of(view).records["move_count"][0]
    )  # the others' choices so far, in four worlds for each kept
    return int(np.clip(_WORK / (view.action_mask().sum() * ahead + weighing), _FEWEST_WORLDS, _MOST_WORLDS))


def advise(position: Mapping[str, Any] | View | PathLike, *, worlds: int | None = None, seed: int = 0) -> Advice:
    """Try each legal move in likely deals of the unseen cards, with the shipped network in every seat.

    `position` is a position as a dict or in a JSON file, or a view of one row. Without `worlds` this is a quick look
    a few tricks ahead. With it, so many worlds are played to the end.
    """
    from tindahan_env.agents.neural.compute import using_threads  # these load torch
    from tindahan_env.agents.search.agent import mean_and_error

    view, seed = _view(position), whole_number("seed", seed, 0)
    judge: Any = load("search", seed)
    check_fit(judge, deals_of(view).setup)
    count = _worlds_for_a_hint(judge, view) if worlds is None else whole_number("worlds", worlds, 2, 10_000)
    legal = view.action_mask()
    with using_threads(1):
        ((_, margins, weights, likely),) = judge._trials(view, legal, worlds is None, count)

    values, errors = mean_and_error(margins, weights)
    order = np.argsort(-values, kind="stable")
    figures = np.column_stack([values, errors, *mean_and_error(margins[order[0]] - margins, weights)])
    names = np.array(deals_of(view).setup.game.move_names)[legal[0]]
    choices = tuple(Choice(str(names[place]), *figures[place].tolist()) for place in order)
    held = np.tensordot(weights, likely.hands(), axes=1).round(9)
    unseen = {CARD_NAMES[card]: held[:, card].tolist() for card in np.flatnonzero(view.unseen[0])}
    document: Document = {
        "version": VERSION,
        "kind": "advice",
        "package": __version__,
        **write_setup(deals_of(view).setup),
        "seat": int(view.seat[0]),
        "trump": None if view.trump[0] == NONE else FRUIT_NAMES[view.trump[0]],
        "judge": f"{name_of(judge).partition(':')[0]}:worlds={count}",
        "worlds": count,
        "quick": worlds is None,
        "seed": seed,
        "moves": [asdict(choice) for choice in choices],
        "unseen": {card: list(row) for card, row in unseen.items()},
    }
    return Advice(document, choices, unseen)
