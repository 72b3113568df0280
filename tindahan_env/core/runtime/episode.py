"""The course of an episode in any game: dealing, moving, scoring, and the next deal of a match.

The operations at the end are what a backend runs. Each takes a deal, one number, and a row to write to.
"""

from collections.abc import Callable
from typing import Any

from numba.extending import overload

from tindahan_env.core.cardplay.cards import CARDS, NONE, SEATS, Move, Seat, just
from tindahan_env.core.cardplay.packed_counts import one_each_from, seats_with
from tindahan_env.core.cardplay.state import BUSY_LINES
from tindahan_env.core.cardplay.tricks import clockwise, open_trick
from tindahan_env.core.engine.intrinsics import WORD
from tindahan_env.core.engine.primitives import (
    INLINED,
    Deal,
    Int,
    Slots,
    Truth,
    add,
    anywhere,
    at,
    count_bits,
    fill,
    has_bit,
    nth_lowest,
    one_if,
    put,
    put_bits,
    rule,
    select,
    slot_count,
    when,
)
from tindahan_env.core.engine.rng import below, derive, low_53
from tindahan_env.core.games import game_with


def _of_the_game(name: str) -> Callable[..., Any]:
    """A function of `Game`, taken from whichever game the deal belongs to."""

    def call(deal: Deal, *values: Any) -> Any:
        return getattr(game_with(deal.state.dtype), name)(deal, *values)

    def compiled_form(deal_type: Any, *_: Any) -> Callable[..., Any]:
        function = getattr(game_with(deal_type.dtype), name)
        return lambda deal, *values: function(deal, *values)

    overload(call, jit_options=INLINED, strict=False)(compiled_form)
    return call


_start, _legal, _move, _score, _observe, log_piles = map(
    _of_the_game, ("start", "legal", "move", "score", "observe", "log_piles")
)


@rule
def _deal_cards(deal: Deal) -> None:
    """Each card goes to a uniformly chosen free place: in a hand or, if cards are over, aside.

    The free places are numbered through the hands in order. `ends` packs, for each seat, where its places end.
    """
    key, places, ends = derive(deal.shuffle, deal.deal), count_bits(deal.deck), 0
    for seat in range(deal.players):
        put(deal.hand_size, seat, deal.cards_each)
        ends = ends + deal.cards_each * one_each_from(seat)
    for card in range(CARDS):
        in_game = has_bit(deal.deck, card)
        place = below(derive(key, card), places)
        hands_before = SEATS - count_bits(seats_with(ends, place + 1))
        is_dealt = in_game & (hands_before < deal.players)
        add(deal.hand, select(is_dealt, hands_before, 0), select(is_dealt, just(card), 0))
        ends = ends - select(is_dealt, one_each_from(hands_before), 0)
        places = places - one_if(in_game)


@rule
def list_legal_moves(deal: Deal) -> None:
    deal.legal = select(deal.over == 1, 0, _legal(deal))


@rule
def _start_deal(deal: Deal) -> None:
    fill(deal.hand, 0)
    fill(deal.hand_size, 0)
    fill(deal.played, 0)
    fill(deal.voids, 0)
    fill(deal.tricks, 0)
    fill(deal.moves, NONE)
    fill(deal.movers, NONE)
    deal.shown = 0
    deal.over = 0
    deal.move_count = 0
    deal.trick_count = 0
    deal.trump = deal.first_trump
    open_trick(deal, deal.first_leader)
    _deal_cards(deal)
    _start(deal)
    list_legal_moves(deal)


@rule
def _next_deal(deal: Deal) -> None:
    deal.deal = deal.deal + 1
    deal.first_leader = clockwise(deal, deal.first_leader, 1)
    _start_deal(deal)


@rule
def _points(deal: Deal, seat: Seat) -> Int:
    points = 0
    for part in _score(deal, seat):
        points = points + part
    return points


@rule
def _settle(deal: Deal) -> None:
    """Bring the standing up to date, and at the end of a deal the totals."""
    for seat in range(deal.players):
        standing = at(deal.totals, seat) + _points(deal, seat)
        put(deal.gain, seat, standing - at(deal.standing, seat))
        put(deal.standing, seat, standing)
        put(deal.totals, seat, select(deal.over == 1, standing, at(deal.totals, seat)))
    deal.done = one_if((deal.over == 1) & (deal.deal + 1 == deal.deals))
    deal.just_done = deal.done


@rule
def _after_trick(deal: Deal) -> None:
    when((deal.over == 1) | (deal.dense == 1), _settle, deal)


@rule
def make_move(deal: Deal, move: Move) -> None:
    """Make a legal move in a live deal."""
    tricks_before, count, seat = deal.trick_count, deal.move_count, deal.seat
    put(deal.moves, count, move)
    put(deal.movers, count, seat)
    deal.move_count = count + 1
    _move(deal, move)
    when(deal.trick_count != tricks_before, _after_trick, deal)
    list_legal_moves(deal)


@rule
def decision_key(deal: Deal) -> Int:
    """The key of the move to be made now. A state that `hide` has blanked holds it already."""
    of_this_move = derive(deal.chance, (deal.move_count * SEATS + deal.seat) * SEATS + deal.deal)
    return select(deal.shuffle == 0, deal.chance, low_53(of_this_move))


@rule
def move_drawn(deal: Deal, draw: Int) -> Move:
    """Any legal move, uniformly over random draws; `NONE` if there is none."""
    return select(deal.legal == 0, NONE, nth_lowest(deal.legal, below(draw, count_bits(deal.legal))))


@rule
def random_move(deal: Deal, key: Int) -> Move:
    return move_drawn(deal, derive(key, decision_key(deal)))


@rule
def refuses(deal: Deal, move: Move) -> Truth:
    """A finished deal, which alone has no legal move, takes anything."""
    return ((move >> 6 != 0) | ((deal.legal >> (move & 63)) & 1 == 0)) & (deal.legal != 0)


@rule
def _step_at_random(deal: Deal, key: Int) -> None:
    fill(deal.gain, 0)
    when(deal.over == 0, make_move, deal, random_move(deal, key))
    when((deal.over == 1) & (deal.done == 0), _next_deal, deal)


@rule
def begin(deal: Deal, number: Int, _: Slots) -> None:
    """Start a seed's episode of this number. The seed's keys, the first leader and the first trump are in place."""
    deal.shuffle = derive(deal.shuffle, number)
    deal.chance = derive(deal.chance, number)
    fill(deal.totals, 0)
    fill(deal.standing, 0)
    fill(deal.gain, 0)
    fill(deal.last_trick, NONE)
    deal.last_leader = NONE
    deal.last_winner = NONE
    deal.deal = 0
    deal.done = 0
    deal.just_done = 0
    _start_deal(deal)


@rule
def refresh(deal: Deal, _: Int, __: Slots) -> None:
    """Catch up with hidden piles that were set from outside."""
    log_piles(deal)
    list_legal_moves(deal)


@rule
def check(deal: Deal, move: Move, refused: Slots) -> None:
    put(refused, 0, one_if(refuses(deal, move)))


@rule
def step(deal: Deal, move: Move, _: Slots) -> None:
    """Make a checked move, unless the deal is over."""
    fill(deal.gain, 0)
    deal.just_done = 0
    when(deal.over == 0, make_move, deal, move)


@rule
def go_on(deal: Deal, _: Int, __: Slots) -> None:
    """Start a match's next deal if one has just ended."""
    when((deal.over == 1) & (deal.done == 0), _next_deal, deal)


@rule
def break_down(deal: Deal, seat: Seat, parts: Slots) -> None:
    for slot, points in enumerate(_score(deal, seat)):
        put(parts, slot, points)


@rule
def mask(deal: Deal, _: Int, out: Slots) -> None:
    put_bits(out, 0, deal.legal)
    put_bits(out, slot_count(out) - WORD, deal.legal >> (slot_count(out) - WORD))  # these overlap the first


@rule
def ended(deal: Deal, _: Int, out: Slots) -> None:
    put(out, 0, deal.done)


@rule
def play_at_random(deal: Deal, key: Int, steps: Slots) -> None:
    """Make the moves that `random_move` gives, to the end of the episode, and count them."""
    count = 0
    while anywhere(deal.done == 0):
        count = count + one_if(deal.done == 0)
        when(deal.done == 0, _step_at_random, deal, key)
    put(steps, 0, count)


@rule
def observe(deal: Deal, seat: Seat, out: Slots) -> None:
    """What `seat` sees, or with `NONE` the seat to move."""
    _observe(deal, select(seat == NONE, deal.seat, seat), out)


@rule
def hide(deal: Deal, _: Int, __: Slots) -> None:
    """Blank all that the seat to move may not know, and turn `chance` into the key of this one decision."""
    for first in range(0, slot_count(deal.hand), SEATS):
        own = at(deal.hand, first + deal.seat)
        for seat in range(SEATS):
            put(deal.hand, first + seat, 0)
        put(deal.hand, first + deal.seat, own)
    log_piles(deal)
    deal.chance = decision_key(deal)
    deal.shuffle = 0


# The operations that change nothing, and how many cache lines of a state each reads.
READS: dict[Callable[..., None], int] = dict.fromkeys((check, mask, ended), 1)
READS |= dict.fromkeys((observe, break_down), BUSY_LINES)
