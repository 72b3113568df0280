"""Tikim, a toy game: five tricks with no trump, and points for each."""

from tindahan_env.core.cardplay.cards import CARD_NAMES, SEATS, Move, Moves, Seat
from tindahan_env.core.cardplay.game import Board, DeckSpec, Game, Option
from tindahan_env.core.cardplay.observation import Layout, observe_tricks
from tindahan_env.core.cardplay.state import state_type
from tindahan_env.core.cardplay.tricks import (
    close_trick,
    pass_turn,
    play_card,
    playable_cards,
    seat_that_played,
    top_card,
)
from tindahan_env.core.cardplay.words import why_not_card
from tindahan_env.core.engine.primitives import Deal, Int, Slots, at, rule, when

TRICKS = 5
TRICK_POINTS = Option("trick_points", 1, alternatives=(2,))
LAYOUT = Layout(version=0, fruit_parts=(), overall_parts=())
_FRUIT_SIZE = LAYOUT.fruit_size


@rule
def nothing_to_do(deal: Deal) -> None:
    """The game has no pieces of its own, and no face-down cards."""


@rule
def legal(deal: Deal) -> Moves:
    return playable_cards(deal)


@rule
def _award_trick(deal: Deal) -> None:
    close_trick(deal, seat_that_played(deal, top_card(deal, deal.on_table)))


@rule
def move(deal: Deal, card: Move) -> None:
    play_card(deal, card)
    pass_turn(deal)
    when(deal.acted == deal.players, _award_trick, deal)


@rule
def score(deal: Deal, seat: Seat) -> tuple[Int]:
    return (at(deal.tricks, seat) * deal.trick_points,)


@rule
def observe(deal: Deal, seat: Seat, out: Slots) -> None:
    observe_tricks(deal, seat, out, _FRUIT_SIZE, top_card(deal, deal.on_table), 0)


GAME = Game(
    name="tikim",
    players=range(3, 5),
    options=(TRICK_POINTS,),
    deck_spec=lambda players, rules: DeckSpec(players, TRICKS, TRICKS, 0, (0, TRICKS * rules["trick_points"])),
    state_type=state_type([TRICK_POINTS.field], piles=1, max_moves=TRICKS * SEATS),
    move_names=CARD_NAMES,
    fruit_moves=(),
    layout=LAYOUT,
    score_parts=("tricks",),
    start=nothing_to_do,
    legal=legal,
    move=move,
    score=score,
    observe=observe,
    log_piles=nothing_to_do,
    view_arrays={},
    view_words={},
    why_illegal=why_not_card,
    move_words={},
    more_pieces=lambda state, players: {},
    board=lambda deal: Board("", [], [[] for _ in range(deal.players)], [""] * deal.players),
)
