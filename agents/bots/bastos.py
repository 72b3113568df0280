"""The greedy and heuristic bots for Bastos. Each function gives one move a value."""

from tindahan_env.agents.bots.counting import holds_one, strength
from tindahan_env.agents.bots.loops import Value, Weights
from tindahan_env.core.cardplay.cards import (
    FRUITS,
    NONE,
    RANKS,
    Card,
    Cards,
    Fruit,
    Move,
    above,
    cards_of,
    fruit_of,
    just,
    lowest,
)
from tindahan_env.core.cardplay.tricks import cards_beating, clockwise
from tindahan_env.core.engine.primitives import Deal, Int, Truth, count_bits, has_bit, rule
from tindahan_env.core.games.bastos.rules import (
    CHANGING,
    DECLARE,
    DECLARING,
    LAYING,
    LOWER,
    RAISE,
    RANKS_USED,
    bastos_fruit,
    best_card,
    cards_won,
    nobodys_bastos,
    shifted_value,
)
from tindahan_env.core.runtime.worlds import unseen_cards


@rule
def _heads_trick(deal: Deal, card: Card) -> Truth:
    counts = fruit_of(card) != bastos_fruit(deal, deal.seat)
    return counts and has_bit(cards_beating(deal, best_card(deal)), card)


@rule
def _worth(deal: Deal, cards: Cards) -> Int:
    """What some cards would score at today's values. It can be less than nothing."""
    worth = 0
    for fruit in range(FRUITS):
        worth += count_bits(cards & cards_of(fruit)) * deal.values[fruit]
    return worth


@rule
def _change(move: Move) -> tuple[Fruit, int]:
    return (move - RAISE) % FRUITS, 1 if move < LOWER else -1


@rule
def greedy(deal: Deal, _: Weights, move: Move) -> Value:
    """The points that a move takes now. It heads a trick with its highest card, and otherwise sheds its lowest."""
    if deal.phase == CHANGING:
        fruit, step = _change(move)
        return float(step * cards_won(deal, deal.seat, fruit))
    if deal.phase == DECLARING:
        return float(_worth(deal, deal.on_table)) if move == DECLARE else 0.5
    rank = move % RANKS / 100
    if deal.phase != LAYING and _heads_trick(deal, move):
        return _worth(deal, deal.on_table | just(move)) + rank
    return -rank


@rule
def _holding(deal: Deal, w: Weights, cards: Cards) -> Value:
    """The summed strength of some of the seat's cards."""
    total = 0.0
    while cards:
        total += strength(deal, lowest(cards), w.decay)
        cards &= cards - 1
    return total


@rule
def _lay(deal: Deal, w: Weights, card: Card) -> Value:
    """The rest of this fruit will never win, and it gains value for the others: pick a short, weak one."""
    rest = deal.hand[deal.seat] & cards_of(fruit_of(card)) & ~just(card)
    length = count_bits(rest)
    value = w.lay_length * length + w.lay_long * length * length - w.lay_strength * _holding(deal, w, rest)
    value += w.lay_void * (length == 0) + w.lay_rank * (card % RANKS) - w.lay_top * strength(deal, card, w.decay)
    return value


@rule
def _stake(deal: Deal, w: Weights, fruit: Fruit) -> Value:
    """The margin that a step up in a fruit's value brings: from the cards won, and those likely to be."""
    stake, rivals = float(cards_won(deal, deal.seat, fruit)), 0
    for place in range(1, deal.players):
        other = clockwise(deal, deal.seat, place)
        stake -= cards_won(deal, other, fruit) / (deal.players - 1)
        rivals += bastos_fruit(deal, other) != fruit
    mine = deal.hand[deal.seat] & cards_of(fruit)
    out = count_bits(deal.deck & ~deal.shown & cards_of(fruit)) + count_bits(deal.on_table & cards_of(fruit))
    if fruit == bastos_fruit(deal, deal.seat):
        stake -= w.stake_own_bastos * out
    else:
        stake += (w.stake_strength * _holding(deal, w, mine) + w.stake_length * count_bits(mine)) * out / RANKS_USED
        stake -= (w.stake_rivals * rivals + w.stake_out) * out / RANKS_USED
    return stake


@rule
def _win_chance(deal: Deal, w: Weights, card: Card, trump: Fruit) -> Value:
    """The chance that a card which heads the trick holds, by the cards, voids and bastos of the seats to come."""
    fruit = fruit_of(card)
    led = fruit if deal.led == NONE else deal.led
    chance = 1.0
    for place in range(1, deal.players - deal.acted):
        other = clockwise(deal, deal.seat, place)
        theirs = bastos_fruit(deal, other)
        threat = 0.0
        if theirs != led and (fruit == led or fruit != trump):
            threat = w.overtakes * holds_one(deal, other, led, above(card) if fruit == led else deal.deck)
        is_void = 1.0 - holds_one(deal, other, led, deal.deck)
        if trump == NONE:
            threat += w.declares * is_void
        elif trump not in (led, theirs):
            threat += (
                w.trumps_in * is_void * holds_one(deal, other, trump, above(card) if fruit == trump else deal.deck)
            )
        chance *= 1.0 - min(max(threat, 0.0), 1.0)
    return chance


@rule
def _trick_margin(deal: Deal, w: Weights, card: Card, winning: float) -> Value:
    """A trick that the seat does not take counts, shared out, against it."""
    led = fruit_of(card) if deal.led == NONE else deal.led
    to_come = deal.players - deal.acted - 1
    worth = _worth(deal, deal.on_table | just(card)) + to_come * (w.follows * deal.values[led] + w.to_come)
    return winning * (worth + w.any_trick * deal.players) - (1.0 - winning) * worth * w.feeds


@rule
def _card(deal: Deal, w: Weights, card: Card) -> Value:
    hand, fruit = deal.hand[deal.seat], fruit_of(card)
    off_fruit = deal.led not in (NONE, fruit)
    winning = _win_chance(deal, w, card, deal.trump) if _heads_trick(deal, card) else 0.0
    value = _trick_margin(deal, w, card, winning)
    if off_fruit and deal.trump == NONE and nobodys_bastos(deal, fruit):
        value = max(value, _declaration(deal, w, card))

    early = (deal.hand_size[deal.seat] - 1) / RANKS
    length = count_bits(hand & cards_of(fruit))
    if fruit == bastos_fruit(deal, deal.seat):
        value += w.sheds_bastos + w.sheds_bastos_value * deal.values[fruit]
        return value + (w.changes_value + w.changes_early * early if deal.led == NONE else 0.0)
    high = strength(deal, card, w.decay)
    value -= high * (w.keeps_high + w.keeps_high_early * early + w.keeps_value * deal.values[fruit])
    if fruit == deal.trump:
        value -= (w.keeps_trump + w.keeps_high_trump * high) * early
    else:
        value += w.makes_void * early / length
    if deal.led == NONE:
        value += w.leads_long * length + w.leads_value * deal.values[fruit]
    return value


@rule
def _declaration(deal: Deal, w: Weights, card: Card) -> Value:
    """This trick, the tricks that the seat's length in the fruit will bring, and the cost to the fruit's value."""
    fruit = fruit_of(card)
    mine = deal.hand[deal.seat] & cards_of(fruit) & ~just(card)
    theirs = count_bits(unseen_cards(deal) & cards_of(fruit)) / (deal.players - 1)
    edge = w.trump_length * count_bits(mine) + w.trump_strength * _holding(deal, w, mine) - w.their_trumps * theirs
    out = deal.deck & ~deal.shown
    per_card = _worth(deal, out) / max(count_bits(out), 1)
    winning = 0.0 if deal.on_table & above(card) else _win_chance(deal, w, card, fruit)
    fall = deal.values[fruit] - shifted_value(deal, fruit, -deal.trump_cost)
    value = _trick_margin(deal, w, card, winning) + edge * (per_card + w.trump_always) + w.declare
    return value - fall * _stake(deal, w, fruit)


@rule
def heuristic(deal: Deal, w: Weights, move: Move) -> Value:
    if deal.phase == LAYING:
        return _lay(deal, w, move)
    if deal.phase == CHANGING:
        fruit, step = _change(move)
        return step * _stake(deal, w, fruit)
    if deal.phase == DECLARING:
        card = deal.trick[deal.seat]
        if move == DECLARE:
            return _declaration(deal, w, card)
        return _trick_margin(deal, w, card, _win_chance(deal, w, card, NONE) if best_card(deal) == card else 0.0)
    return _card(deal, w, move)
