"""The rules of Bastos. docs/bastos.md gives them in words, with every ruling."""

from tindahan_env.core.cardplay.cards import (
    CARDS,
    FRUITS,
    HIDDEN,
    NONE,
    SEATS,
    Card,
    Cards,
    Fruit,
    Move,
    Moves,
    Seat,
    cards_of,
    fruit_of,
    just,
    lowest,
)
from tindahan_env.core.cardplay.game import DeckSpec, Option, Rules
from tindahan_env.core.cardplay.state import state_type
from tindahan_env.core.cardplay.tricks import (
    clockwise,
    close_trick,
    pass_turn,
    play_card,
    playable_cards,
    seat_that_played,
    take_from_hand,
    top_card,
)
from tindahan_env.core.engine.primitives import Deal, Int, Truth, add, at, clamp, fill, one_if, put, rule, select, when

RAISE = CARDS  # raising a fruit's value is RAISE + fruit
LOWER = RAISE + FRUITS
DECLARE = LOWER + FRUITS
DECLINE = DECLARE + 1
LEAST_VALUE, MOST_VALUE = -2, 3
RANKS_USED = 9
MOST_CARDS_WON = 40  # ten tricks of four

PHASES = ("lay", "play", "change value", "declare")
LAYING, PLAYING, CHANGING, DECLARING = range(len(PHASES))
FACE_DOWN = SEATS  # a seat's face-down card is the hidden pile FACE_DOWN + seat

OPTIONS = (
    Option("start_value", 0, low=LEAST_VALUE, high=MOST_VALUE, alternatives=(-2, -1, 1)),
    Option("trump_cost", 0, high=5, alternatives=(1, 3)),
)

STATE_TYPE = state_type(
    [
        ("phase", "i1"),
        ("values", "i1", FRUITS),
        ("bastos_cards", "i1", SEATS),  # once they are turned up
        ("won", "i1", SEATS * FRUITS),  # cards won, by seat and then fruit
        *(option.field for option in OPTIONS),
    ],
    piles=2,
    max_moves=4 + 2 * MOST_CARDS_WON,  # a card is followed by at most one other move
)


def deck_spec(players: int, rules: Rules) -> DeckSpec:
    fruits = players + 1
    cards_each = fruits * RANKS_USED // players
    in_tricks = (cards_each - 1) * players
    return DeckSpec(fruits, RANKS_USED, cards_each, 0, (LEAST_VALUE * in_tricks, MOST_VALUE * in_tricks))


@rule
def start(deal: Deal) -> None:
    deal.phase = LAYING
    fill(deal.bastos_cards, NONE)
    fill(deal.won, 0)
    for fruit in range(FRUITS):
        put(deal.values, fruit, select(deal.deck & cards_of(fruit) != 0, deal.start_value, 0))


@rule
def bastos_fruit(deal: Deal, seat: Seat) -> Fruit:
    """`NONE` until the cards are turned up."""
    return fruit_of(at(deal.bastos_cards, seat))


@rule
def nobodys_bastos(deal: Deal, fruit: Fruit) -> Truth:
    owners = 0
    for seat in range(deal.players):
        owners = owners + one_if(bastos_fruit(deal, seat) == fruit)
    return owners == 0


@rule
def _value_changes(deal: Deal) -> Moves:
    """A step up or down for any of the game's fruits, but not past a limit."""
    moves = 0
    for fruit in range(deal.players + 1):
        value = at(deal.values, fruit)
        moves = moves | one_if(value < MOST_VALUE) << (RAISE + fruit) | one_if(value > LEAST_VALUE) << (LOWER + fruit)
    return moves


@rule
def legal(deal: Deal) -> Moves:
    declarations = just(DECLARE) | just(DECLINE)
    after_a_card = select(deal.phase == CHANGING, _value_changes(deal), declarations)
    return select(deal.phase <= PLAYING, playable_cards(deal), after_a_card)


@rule
def shifted_value(deal: Deal, fruit: Fruit, steps: Int) -> Int:
    return clamp(at(deal.values, fruit) + steps, LEAST_VALUE, MOST_VALUE)


@rule
def _turn_up(deal: Deal) -> None:
    """Each bastos card raises its fruit's value, and stays out of play."""
    for seat in range(deal.players):
        card = lowest(at(deal.hand, FACE_DOWN + seat))
        put(deal.hand, FACE_DOWN + seat, 0)
        put(deal.hand_size, FACE_DOWN + seat, 0)
        put(deal.bastos_cards, seat, card)
        put(deal.values, fruit_of(card), shifted_value(deal, fruit_of(card), 1))
        deal.shown = deal.shown | just(card)
    deal.phase = PLAYING


@rule
def _lay(deal: Deal, card: Card) -> None:
    take_from_hand(deal, card)
    put(deal.hand, FACE_DOWN + deal.seat, just(card))
    put(deal.hand_size, FACE_DOWN + deal.seat, 1)
    deal.seat = clockwise(deal, deal.seat, 1)
    when(deal.seat == deal.leader, _turn_up, deal)


@rule
def _play(deal: Deal, card: Card) -> None:
    play_card(deal, card)
    fruit = fruit_of(card)
    leads_own_bastos = (deal.acted == 0) & (fruit == bastos_fruit(deal, deal.seat))
    may_declare = (deal.trump == NONE) & (fruit != deal.led) & nobodys_bastos(deal, fruit)
    deal.phase = select(leads_own_bastos, CHANGING, select(may_declare, DECLARING, PLAYING))


@rule
def _change_value(deal: Deal, chosen: Move) -> None:
    add(deal.values, (chosen - RAISE) % FRUITS, select(chosen < LOWER, 1, -1))
    deal.phase = PLAYING


@rule
def _answer_declaration(deal: Deal, chosen: Move) -> None:
    fruit = fruit_of(at(deal.trick, deal.seat))
    deal.trump = select(chosen == DECLARE, fruit, NONE)
    put(deal.values, fruit, shifted_value(deal, fruit, select(chosen == DECLARE, -deal.trump_cost, 0)))
    deal.phase = PLAYING


@rule
def contenders(deal: Deal) -> tuple[Cards, Card]:
    """The cards in the trick that are not their player's bastos, and the earliest of them."""
    cards, earliest = 0, NONE
    for place in range(deal.players):
        seat = clockwise(deal, deal.leader, place)
        played = at(deal.trick, seat)
        card = select(fruit_of(played) == bastos_fruit(deal, seat), NONE, played)
        cards = cards | just(card)
        earliest = select(earliest == NONE, card, earliest)
    return cards, earliest


@rule
def best_card(deal: Deal) -> Card:
    """The highest trump, else the highest of the led fruit, else the earliest; `NONE` if all are bastos."""
    cards, earliest = contenders(deal)
    top = top_card(deal, cards)
    return select(top == NONE, earliest, top)


@rule
def _collect(deal: Deal, winner: Seat) -> None:
    for seat in range(deal.players):
        add(deal.won, winner * FRUITS + fruit_of(at(deal.trick, seat)), 1)


@rule
def _award_trick(deal: Deal) -> None:
    winner = seat_that_played(deal, best_card(deal))
    when(winner != NONE, _collect, deal, winner)
    close_trick(deal, winner)


@rule
def _end_turn(deal: Deal) -> None:
    pass_turn(deal)
    when(deal.acted == deal.players, _award_trick, deal)


@rule
def move(deal: Deal, chosen: Move) -> None:
    phase = deal.phase
    when(phase == LAYING, _lay, deal, chosen)
    when(phase == PLAYING, _play, deal, chosen)
    when(phase == CHANGING, _change_value, deal, chosen)
    when(phase == DECLARING, _answer_declaration, deal, chosen)
    when((phase != LAYING) & (deal.phase == PLAYING), _end_turn, deal)


@rule
def cards_won(deal: Deal, seat: Seat, fruit: Fruit) -> Int:
    return at(deal.won, seat * FRUITS + fruit)


@rule
def _worth(deal: Deal, seat: Seat, fruit: Fruit) -> Int:
    return cards_won(deal, seat, fruit) * at(deal.values, fruit)


@rule
def score(deal: Deal, seat: Seat) -> tuple[Int, Int, Int, Int, Int]:
    """Points by fruit: each card won is worth its fruit's value."""
    return (
        _worth(deal, seat, 0),
        _worth(deal, seat, 1),
        _worth(deal, seat, 2),
        _worth(deal, seat, 3),
        _worth(deal, seat, 4),
    )


@rule
def log_piles(deal: Deal) -> None:
    """The first moves are the face-down cards. One whose pile is blanked is `HIDDEN`."""
    for place in range(deal.players):
        pile = FACE_DOWN + clockwise(deal, deal.first_leader, place)
        card = select(at(deal.hand, pile) == 0, HIDDEN, lowest(at(deal.hand, pile)))
        put(deal.moves, place, select(at(deal.hand_size, pile) == 1, card, at(deal.moves, place)))
