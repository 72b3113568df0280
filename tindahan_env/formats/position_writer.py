"""Write what a seat knows as a position. `View` calls this, so it works on `Deals`. `positions.py` reads them."""

import numpy as np

from tindahan_env.core.cardplay.cards import CARDS, FRUIT_LETTERS, members, unpack
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.setup import Setup
from tindahan_env.formats import documents
from tindahan_env.support.types import Document

VERSION = 1


def spellings(setup: Setup) -> tuple[list[str | None], list[str | None]]:
    """The names of moves and the letters of fruits, by number. `HIDDEN` and `NONE` index their own, from the end."""
    return [*setup.game.move_names, "?", None], [*FRUIT_LETTERS, None]


def written_positions(seen: Deals) -> list[Document]:
    """Each row of what `seen_by` gave, with the extra keys that spare an outside bot from knowing the rules."""
    setup, state, players = seen.setup, seen.state, seen.setup.players
    names, letters = (np.array(words, object) for words in spellings(setup))
    now = {"trump": letters[state["trump"]], "led": letters[state["led"]], "leader": state["leader"]}
    now |= {"tricks": seen.by_seat("tricks"), "hand_sizes": seen.by_seat("hand_size")}
    for key, read in setup.game.view_arrays.items():
        words = setup.game.view_words.get(key)
        now[key] = read(state, players) if words is None else np.array([*words, None], object)[read(state, players)]
    columns = {key: column.tolist() for key, column in now.items()}
    tricks = np.take_along_axis(state["trick"], (state["leader"][:, None] + np.arange(players)) % players, axis=1)
    hands, masks = seen.hands(), seen.masks()
    unseen = unpack(state["deck"] & ~state["shown"] & ~state["hand"].sum(axis=1), CARDS)

    positions = []
    fields = ("seat", "first_leader", "first_trump", "move_count", "chance")
    for row, (seat, leader, trump, count, key) in enumerate(zip(*(state[f].tolist() for f in fields), strict=True)):
        trick = [name for name in names[tricks[row]] if name]
        voids = [[FRUIT_LETTERS[fruit] for fruit in members(void)] for void in state["voids"][row, :players].tolist()]
        counted = {"voids": voids, "unseen": names[:CARDS][unseen[row]].tolist()}
        position = {
            "version": VERSION,
            **documents.write_setup(setup),  # anew, since a bot may change what it is given
            "seat": seat,
            "start": documents.write_start(leader, trump),
            "hand": names[:CARDS][hands[row, seat]].tolist(),
            "moves": names[state["moves"][row, :count]].tolist(),
            "seats": state["movers"][row, :count].tolist(),
            "legal": names[:-2][masks[row]].tolist(),
            "now": {"trick": trick, **{name: column[row] for name, column in columns.items()}, **counted},
            "seed": key,
        }
        if setup.match:
            position |= {"totals": state["totals"][row, :players].tolist(), "deal": int(state["deal"][row])}
        positions.append(position)
    return positions
