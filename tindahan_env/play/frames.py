"""One moment of a deal as JSON: what a seat may see of it, and the last move in words."""

from collections.abc import Sequence

from tindahan_env.core.cardplay.cards import (
    CARDS,
    FRUIT_LETTERS,
    FRUIT_NAMES,
    HIDDEN,
    NONE,
    RANKS,
    SEATS,
    fruit_of,
    members,
)
from tindahan_env.core.cardplay.game import Game
from tindahan_env.core.engine.primitives import Deal
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.formats.moves import fruit_number
from tindahan_env.formats.position_writer import spellings
from tindahan_env.formats.records import Record, dealt, turns
from tindahan_env.render.scene import has_trump, in_order
from tindahan_env.support.types import Document

Frame = Document


def _card_in_words(card: int) -> str:
    return f"{FRUIT_NAMES[fruit_of(card)]} {card % RANKS + 1}"


def _cards_to_lay(deal: Deal) -> int:
    """In a game that has a second pile for it, each seat lays a card down before the first trick."""
    return int(deal.players) if len(deal.hand) > SEATS else 0


def _laid(deal: Deal) -> list[tuple[int, int]]:
    count = min(deal.move_count, _cards_to_lay(deal))
    return list(zip(deal.movers[:count].tolist(), deal.moves[:count].tolist(), strict=True))


def _said(deal: Deal, game: Game, names: Sequence[str], closed: bool) -> list[str]:
    if not deal.move_count:
        return []
    move, who = int(deal.moves[deal.move_count - 1]), names[deal.movers[deal.move_count - 1]]
    if deal.move_count == len(laid := _laid(deal)):
        if len(laid) < deal.players:
            return [f"{who} laid {'a card' if move == HIDDEN else _card_in_words(move)} face down."]
        cards = ", ".join(f"{_card_in_words(card)} ({names[seat]})" for seat, card in laid)
        return [f"{who} laid the last card.", f"Turned up: {cards}."]
    if move < CARDS:
        deed = f"played {_card_in_words(move)}"
    else:
        verb, _, letter = game.move_names[move].partition(":")
        trick = in_order(deal, deal.last_trick, deal.last_leader) if closed else in_order(deal, deal.trick, deal.leader)
        led = next((FRUIT_NAMES[fruit_of(card)] for _, card in trick if card < CARDS), None)
        named = letter and FRUIT_NAMES[fruit_number(letter)]
        deed = game.move_words[verb].told.format(named=named, led=led, trump=FRUIT_NAMES[deal.trump])
    winner = "Nobody" if deal.last_winner == NONE else names[deal.last_winner]
    return [f"{who} {deed}.", *([f"{winner} won trick {deal.trick_count}."] if closed else [])]


def frame_of(deals: Deals, viewer: int | None, names: Sequence[str]) -> Frame:
    """A batch of one as `viewer` sees it, or with `None` with every card face up. Lists are by seat."""
    rows = deals if viewer is None else deals.seen_by(seat=viewer)
    deal, game, players = rows.state_of(0), deals.setup.game, deals.setup.players
    written, letters = spellings(deals.setup)
    closed = bool(deal.trick_count and (deal.trick == NONE).all())
    laid, last = dict(_laid(deal)), None
    is_laying = len(laid) < _cards_to_lay(deal)
    if deal.trick_count:
        winner = None if deal.last_winner == NONE else int(deal.last_winner)
        last = {"trick": [written[move] for move in deal.last_trick[:players]], "winner": winner}
    pieces = {key: array(rows.state, players)[0].tolist() for key, array in game.view_arrays.items()}
    return {
        "mover": int(deal.movers[deal.move_count - 1]) if deal.move_count else None,
        "move": written[deal.moves[deal.move_count - 1]] if deal.move_count else None,
        "said": _said(deal, game, names, closed),
        "closed": closed,
        "stage": "The end" if deal.over else "Laying down" if is_laying else f"Trick {deal.trick_count + 1}",
        "tricks_played": int(deal.trick_count),
        "to_move": None if deal.over else int(deals.to_move()[0]),
        "trump": letters[deal.trump],
        "has_trump": has_trump(deal),
        "led": letters[deal.led],
        "led_by": next((seat for seat, move in in_order(deal, deal.trick, deal.leader) if move < CARDS), None),
        "hands": [
            [written[card] for card in members(deal.hand[seat]) or [HIDDEN] * deal.hand_size[seat]]
            for seat in range(players)
        ],
        "laid": [written[laid.get(seat, NONE)] for seat in range(players)],
        "trick": [written[move] for move in deal.trick[:players]],
        "last": last,
        "tricks": deal.tricks[:players].tolist(),
        "parts": deals.score_parts()[0].tolist(),
        "fruits": list(FRUIT_LETTERS[: len(game.board(deal).fruits)]),
        "pieces": pieces | game.more_pieces(rows.state, players),
    }


def frames_of(record: Record, viewer: int | None, names: Sequence[str]) -> list[Frame]:
    """Frame k is the deal after k moves."""
    deals = dealt([record])
    return [*(frame_of(deals, viewer, names) for _ in turns(deals, [record])), frame_of(deals, viewer, names)]
