"""Bastos for people: the names of moves, why one is refused, and the values."""

from tindahan_env.core.cardplay.cards import (
    CARD_NAMES,
    CARDS,
    FRUIT_LETTERS,
    FRUIT_NAMES,
    FRUITS,
    NONE,
    fruit_of,
    listed,
)
from tindahan_env.core.cardplay.game import Board, MoveWords
from tindahan_env.core.cardplay.words import Pronouns, why_not_card
from tindahan_env.core.engine.primitives import Deal
from tindahan_env.core.games.bastos.rules import CHANGING, DECLARE, DECLARING, FACE_DOWN, RAISE

MOVE_NAMES = (
    *CARD_NAMES,
    *(f"{way}:{letter}" for way in ("raise", "lower") for letter in FRUIT_LETTERS),
    "declare",
    "decline",
)
MOVE_WORDS = {
    "declare": MoveWords("declared {trump} trump", "trumps declared"),
    "decline": MoveWords("declined to declare trump"),
    "raise": MoveWords("raised the value of {named}", typed="raise:M raises the value of mangosteen."),
    "lower": MoveWords("lowered the value of {named}", "values lowered", "lower:M lowers it."),
}


def why_illegal(deal: Deal, move: int, who: Pronouns) -> str:
    if deal.phase == DECLARING:
        return f"{who.they} must first declare {FRUIT_NAMES[fruit_of(deal.trick[deal.seat])]} trump, or decline"
    if deal.phase == CHANGING:
        if not RAISE <= move < DECLARE:
            return f"{who.they} led {who.their} bastos fruit, so {who.they} must first raise or lower a value"
        fruit = (move - RAISE) % FRUITS
        state = f"is at its limit of {deal.values[fruit]:+d}" if fruit <= deal.players else "is not in this game"
        return f"{FRUIT_NAMES[fruit]} {state}"
    if move < CARDS:
        return why_not_card(deal, move, who)
    if move < DECLARE:
        return "a value changes only after a player leads their own bastos fruit"
    return "trump is declared only while there is none, after failing to follow with a fruit that is nobody's bastos"


def _bastos_note(deal: Deal, seat: int) -> str:
    if deal.bastos_cards[seat] != NONE:
        return f"bastos {CARD_NAMES[deal.bastos_cards[seat]]}"
    if deal.hand_size[FACE_DOWN + seat]:
        return f"face down {listed(deal.hand[FACE_DOWN + seat]) or '?'}"
    return "no bastos yet"


def board(deal: Deal) -> Board:
    fruits, seats = range(deal.players + 1), range(deal.players)
    return Board(
        title="cards won",
        fruits=[f"worth {deal.values[fruit]:+d}" for fruit in fruits],
        cells=[[str(deal.won[seat * FRUITS + fruit] or "") for fruit in fruits] for seat in seats],
        seats=[_bastos_note(deal, seat) for seat in seats],
    )
