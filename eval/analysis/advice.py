"""Rank the legal moves of one position, say why the best is best, and say where the unseen cards probably are."""

import os
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any, overload

from tindahan_env.agents.entrants import AgentLike, Entrant, Lineup
from tindahan_env.core.rows import deals_of
from tindahan_env.core.runtime.worlds import Facts
from tindahan_env.core.view import View
from tindahan_env.eval.analysis.judge import Opponents, checked_judge, seated
from tindahan_env.eval.reports.advice_text import why_not
from tindahan_env.eval.reports.kinds import as_text
from tindahan_env.eval.results import AdviceResult, Reported
from tindahan_env.formats.facts import facts_of
from tindahan_env.formats.notes import with_fruits_swapped
from tindahan_env.formats.positions import amended, in_usual_fruits, parse_position, read_position, view_of_position
from tindahan_env.support import defaults, limits
from tindahan_env.support.errors import InputError
from tindahan_env.support.extras import require_networks
from tindahan_env.support.reading import read_path
from tindahan_env.support.types import PathLike
from tindahan_env.support.validation import whole_number

_NAMING_FRUITS = ("trump", "moves", "why", "why_not", "unseen")


@dataclass(frozen=True)
class Choice:
    """A legal move, its expected margin, and how far that is behind the best move's, each with its standard error."""

    move: str
    value: float  # the expected margin in this deal
    error: float  # its standard error
    cost: float  # how far it is behind the first move; in a match, that one may have the lower margin
    cost_error: float  # smaller than the errors suggest, since all moves are tried in the same worlds
    close: bool  # the search could not tell it from the first move
    parts: dict[str, float] = field(hash=False)  # `value` by its source
    win: float | None = None  # in a match, the chance of winning it
    win_error: float | None = None
    win_cost_error: float | None = None  # of how far `win` is behind the first move's


@dataclass(frozen=True, eq=False)
class Advice(Reported[AdviceResult], Sequence[Choice]):
    """The legal moves, best first. Printed, it is what `tindahan advise` shows."""

    _choices: tuple[Choice, ...]
    unseen: dict[str, list[float]]  # by card, then seat; a card that may be set aside or face down sums to less than 1

    @property
    def why(self) -> str:
        """What the best move has over the next that is clearly worse, in one sentence."""
        return self._document["why"]

    def why_not(self, move: str) -> str:
        """What a legal move loses to the best, and in which parts of the score."""
        return why_not(self._document, move)

    def __len__(self) -> int:
        return len(self._choices)

    @overload
    def __getitem__(self, index: int) -> Choice: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Choice]: ...
    def __getitem__(self, index: int | slice) -> Choice | Sequence[Choice]:
        return self._choices[index]

    def __str__(self) -> str:
        return as_text(self._document)


def _situation(position: object, **changes: Any) -> tuple[View, Facts | None, dict[int, int]]:
    """The view, the facts, and the swap that turned the table's fruits into those of the rules."""
    if isinstance(position, str | os.PathLike):
        position = read_position(read_path("The position", position))
    if isinstance(position, View):
        if len(position) != 1:
            raise InputError(f"advise takes one position, and this view has {len(position)} rows. Pass view[row].")
        if not position.action_mask().any():
            raise InputError("The deal is over, so there is no move to advise on.")
        if all(change is None for change in changes.values()):
            return position, None, {}
        position = position.positions()[0]
    with in_usual_fruits(amended(position, **changes)) as (usual, swap):
        view_of_position(usual, "numpy")  # a slip need not wait for compiling
        view = view_of_position(usual)
        return view, facts_of(parse_position(usual), deals_of(view)), swap


def advise(
    position: Mapping[str, Any] | View | PathLike,
    *,
    worlds: int | None = None,
    seed: int = 0,
    totals: str | Sequence[int] | None = None,
    deal: int | None = None,
    judge: AgentLike | Entrant = defaults.JUDGE,
    opponents: Opponents = None,
    holds: Mapping[int, str] | None = None,
    lacks: Mapping[int, str] | None = None,
) -> Advice:
    """Try each legal move in likely deals of the unseen cards, against the likely opponents.

    `position` is a position as a dict or in a JSON file, or a view of one row. Without `worlds`, about a second goes
    on the moves that are close. With it, every move is played to the end in so many worlds. In a match, which `totals`
    and `deal` may also describe, the moves are ranked by the chance of winning it. `opponents` names the other seats,
    once for all or clockwise, and `holds` and `lacks` give cards by seat.
    """
    view, facts, swap = _situation(position, totals=totals, deal=deal, holds=holds, lacks=lacks)
    seen, seed = deals_of(view), whole_number("seed", seed, 0)
    worlds = None if worlds is None else whole_number("worlds", worlds, 2, limits.WORLDS)

    require_networks()
    from tindahan_env.agents.neural.compute import using_threads  # these load torch
    from tindahan_env.agents.search.table import Table
    from tindahan_env.eval.analysis.move_values import PROBES, ranking

    with closing(Lineup(seated(judge, opponents), seen.setup, seed)) as lineup, using_threads(1):
        network, others = checked_judge(lineup.agents[0]), lineup.agents[1:]
        table = Table(network, seen, seed, max(PROBES, worlds or 0), others, facts)
        document = ranking(table, network.name, view, worlds, seed)
    document |= with_fruits_swapped({key: dict(document)[key] for key in _NAMING_FRUITS}, swap)
    own = Reported(document).to_dict()  # so that no change to the fields reaches the document
    return Advice(document, tuple(Choice(**move) for move in own["moves"]), own["unseen"])
