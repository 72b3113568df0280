"""Advice as terminal text."""

import numpy as np

from tindahan_env.eval.reports.text import aligned, table_of
from tindahan_env.eval.results import AdviceResult, AdvisedMove

_TELLING = 0.2  # how far a card's chance of being in a hand must be from that of any unseen card
_MOST_CARDS = 8
_QUICK_NOTE = (
    "This was a quick look: the network's critic judged the end of the deal, and its own errors are not counted.",
    "Add --worlds 500 to play that many deals to the end.",
)


def may_be_best(move: AdvisedMove, best: AdvisedMove | None = None) -> bool:
    """Whether it is within two standard errors of `best`: in the chance of winning, if that sets them apart."""
    if best and "win" in move and (move["win"] != best["win"] or move["win_cost_error"] > 1e-3):
        return best["win"] - move["win"] <= 2 * move["win_cost_error"]
    return move["cost"] <= 2 * move["cost_error"] + 1e-9


def _moves(advice: AdviceResult) -> list[str]:
    moves = advice["moves"]
    in_match, is_decided = "totals" in advice, {move.get("win") for move in moves} in ({0}, {1})
    parts = [part for part in moves[0]["parts"] if any(abs(move["parts"][part]) >= 0.05 for move in moves)]
    rows = [["move", *(["win"] if in_match else []), "margin", "behind the best", *parts, ""]]
    for place, move in enumerate(moves):
        rows.append(
            [
                move["move"],
                *([f"{move['win']:.1%} +/- {move['win_error']:.1%}"] if in_match else []),
                f"{move['value']:+.2f} +/- {move['error']:.2f}",
                f"{move['cost']:z.2f} +/- {move['cost_error']:.2f}" if place else "",
                *(f"{move['parts'][part]:+z.1f}" for part in parts),
                "may be as good" if place and may_be_best(move, moves[0]) else "",
            ]
        )
    title = "Chance of winning the match, and expected margin in this deal" if in_match else "Expected margin"
    decided = ["The match is as good as decided, so the moves are ranked by margin."] if is_decided else []
    return [
        f"{title}, +/- one standard error, and where the margin comes from",
        *aligned(rows),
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


def advice_text(advice: AdviceResult) -> str:
    trump = f"{advice['trump']} is trump" if advice["trump"] else "there is no trump"
    opening = [f"{table_of(advice)}. You are player_{advice['seat']}, and {trump}."]
    if "totals" in advice:
        totals, to_come = " ".join(map(str, advice["totals"])), advice["players"] - 1 - advice["deal"]
        when = f"{to_come} more will follow this one" if to_come else "this is the last"
        opening.append(f"The totals are {totals} after {advice['deal']} of {advice['players']} deals, and {when}.")
    footer = [f"By {advice['judge']}, in {advice['worlds']} worlds, seed {advice['seed']}."]
    blocks = [opening, _moves(advice), _cards(advice), [*footer, *(_QUICK_NOTE if advice["quick"] else ())]]
    return "\n\n".join("\n".join(line.rstrip() for line in block) for block in blocks if block)
