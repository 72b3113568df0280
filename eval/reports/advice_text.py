"""Advice as terminal text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

QUICK_NOTE = (
    "\nThis was a quick look, whose errors leave out the network's own. --worlds 500 plays that many deals to the end."
)


@dataclass(frozen=True)
class Choice:
    move: str
    value: float  # the expected margin in this deal
    error: float  # its standard error
    cost: float  # how far it is behind the first move
    cost_error: float  # smaller than the errors suggest, since all moves are tried in the same worlds

    @property
    def _is_close(self) -> bool:
        return self.cost <= 2 * self.cost_error + 1e-9


def move_rows(choices: Sequence[Choice]) -> list[list[str]]:
    rows = [["move", "margin", "behind the best", ""]]
    for choice in choices:
        gap = ["", ""] if choice is choices[0] else [f"{choice.cost:.2f} +/- {choice.cost_error:.2f}", ""]
        if choice is not choices[0] and choice._is_close:
            gap[1] = "may be as good"
        rows.append([choice.move, f"{choice.value:+.2f} +/- {choice.error:.2f}", *gap])
    return rows


def unseen_rows(unseen: Mapping[str, list[float]], seat: int) -> list[list[str]]:
    if not unseen:
        return [["none are left"]]
    chances = np.array(list(unseen.values()))
    columns = {f"player_{other}": column for other, column in enumerate(chances.T) if other != seat}
    if (rest := 1 - chances.sum(axis=1)).max() > 1e-6:
        columns["out of play"] = rest.clip(0)
    cells = [[f"{chance:.0%}" for chance in row] for row in zip(*columns.values(), strict=True)]
    return [["card", *columns], *([card, *row] for card, row in zip(unseen, cells, strict=True))]
