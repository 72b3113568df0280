"""Play worlds on, with each seat moved by its kind."""

from collections.abc import Sequence

import numpy as np

from tindahan_env.agents.search.kinds import Kind
from tindahan_env.core.cardplay.cards import HIDDEN
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.support.types import Floats, Ints


def moves_by_kind(kinds: Sequence[Kind], seating: Ints, deals: Deals, rows: Ints) -> Ints:
    """`seating[row, seat]` indexes `kinds`."""
    moves, has_choice = deals.forced_moves(rows)
    turns = np.where(has_choice, seating[rows, deals.to_move(rows)], -1)
    for index, kind in enumerate(kinds):
        if (theirs := turns == index).any():
            moves[theirs] = kind.moves(deals, rows[theirs])
    return moves


def play_on(
    kinds: Sequence[Kind], seating: Ints, deals: Deals, seats: Ints, foresight: Floats, to_end: bool
) -> tuple[Ints, Deals]:
    """It gives the rows whose seat came to its `foresight`-th choice, and their deals as they stood then.

    Those rows stop there, unless `to_end`. All rows move together, since a network pays for each call.
    """
    live, choices = deals.live(), np.zeros(len(deals), np.int64)
    rows, positions = [live[:0]], [deals.take([])]
    while len(live):
        has_choice = deals.forced_moves(live)[1] & (deals.to_move(live) == seats[live])
        choices[live] += has_choice
        if (is_due := has_choice & (choices[live] == foresight[live])).any():
            rows.append(live[is_due])
            positions.append(deals.take(rows[-1]))
            live = live[to_end | ~is_due]
        deals.advance_in_deal(live, moves_by_kind(kinds, seating, deals, live))
        live = deals.live(live)
    return np.concatenate(rows), Deals.joined(positions)


def with_hidden_moves_chosen(kinds: Sequence[Kind], seating: Ints, worlds: Deals, seen: Deals) -> Deals:
    """A sampled world has any card face down. This has each seat choose that card from the hand that it was dealt."""
    known = seen.column("moves")[0, : seen.state_of(0).move_count]
    if HIDDEN in known:
        replay = worlds.rewound()
        for move in known:
            chosen = moves_by_kind(kinds, seating, replay, replay.all_rows) if move == HIDDEN else [move] * len(replay)
            replay.advance_in_deal(replay.all_rows, np.array(chosen))
        worlds.set_hands(replay.column("hand"))
    return worlds
