"""Tindahan, put together for the shared parts."""

import numpy as np

from tindahan_env.core.cardplay.game import Game
from tindahan_env.core.cardplay.packed_counts import count_of
from tindahan_env.core.cardplay.state import by_seat
from tindahan_env.core.games.tindahan import observation, rules, words

GAME = Game(
    name="tindahan",
    players=range(3, 6),
    options=rules.OPTIONS,
    deck_spec=rules.deck_spec,
    state_type=rules.STATE_TYPE,
    move_names=words.MOVE_NAMES,
    fruit_moves=(rules.MARKER,),
    layout=observation.LAYOUT,
    score_parts=("tricks", "stalls", "cards left", "bonus"),
    start=rules.start,
    legal=rules.legal,
    move=rules.move,
    score=rules.score,
    observe=observation.observe,
    log_piles=rules.log_piles,
    view_arrays={
        "sellers": lambda state, players: count_of(state["stalls"][:, None], np.arange(players)[:, None]),
        "sellers_left": lambda state, players: by_seat(state, "sellers_left", players),
    },
    view_words={},
    why_illegal=words.why_illegal,
    move_words=words.MOVE_WORDS,
    more_pieces=words.stall_prizes,
    board=words.board,
)
