"""What a seat sees of Tindahan. A change here is a new environment version."""

from tindahan_env.core.cardplay.cards import FRUITS, SEATS, Seat
from tindahan_env.core.cardplay.observation import Layout, Part, observe_tricks
from tindahan_env.core.cardplay.tricks import clockwise, top_card
from tindahan_env.core.engine.primitives import Deal, Slots, at, one_if, put, rule
from tindahan_env.core.games.tindahan.rules import MARKER, MOST_SELLERS, SELLER, abstains, sellers_on, stall_count

LAYOUT = Layout(
    version=0,
    fruit_parts=(
        Part("stall", 1, "the fruit has a stall"),
        Part("sellers", SEATS, "each seat's sellers on the stall", high=MOST_SELLERS),
    ),
    overall_parts=(
        Part("sellers_left", SEATS, "sellers not yet placed", high=MOST_SELLERS),
        Part("placed_seller", SEATS, "the seats that placed a seller in this trick"),
        Part("abstaining", SEATS, "the seats with no trick and no seller so far"),
        Part("marker_moved", 1, "the leader moved the marker in this trick"),
    ),
)
_FRUIT, _OVERALL, _FRUIT_SIZE = LAYOUT.in_fruit, LAYOUT.in_overall, LAYOUT.fruit_size


@rule
def observe(deal: Deal, seat: Seat, out: Slots) -> None:
    observe_tricks(deal, seat, out, _FRUIT_SIZE, top_card(deal, deal.on_table), 0)
    overall = FRUITS * _FRUIT_SIZE
    put(out, overall + _OVERALL.marker_moved, one_if(at(deal.trick, deal.leader) >= MARKER))
    for fruit in range(FRUITS):
        put(out, fruit * _FRUIT_SIZE + _FRUIT.stall, one_if(fruit < stall_count(deal)))
    for place in range(deal.players):
        other = clockwise(deal, seat, place)
        for fruit in range(FRUITS):
            put(out, fruit * _FRUIT_SIZE + _FRUIT.sellers + place, sellers_on(deal, fruit, other))
        put(out, overall + _OVERALL.sellers_left + place, at(deal.sellers_left, other))
        put(out, overall + _OVERALL.placed_seller + place, one_if(at(deal.trick, other) == SELLER))
        put(out, overall + _OVERALL.abstaining + place, one_if(abstains(deal, other)))
