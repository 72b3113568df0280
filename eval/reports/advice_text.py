"""Advice in words and tables."""

import numpy as np

from tindahan_env.eval.reports.summary import Bar, Scale, Section, Summary
from tindahan_env.eval.reports.text import table_of
from tindahan_env.eval.results import AdviceResult
from tindahan_env.eval.statistics import Z95
from tindahan_env.formats.moves import move_name, move_number
from tindahan_env.support.errors import InputError

_TELLING = 0.2  # how far a card's chance of being in a hand must be from that of any unseen card
_MOST_CARDS = 8


def why_not(advice: AdviceResult, move: str) -> str:
    name = move_name(move_number(move, advice["game"]), advice["game"])
    if name not in advice["why_not"]:
        raise InputError(f"{name} is not legal here. Ask about one of {', '.join(advice['why_not'])}.")
    return advice["why_not"][name]


def _moves(advice: AdviceResult) -> Section:
    moves = advice["moves"]
    in_match, is_decided = "totals" in advice, {move.get("win") for move in moves} in ({0}, {1})
    is_tie = sum(move["close"] for move in moves) > 1
    parts = [part for part in moves[0]["parts"] if any(abs(move["parts"][part]) >= 0.05 for move in moves)]
    rows = [["move", *(["win"] if in_match else []), "margin", "behind the best", *parts]]
    for place, move in enumerate(moves):
        rows.append(
            [
                move["move"] + " =" * (move["close"] and is_tie),
                *([f"{move['win']:.1%} ± {Z95 * move['win_error']:.1%}"] if in_match else []),
                f"{move['value']:+.2f} ± {Z95 * move['error']:.2f}",
                f"{move['cost']:z.2f} ± {Z95 * move['cost_error']:.2f}" if place else "",
                *(f"{move['parts'][part]:+z.1f}" for part in parts),
            ]
        )
    title = "Chance of winning the match, and expected margin in this deal" if in_match else "Expected margin"
    decided = ["The match is as good as decided, so the moves are ranked by margin."] if is_decided else []
    equal = ["The moves marked = are equal, as far as this search can tell."] if is_tie else []
    gaps = ((one["move"], -one["cost"], Z95 * one["cost_error"]) for one in moves)
    bars = [Bar(move, gap, gap - half, gap + half) for move, gap, half in gaps]
    title = f"{title}, with 95% intervals, and where the margin comes from"
    return Section(title, rows, bars, [*equal, *decided, advice["why"]], Scale("points beside the first move"))


def _cards(advice: AdviceResult) -> Section:
    """Only the cards that the play has made much likelier in one place than the size of the hands would."""
    if not advice["unseen"]:
        return Section("You have seen every card.")
    cards, chances = list(advice["unseen"]), np.array(list(advice["unseen"].values()))
    columns = {f"player_{other}": column for other, column in enumerate(chances.T) if other != advice["seat"]}
    if (rest := 1 - chances.sum(axis=1)).max() > 1e-6:
        columns["out of play"] = rest.clip(0)
    table = np.column_stack(list(columns.values()))
    surprise = np.abs(table - table.mean(axis=0)).max(axis=1)
    shown = sorted(card for card in np.argsort(-surprise, kind="stable")[:_MOST_CARDS] if surprise[card] >= _TELLING)
    if not shown:
        return Section("The play so far says little about where the unseen cards are.")
    rows = [["card", *columns], *([cards[card], *(f"{chance:.0%}" for chance in table[card])] for card in shown)]
    return Section("The unseen cards that the play says most about (--json has them all)", rows)


def _opponents(advice: AdviceResult) -> str:
    likeliest = {seat: max(own, key=own.__getitem__) for seat, own in enumerate(advice["opponents"]) if own}
    each = [f"{name} (player_{seat})" for seat, name in likeliest.items()]
    kinds = set(likeliest.values())
    return f"The others are taken to play most like {', '.join(kinds if len(kinds) == 1 else each)}."


def advice_summary(advice: AdviceResult) -> Summary:
    trump = f"{advice['trump']} is trump" if advice["trump"] else "there is no trump"
    opening = [f"{table_of(advice)}. You are player_{advice['seat']}, and {trump}."]
    if "totals" in advice:
        totals, to_come = " ".join(map(str, advice["totals"])), advice["players"] - 1 - advice["deal"]
        when = f"{to_come} more will follow this one" if to_come else "this is the last"
        opening.append(f"The totals are {totals} after {advice['deal']} of {advice['players']} deals, and {when}.")
    worlds = f"{'up to ' * advice['quick']}{advice['worlds']} worlds"
    settings = f"By {advice['judge']}, in {worlds}, seed {advice['seed']}. --worlds sets how many."
    return Summary(
        advice, opening[0], [], [*opening[1:], _opponents(advice)], [], [_moves(advice), _cards(advice)], settings
    )
