"""The rules of Tindahan. docs/tindahan.md gives them in words, with every ruling."""

from tindahan_env.core.cardplay.cards import CARDS, FRUITS, NONE, RANKS, SEATS, Fruit, Move, Moves, Seat, just
from tindahan_env.core.cardplay.game import DeckSpec, Option, Rules
from tindahan_env.core.cardplay.packed_counts import count_of, one_for, seats_with
from tindahan_env.core.cardplay.state import state_type
from tindahan_env.core.cardplay.tricks import (
    close_trick,
    pass_turn,
    play_card,
    playable_cards,
    seat_that_played,
    top_card,
)
from tindahan_env.core.engine.primitives import (
    Deal,
    Int,
    Truth,
    add,
    anywhere,
    at,
    count_bits,
    fill,
    put,
    rule,
    select,
    when,
)

MARKER = CARDS  # the move to a fruit's stall is MARKER + fruit
SELLER = MARKER + FRUITS
MOST_SELLERS = 15

OPTIONS = (
    Option("abstain_bonus", True, alternatives=(False,)),
    Option("all_stalls", False, alternatives=(True,)),
    Option("sellers", 9, low=1, high=MOST_SELLERS, alternatives=(4,)),
    Option("trick_points", 2, alternatives=(3,)),
    Option("card_penalty", 1, alternatives=(2,)),
    Option("stall_prizes", (5, 2), alternatives=((3, 1),)),
    Option("marker_prizes", (6, 3), alternatives=((10, 5),)),
    Option("ranks", RANKS, low=2, high=RANKS, shapes_deck=True),
)

# Every move in a trick but the leader's uses up a card or a seller.
_MOST_TRICKS = SEATS * (RANKS + MOST_SELLERS) // (SEATS - 1)
STATE_TYPE = state_type(
    [
        ("sellers_left", "i1", SEATS),
        ("stalls", "i8", FRUITS),  # the sellers on each, as packed counts
        *(option.field for option in OPTIONS if not option.shapes_deck),
    ],
    piles=1,
    max_moves=_MOST_TRICKS * SEATS,
)


def deck_spec(players: int, rules: Rules) -> DeckSpec:
    most_from_stalls = (players - 1) * max(rules["stall_prizes"]) + max(*rules["stall_prizes"], *rules["marker_prizes"])
    ranks = rules["ranks"]
    return DeckSpec(
        fruits=players,
        ranks=ranks,
        cards_each=ranks,
        first_trumps=FRUITS if rules["all_stalls"] else players,
        score_range=(-ranks * rules["card_penalty"], ranks * rules["trick_points"] + most_from_stalls),
    )


@rule
def start(deal: Deal) -> None:
    fill(deal.stalls, 0)
    for seat in range(deal.players):
        put(deal.sellers_left, seat, deal.sellers)


@rule
def stall_count(deal: Deal) -> Int:
    return select(deal.all_stalls == 1, FRUITS, deal.players)


@rule
def sellers_on(deal: Deal, fruit: Fruit, seat: Seat) -> Int:
    return count_of(at(deal.stalls, fruit), seat)


@rule
def legal(deal: Deal) -> Moves:
    """A card; or for the leader a marker move; or, once a fruit is led, a seller."""
    moves = playable_cards(deal)
    if anywhere(deal.acted == 0):
        other_stalls = ((1 << stall_count(deal)) - 1) & ~just(deal.trump)
        moves = moves | select(deal.acted == 0, other_stalls << MARKER, 0)
    if anywhere(deal.acted != 0):
        moves = moves | select((deal.led != NONE) & (at(deal.sellers_left, deal.seat) > 0), 1 << SELLER, 0)
    return moves


@rule
def _move_marker(deal: Deal, fruit: Fruit) -> None:
    deal.trump = fruit


@rule
def _place_seller(deal: Deal) -> None:
    seat = deal.seat
    add(deal.stalls, deal.led, one_for(seat))
    add(deal.sellers_left, seat, -1)


@rule
def _award_trick(deal: Deal) -> None:
    close_trick(deal, seat_that_played(deal, top_card(deal, deal.on_table)))


@rule
def move(deal: Deal, chosen: Move) -> None:
    put(deal.trick, deal.seat, chosen)
    when(chosen < CARDS, play_card, deal, chosen)
    when((chosen >= MARKER) & (chosen < SELLER), _move_marker, deal, chosen - MARKER)
    when(chosen == SELLER, _place_seller, deal)
    pass_turn(deal)
    when(deal.acted == deal.players, _award_trick, deal)


@rule
def _rivals_with(deal: Deal, fruit: Fruit, seat: Seat, sellers: Int) -> Int:
    """How many other seats have at least so many sellers on a stall."""
    return count_bits(seats_with(at(deal.stalls, fruit), sellers) & ~one_for(seat))


@rule
def share_of_prizes(first: Int, second: Int, ahead: Int, level: Int) -> Int:
    """What each of `level` tied seats gets from a stall on which `ahead` other seats have more sellers."""
    for_most = select(level == 1, first, first + second)
    return select(ahead == 0, for_most, select(ahead == 1, second, 0)) // level


@rule
def prize(deal: Deal, fruit: Fruit, seat: Seat, sellers: Int) -> Int:
    """What a stall pays `seat` if it has so many sellers there."""
    ahead = _rivals_with(deal, fruit, seat, sellers + 1)
    level = 1 + _rivals_with(deal, fruit, seat, sellers) - ahead
    has_marker = fruit == deal.trump
    first = select(has_marker, at(deal.marker_prizes, 0), at(deal.stall_prizes, 0))
    second = select(has_marker, at(deal.marker_prizes, 1), at(deal.stall_prizes, 1))
    return select(sellers > 0, share_of_prizes(first, second, ahead, level), 0)


@rule
def abstains(deal: Deal, seat: Seat) -> Truth:
    """No trick won and no seller placed. Moving the marker does not count."""
    return (at(deal.tricks, seat) == 0) & (at(deal.sellers_left, seat) == deal.sellers)


@rule
def _own_points(deal: Deal, seat: Seat) -> tuple[Int, Int, Int]:
    stalls = 0
    for fruit in range(deal.players):
        stalls = stalls + prize(deal, fruit, seat, sellers_on(deal, fruit, seat))
    return at(deal.tricks, seat) * deal.trick_points, stalls, -at(deal.hand_size, seat) * deal.card_penalty


@rule
def score(deal: Deal, seat: Seat) -> tuple[Int, Int, Int, Int]:
    """Points from tricks, stalls, cards left and, once the deal is over, the abstainer bonus."""
    tricks, stalls, cards = _own_points(deal, seat)
    gets_bonus = (deal.over == 1) & (deal.abstain_bonus == 1) & abstains(deal, seat)
    best = -(1 << 15)  # below any score; someone has won a trick, and beats it
    if anywhere(gets_bonus):
        for other in range(deal.players):
            their_tricks, their_stalls, their_cards = _own_points(deal, other)
            theirs = select(abstains(deal, other), best, their_tricks + their_stalls + their_cards)
            best = select(theirs > best, theirs, best)
    return tricks, stalls, cards, select(gets_bonus, best - (tricks + stalls + cards), 0)


@rule
def log_piles(deal: Deal) -> None:
    """Every move in Tindahan is public, whatever the hands hold."""
