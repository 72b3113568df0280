"""The rules of trick-taking that the games share."""

from tindahan_env.core.cardplay.cards import NONE, SEATS, Card, Cards, Move, Seat, above, cards_of, fruit_of, highest
from tindahan_env.core.engine.primitives import Deal, Int, add, at, fill, one_if, put, rule, select


@rule
def clockwise(deal: Deal, seat: Seat, steps: Int) -> Seat:
    """The seat so many steps on, for up to one round of the table."""
    return select(seat + steps >= deal.players, seat + steps - deal.players, seat + steps)


@rule
def playable_cards(deal: Deal) -> Cards:
    """Follow the led fruit if able; otherwise anything."""
    hand = at(deal.hand, deal.seat)
    following = hand & cards_of(deal.led)
    return select(following != 0, following, hand)


@rule
def take_from_hand(deal: Deal, card: Card) -> None:
    seat = deal.seat
    add(deal.hand, seat, -(1 << card))
    add(deal.hand_size, seat, -1)


@rule
def play_card(deal: Deal, card: Card) -> None:
    """The first card sets the led fruit. A card of another fruit shows a void."""
    seat, alone = deal.seat, 1 << card
    led = select(deal.led == NONE, fruit_of(card), deal.led)
    take_from_hand(deal, card)
    add(deal.played, seat, alone)
    put(deal.trick, seat, card)
    put(deal.voids, seat, at(deal.voids, seat) | (one_if(fruit_of(card) != led) << led))
    deal.led = led
    deal.on_table = deal.on_table | alone
    deal.shown = deal.shown | alone


@rule
def pass_turn(deal: Deal) -> None:
    deal.acted = deal.acted + 1
    deal.seat = clockwise(deal, deal.seat, 1)


@rule
def top_card(deal: Deal, cards: Cards) -> Card:
    """The highest trump among `cards`, else the highest of the led fruit, else `NONE`."""
    trumps = cards & cards_of(deal.trump)
    return highest(select(trumps != 0, trumps, cards & cards_of(deal.led)))


@rule
def cards_beating(deal: Deal, best: Card) -> Cards:
    """The cards that would take the trick from `best`; any card does from `NONE`."""
    trumps, led = cards_of(deal.trump), cards_of(deal.led)
    is_trump, is_led = fruit_of(best) == deal.trump, fruit_of(best) == deal.led
    better = select(is_trump, above(best), select(is_led, above(best) | trumps, led | trumps))
    return deal.deck & ~deal.shown & select(best == NONE, deal.deck, better)


@rule
def seat_that_played(deal: Deal, move: Move) -> Seat:
    """Who made a move in the current trick; `NONE` for `NONE`."""
    found = NONE
    for seat in range(SEATS):  # a fixed count lets the compiler unroll the loop
        found = select(at(deal.trick, seat) == move, seat, found)
    return select(move == NONE, NONE, found)


@rule
def open_trick(deal: Deal, leader: Seat) -> None:
    deal.leader = leader
    deal.seat = leader
    deal.led = NONE
    deal.acted = 0
    deal.on_table = 0
    fill(deal.trick, NONE)


@rule
def close_trick(deal: Deal, winner: Seat) -> None:
    """The winner leads next, or without one the same leader. The deal is over once a hand is empty."""
    emptied = 0
    for seat in range(SEATS):
        put(deal.last_trick, seat, at(deal.trick, seat))
        emptied = emptied + one_if(at(deal.hand_size, seat) == 0)
    deal.over = one_if(emptied > SEATS - deal.players)  # an empty seat has no cards either
    add(deal.tricks, select(winner == NONE, 0, winner), one_if(winner != NONE))
    deal.last_leader = deal.leader
    deal.last_winner = winner
    deal.trick_count = deal.trick_count + 1
    open_trick(deal, select(winner == NONE, deal.leader, winner))
