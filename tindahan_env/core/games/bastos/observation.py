"""What a seat sees of Bastos. A change here is a new environment version."""

from tindahan_env.core.cardplay.cards import FRUITS, RANKS, SEATS, Seat, cards_of, fruit_of, just, lowest
from tindahan_env.core.cardplay.observation import Layout, Part, observe_tricks
from tindahan_env.core.cardplay.tricks import clockwise
from tindahan_env.core.engine.primitives import Deal, Slots, add, at, one_if, put, rule, select
from tindahan_env.core.games.bastos.rules import (
    FACE_DOWN,
    LEAST_VALUE,
    MOST_VALUE,
    PHASES,
    RANKS_USED,
    bastos_fruit,
    best_card,
    cards_won,
)

LAYOUT = Layout(
    version=0,
    fruit_parts=(
        Part("laid", RANKS, "the ranks laid down as bastos cards: your own, and all once they are turned up"),
        Part("bastos", SEATS, "the seats whose bastos fruit this is, as far as you know"),
        Part("won", SEATS, "how many cards of the fruit each seat has won", high=RANKS_USED),
        Part("value", 1, "the fruit's value", low=LEAST_VALUE, high=MOST_VALUE),
    ),
    overall_parts=(
        Part("phase", len(PHASES), f"what the seat to move must do: {', '.join(PHASES)}"),
        Part("face_down", SEATS, "the seats that have a card face down"),
    ),
)
_FRUIT, _OVERALL, _FRUIT_SIZE = LAYOUT.in_fruit, LAYOUT.in_overall, LAYOUT.fruit_size


@rule
def observe(deal: Deal, seat: Seat, out: Slots) -> None:
    observe_tricks(deal, seat, out, _FRUIT_SIZE, best_card(deal), cards_of(bastos_fruit(deal, seat)))
    overall = FRUITS * _FRUIT_SIZE
    put(out, overall + _OVERALL.phase + deal.phase, 1)
    for fruit in range(FRUITS):
        put(out, fruit * _FRUIT_SIZE + _FRUIT.value, at(deal.values, fruit))
    for place in range(deal.players):
        other = clockwise(deal, seat, place)
        theirs = just(at(deal.bastos_cards, other))
        if place == 0:
            theirs = theirs | at(deal.hand, FACE_DOWN + seat)
        is_known, card = one_if(theirs != 0), select(theirs != 0, lowest(theirs), 0)
        add(out, fruit_of(card) * _FRUIT_SIZE + _FRUIT.laid + card % RANKS, is_known)
        put(out, fruit_of(card) * _FRUIT_SIZE + _FRUIT.bastos + place, is_known)
        put(out, overall + _OVERALL.face_down + place, at(deal.hand_size, FACE_DOWN + other))
        for fruit in range(FRUITS):
            put(out, fruit * _FRUIT_SIZE + _FRUIT.won + place, cards_won(deal, other, fruit))
