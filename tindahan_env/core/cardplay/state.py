"""The fields that every game's deals have. A batch is one structured array, with a row for each deal."""

from typing import Any

import numpy as np

from tindahan_env.core.cardplay.cards import SEATS
from tindahan_env.core.engine.primitives import State
from tindahan_env.support.types import Ints

CACHE_LINE = 64  # bytes
BUSY_LINES = 4  # at the start of a row; the log of moves comes after

FieldSpec = tuple[str, str] | tuple[str, str, int]


def state_type(own: list[FieldSpec], piles: int, max_moves: int) -> np.dtype[Any]:
    """The fields of a game with `piles` hidden piles a seat, the first being its hand.

    All but `hand`, `legal` and `shuffle` is public, and a game's `own` fields must be too. What most operations
    read comes first, where it shares a line of the processor's cache.
    """
    fields: list[FieldSpec] = [
        ("legal", "i8"),  # the moves open to the seat to move
        ("shuffle", "i8"),  # the key that deals this episode's cards
        ("chance", "i8"),  # the key behind `View.keys`
        ("move_count", "i2"),
        ("done", "i1"),  # the episode has ended
        ("over", "i1"),  # the deal has ended
        ("just_done", "i1"),  # the last step ended it
        ("deal", "i1"),  # which deal of the episode this is, from 0
        ("seat", "i1"),  # to move
        ("players", "i1"),
        ("dense", "i1"),  # whether to keep `standing`
        ("leader", "i1"),
        ("trump", "i1"),
        ("led", "i1"),
        ("acted", "i1"),  # how many seats have had their turn in this trick
        ("trick_count", "i1"),
        ("last_leader", "i1"),
        ("last_winner", "i1"),
        ("cards_each", "i1"),
        ("deals", "i1"),  # in the episode
        ("first_leader", "i1"),
        ("first_trump", "i1"),
        ("trick", "i1", SEATS),  # each seat's move in the current trick
        ("voids", "i1", SEATS),  # the set of fruits that each seat has failed to follow
        ("gain", "i2", SEATS),  # the dense reward that the last step paid
        ("hand", "i8", SEATS * piles),  # slot s is a pile of seat s % SEATS
        ("shown", "i8"),  # the cards that everyone has seen
        ("on_table", "i8"),  # the cards in the current trick
        ("played", "i8", SEATS),  # the cards that each seat has played to tricks
        ("deck", "i8"),  # the cards in the game
        ("totals", "i2", SEATS),  # points from finished deals
        ("standing", "i2", SEATS),  # points paid so far as dense rewards
        ("hand_size", "i1", SEATS * piles),
        ("tricks", "i1", SEATS),
        ("last_trick", "i1", SEATS),
        *own,
        ("moves", "i1", max_moves),
        ("movers", "i1", max_moves),
    ]
    spare = -np.dtype(fields).itemsize % CACHE_LINE  # named, since numpy does not copy padding
    return np.dtype([*fields, ("spare", "i1", spare)], align=True)


def unset_state(count: int, fields: np.dtype[Any]) -> State:
    """Like `np.empty`, with each row at the start of a cache line."""
    room = np.empty(count * fields.itemsize + CACHE_LINE, np.int8)
    start = -room.ctypes.data % CACHE_LINE
    return room[start : start + count * fields.itemsize].view(fields)


def by_seat(state: State, field: str, players: int) -> Ints:
    return state[field][:, :players].astype(np.int64)
