"""The greedy and heuristic bots for Tindahan. Each function gives one move a value."""

import math

from tindahan_env.agents.bots.counting import holds_one, strength, tricks_left
from tindahan_env.agents.bots.loops import Value, Weights
from tindahan_env.core.cardplay.cards import (
    CARDS,
    NONE,
    RANKS,
    Card,
    Fruit,
    Move,
    above,
    cards_of,
    fruit_of,
    just,
    lowest,
)
from tindahan_env.core.cardplay.tricks import cards_beating, clockwise, top_card
from tindahan_env.core.engine.primitives import Deal, Int, Truth, count_bits, has_bit, rule
from tindahan_env.core.games.tindahan.rules import MARKER, SELLER, abstains, prize, sellers_on
from tindahan_env.core.runtime.worlds import unseen_cards


@rule
def _heads_trick(deal: Deal, card: Card) -> Truth:
    return has_bit(cards_beating(deal, top_card(deal, deal.on_table)), card)


@rule
def _seller_gain(deal: Deal, fruit: Fruit, seat: int) -> Int:
    """What one more seller adds to a seat's prize, as the stall stands."""
    placed = sellers_on(deal, fruit, seat)
    return prize(deal, fruit, seat, placed + 1) - prize(deal, fruit, seat, placed)


@rule
def greedy(deal: Deal, _: Weights, move: Move) -> Value:
    """The points that a move takes now. It heads a trick with its highest card, and otherwise sheds its lowest."""
    if move == SELLER:
        return _seller_gain(deal, deal.led, deal.seat) - 0.5
    if move >= CARDS:
        return -1.0
    rank = move % RANKS / 100
    taken = deal.trick_points + rank if _heads_trick(deal, move) else -rank
    return float(deal.card_penalty) + taken


@rule
def _win_chance(deal: Deal, w: Weights, card: Card) -> Value:
    """The chance that a card takes the trick, by the cards and voids of the seats still to act."""
    if not _heads_trick(deal, card):
        return 0.0
    fruit = fruit_of(card)
    led = fruit if deal.led == NONE else deal.led
    chance = 1.0
    for place in range(1, deal.players - deal.acted):
        other = clockwise(deal, deal.seat, place)
        threat = w.overtakes * holds_one(deal, other, led, above(card))
        if led != deal.trump:
            trumps = above(card) if fruit == deal.trump else deal.deck
            is_void = 1.0 - holds_one(deal, other, led, deal.deck)
            threat += w.trumps_in * is_void * holds_one(deal, other, deal.trump, trumps)
        if deal.trick_count > 1 and abstains(deal, other):
            threat *= w.ducker_threat
        chance *= 1.0 - min(max(threat, 0.0), 1.0)
    return chance


@rule
def _stall_lead(deal: Deal, fruit: Fruit) -> Int:
    """The seat's sellers on a stall, less those of its closest rival."""
    rival = 0
    for place in range(1, deal.players):
        rival = max(rival, sellers_on(deal, fruit, clockwise(deal, deal.seat, place)))
    return sellers_on(deal, fruit, deal.seat) - rival


@rule
def _opening_stall(deal: Deal, w: Weights, fruit: Fruit) -> Value:
    """Leading a fruit lets everyone else put a seller on its stall."""
    theirs = 0
    for place in range(1, deal.players - deal.acted):
        other = clockwise(deal, deal.seat, place)
        if deal.sellers_left[other] > 0:
            theirs += _seller_gain(deal, fruit, other)
    lead = _stall_lead(deal, fruit)
    at_stake = prize(deal, fruit, deal.seat, sellers_on(deal, fruit, deal.seat)) if lead <= 1 else 0
    return -w.opens_stall * theirs / (deal.players - 1) - w.risks_prize * at_stake


@rule
def _card(deal: Deal, w: Weights, card: Card, early: float) -> Value:
    hand, fruit = deal.hand[deal.seat], fruit_of(card)
    winning = _win_chance(deal, w, card)
    kept = strength(deal, card, w.decay)
    kept = w.keeps_trump + w.keeps_high_trump * kept if fruit == deal.trump else w.keeps_high * kept
    value = deal.card_penalty + winning * (w.trick * deal.trick_points - w.lead_costs * early)
    value -= kept * min(tricks_left(deal) - 1, w.horizon) / w.horizon
    length = count_bits(hand & cards_of(fruit))
    if fruit != deal.trump and hand & cards_of(deal.trump):
        value += w.makes_void / length
    if deal.led == NONE:
        value += _opening_stall(deal, w, fruit) + w.leads_long * length
    return value


@rule
def _seller(deal: Deal, w: Weights, early: float) -> Value:
    """The prize that it wins now, and the majority that it builds or guards. It strands a card, so earns no point."""
    fruit, late = deal.led, 1.0 - early
    lead = _stall_lead(deal, fruit)
    cards_out = count_bits(deal.deck & ~deal.shown & cards_of(fruit)) / RANKS
    value = w.seller + w.seller_early * early - w.scarce / deal.sellers_left[deal.seat] * early
    value += _seller_gain(deal, fruit, deal.seat) * (w.prize_early * early + w.prize_late * late - w.open * cards_out)
    if sellers_on(deal, fruit, deal.seat) == 0:
        value += w.first_on_stall
    if lead <= -2:
        value += w.far_behind * early * cards_out
    elif lead == -1:
        value += w.draws_level + w.draws_level_early * early
    elif lead == 0:
        value += w.goes_ahead + w.goes_ahead_early * early
    else:
        value += (w.guards + w.guards_early * early + w.guards_open * cards_out) / lead
    return value


@rule
def _as_trump(deal: Deal, w: Weights, fruit: Fruit, early: float) -> Value:
    """What a fruit is worth to the seat as trump: the stall's higher prize, and the cards."""
    if fruit >= deal.players:
        return 0.0
    mine = deal.hand[deal.seat] & cards_of(fruit)
    theirs = count_bits(unseen_cards(deal) & cards_of(fruit)) / (deal.players - 1)
    value = early * (w.trump_length * count_bits(mine) - w.their_trumps * theirs)
    if sellers_on(deal, fruit, deal.seat) > 0 and _stall_lead(deal, fruit) >= 0:
        value += w.marker_prize * (1.0 - early)
    return value


@rule
def _danger(deal: Deal, w: Weights, card: Card) -> Value:
    """How likely a card is to force a trick on a seat that wants none."""
    unseen = unseen_cards(deal) & cards_of(fruit_of(card))
    lower = count_bits(unseen & ~above(card)) / max(count_bits(unseen), 1)
    guards = count_bits(deal.hand[deal.seat] & cards_of(fruit_of(card)) & (just(card) - 1))
    danger = lower * (lower + w.danger_low) / (1.0 + abs(w.danger_guarded) * guards)
    return danger * w.danger_trump + w.danger_any_trump if fruit_of(card) == deal.trump else danger


@rule
def _goes_for_bonus(deal: Deal, w: Weights) -> Truth:
    if not (deal.abstain_bonus and abstains(deal, deal.seat)):
        return False
    hand, danger = deal.hand[deal.seat], 0.0
    while hand:
        danger += _danger(deal, w, lowest(hand))
        hand &= hand - 1
    return danger < w.ducks_below + w.ducks_on * deal.trick_count


@rule
def _duck(deal: Deal, w: Weights, move: Move) -> Value:
    """Shed the most dangerous card that will not win. The marker loses the lead for free."""
    if move == SELLER:
        return -float(w.duck_risk)
    if move >= CARDS:
        held = deal.hand[deal.seat] & cards_of(move - MARKER)
        return w.duck_marker - count_bits(held)
    return _danger(deal, w, move) - w.duck_risk * _win_chance(deal, w, move) * w.duck_fear


@rule
def heuristic(deal: Deal, w: Weights, move: Move) -> Value:
    if _goes_for_bonus(deal, w):
        return _duck(deal, w, move)
    early = (tricks_left(deal) - 1) / (RANKS - 1)
    if move < CARDS:
        return _card(deal, w, move, early)
    if move == SELLER:
        return _seller(deal, w, early)
    moved = _as_trump(deal, w, move - MARKER, early) - _as_trump(deal, w, deal.trump, early)
    moved += w.marker + w.marker_early * early
    return moved


@rule
def move_to_avoid(deal: Deal, w: Weights, move: Move) -> Value:
    """For coaching self-play: on a hand weak enough for the bonus, the move that would throw it away."""
    return 0.0 if move == SELLER and _goes_for_bonus(deal, w) else -math.inf
