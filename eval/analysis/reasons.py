"""Why one move is better than another, as one sentence."""

import numpy as np

from tindahan_env.core.engine.primitives import Deal
from tindahan_env.core.setup import Setup
from tindahan_env.eval.analysis.wording import wording_of
from tindahan_env.support.games import GAME_NAMES
from tindahan_env.support.types import Floats

WORDINGS = {name: wording_of(name) for name in GAME_NAMES}
_LEAST_POINTS = 0.05  # less would print as 0.0
_LEAST_SHARE = 0.25  # of the largest difference
_LEAST_WIN = 0.0005
_MOST_CLAUSES = 3


def reason(setup: Setup, deal: Deal, better: int, worse: int, gains: Floats, win: float = 0.0) -> str:
    """`gains` is how far `better` is ahead in each part of the score, and `win` in the chance of winning the match."""
    wording = wording_of(setup.name)
    least = max(_LEAST_POINTS, _LEAST_SHARE * np.abs(gains).max())
    largest = [part for part in np.argsort(-np.abs(gains), kind="stable") if abs(gains[part]) >= least]
    good = [f"wins the match more often ({win:+.1%})"] if win >= _LEAST_WIN else []
    bad: list[str] = []
    for part in largest[: _MOST_CLAUSES - len(good)]:
        name = setup.game.score_parts[part]
        gaining, losing = wording.phrases.get(name, (f"gains in {name}", f"loses in {name}"))
        clauses, phrase = (good, gaining) if gains[part] > 0 else (bad, losing)
        clauses.append(f"{phrase} ({gains[part]:+.1f})")
    said = ", but ".join(" and ".join(clauses) for clauses in (good, bad) if clauses)
    this, that = (wording.subject(deal, move) or setup.game.move_names[move] for move in (better, worse))
    return f"Compared with {that}, {this} {said or 'comes out about the same'}."
