"""Advice as terminal text."""

import numpy as np

from tindahan_env.eval.reports.text import aligned, table_of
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


def _moves(advice: AdviceResult) -> list[str]:
    moves = advice["moves"]
    in_match, is_decided = "totals" in advice, {move.get("win") for move in moves} in ({0}, {1})
    is_tie = sum(move["close"] for move in moves) > 1
    parts = [part for part in moves[0]["parts"] if any(abs(move["parts"][part]) >= 0.05 for move in moves)]
    rows = [["move", *(["win"] if in_match else []), "margin", "behind the best", *parts]]
    for place, move in enumerate(moves):
        rows.append(
            [
                f"{'= ' if move['close'] and is_tie else '  ' * is_tie}{move['move']}",
                *([f"{move['win']:.1%} ± {Z95 * move['win_error']:.1%}"] if in_match else []),
                f"{move['value']:+.2f} ± {Z95 * move['error']:.2f}",
                f"{move['cost']:z.2f} ± {Z95 * move['cost_error']:.2f}" if place else "",
                *(f"{move['parts'][part]:+z.1f}" for part in parts),
            ]
        )
    title = "Chance of winning the match, and expected margin in this deal" if in_match else "Expected margin"
    decided = ["The match is as good as decided, so the moves are ranked by margin."] if is_decided else []
    return [
        f"{title}, with 95% intervals, and where the margin comes from",
        *aligned(rows),
        *(["The moves marked = are equal, as far as this search can tell."] if is_tie else []),
        *decided,
        advice["why"],
    ]


def _cards(advice: AdviceResult) -> list[str]:
    """Only the cards that the play has made much likelier in one place than the size of the hands would."""
    if not advice["unseen"]:
        return []
    cards, chances = list(advice["unseen"]), np.array(list(advice["unseen"].values()))
    columns = {f"player_{other}": column for other, column in enumerate(chances.T) if other != advice["seat"]}
    if (rest := 1 - chances.sum(axis=1)).max() > 1e-6:
        columns["out of play"] = rest.clip(0)
    table = np.column_stack(list(columns.values()))
    surprise = np.abs(table - table.mean(axis=0)).max(axis=1)
    shown = sorted(card for card in np.argsort(-surprise, kind="stable")[:_MOST_CARDS] if surprise[card] >= _TELLING)
    if not shown:
        return ["The play so far says little about where the unseen cards are."]
    rows = [["card", *columns], *([cards[card], *(f"{chance:.0%}" for chance in table[card])] for card in shown)]
    return ["The unseen cards that the play says most about (--json has them all)", *aligned(rows)]


def _opponents(advice: AdviceResult) -> str:
    likeliest = {seat: max(own, key=own.__getitem__) for seat, own in enumerate(advice["opponents"]) if own}
    each = [f"{name} (player_{seat})" for seat, name in likeliest.items()]
    kinds = set(likeliest.values())
    return f"The others are taken to play most like {', '.join(kinds if len(kinds) == 1 else each)}."


def advice_text(advice: AdviceResult) -> str:
    trump = f"{advice['trump']} is trump" if advice["trump"] else "there is no trump"
    opening = [f"{table_of(advice)}. You are player_{advice['seat']}, and {trump}."]
    if "totals" in advice:
        totals, to_come = " ".join(map(str, advice["totals"])), advice["players"] - 1 - advice["deal"]
        when = f"{to_come} more will follow this one" if to_come else "this is the last"
        opening.append(f"The totals are {totals} after {advice['deal']} of {advice['players']} deals, and {when}.")
    worlds = f"{'up to ' * advice['quick']}{advice['worlds']} worlds"
    footer = [_opponents(advice), f"By {advice['judge']}, in {worlds}, seed {advice['seed']}. --worlds sets how many."]
    blocks = [opening, _moves(advice), _cards(advice), footer]
    return "\n\n".join("\n".join(line.rstrip() for line in block) for block in blocks if block)
