"""The bots for the toy game. Both head a trick if they can, and otherwise shed their lowest card."""

from tindahan_env.agents.bots.loops import Value, Weights
from tindahan_env.core.cardplay.cards import RANKS, Move
from tindahan_env.core.cardplay.tricks import cards_beating, top_card
from tindahan_env.core.engine.primitives import Deal, has_bit, rule


@rule
def greedy(deal: Deal, _: Weights, card: Move) -> Value:
    rank = float(card % RANKS)
    return RANKS + rank if has_bit(cards_beating(deal, top_card(deal, deal.on_table)), card) else -rank


heuristic = greedy
