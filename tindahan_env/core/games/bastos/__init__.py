"""Bastos, put together for the shared parts."""

from tindahan_env.core.cardplay.cards import FRUIT_LETTERS, FRUIT_NAMES, FRUITS, fruit_of
from tindahan_env.core.cardplay.game import Game
from tindahan_env.core.cardplay.state import by_seat
from tindahan_env.core.games.bastos import observation, rules, words

GAME = Game(
    name="bastos",
    players=range(3, 5),
    options=rules.OPTIONS,
    deck_spec=rules.deck_spec,
    state_type=rules.STATE_TYPE,
    move_names=words.MOVE_NAMES,
    fruit_moves=(rules.RAISE, rules.LOWER),
    layout=observation.LAYOUT,
    score_parts=FRUIT_NAMES,
    start=rules.start,
    legal=rules.legal,
    move=rules.move,
    score=rules.score,
    observe=observation.observe,
    log_piles=rules.log_piles,
    view_arrays={
        "values": lambda state, _: by_seat(state, "values", FRUITS),
        "bastos": lambda state, players: fruit_of(by_seat(state, "bastos_cards", players)),
        "won": lambda state, players: by_seat(state, "won", players * FRUITS).reshape(-1, players, FRUITS),
        "phase": lambda state, _: state["phase"].astype("int64"),
    },
    view_words={"bastos": FRUIT_LETTERS, "phase": rules.PHASES},
    why_illegal=words.why_illegal,
    move_words=words.MOVE_WORDS,
    more_pieces=lambda state, players: {},
    board=words.board,
)
