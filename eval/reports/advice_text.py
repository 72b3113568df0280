"""Advice as terminal text."""

from collections.abc import Mapping, Sequence

import numpy as np

from tindahan_env.eval.reports.text import aligned, table_of
from tindahan_env.eval.results import AdviceResult, AdvisedMove

_QUICK_NOTE = (
    "\nThis was a quick look: the network's critic judged the end of the deal, and its own errors are not counted."
    "\nAdd --worlds 500 to play that many deals to the end."
)


def may_be_best(move: AdvisedMove) -> bool:
    return move["cost"] <= 2 * move["cost_error"] + 1e-9


def _move_rows(moves: Sequence[AdvisedMove]) -> list[list[str]]:
    rows = [["move", "margin", "behind the best", ""]]
    for place, move in enumerate(moves):
        behind = f"{move['cost']:.2f} +/- {move['cost_error']:.2f}" if place else ""
        note = "may be as good" if place and may_be_best(move) else ""
        rows.append([move["move"], f"{move['value']:+.2f} +/- {move['error']:.2f}", behind, note])
    return rows


def _unseen_rows(unseen: Mapping[str, list[float]], seat: int) -> list[list[str]]:
    if not unseen:
        return [["none are left"]]
    chances = np.array(list(unseen.values()))
    columns = {f"player_{other}": column for other, column in enumerate(chances.T) if other != seat}
    if (rest := 1 - chances.sum(axis=1)).max() > 1e-6:
        columns["out of play"] = rest.clip(0)
    cells = [[f"{chance:.0%}" for chance in row] for row in zip(*columns.values(), strict=True)]
    return [["card", *columns], *([card, *row] for card, row in zip(unseen, cells, strict=True))]


def advice_text(advice: AdviceResult) -> str:
    trump = f"{advice['trump']} is trump" if advice["trump"] else "there is no trump"
    blocks = [
        [f"{table_of(advice)}. You are player_{advice['seat']}, and {trump}."],
        ["Expected margin, +/- one standard error", *aligned(_move_rows(advice["moves"]))],
        [
            f"Where the unseen cards probably are, to about {advice['worlds'] ** -0.5:.0%}",
            *aligned(_unseen_rows(advice["unseen"], advice["seat"])),
        ],
        [f"By {advice['judge']}, seed {advice['seed']}.{_QUICK_NOTE if advice['quick'] else ''}"],
    ]
    return "\n\n".join("\n".join(line.rstrip() for line in block) for block in blocks)
