"""What each legal move of one position is worth. Importing this module loads torch."""

from functools import partial

import numpy as np

from tindahan_env.agents.search.candidates import representatives
from tindahan_env.agents.search.matches import SAMPLE_DEALS
from tindahan_env.agents.search.table import Table
from tindahan_env.agents.search.trials import TIE_BREAK, Trial
from tindahan_env.core.cardplay.cards import CARD_NAMES
from tindahan_env.core.view import View
from tindahan_env.eval.analysis.reasons import reason
from tindahan_env.eval.results import AdviceResult, AdvisedMove, header_of
from tindahan_env.eval.statistics import Z95
from tindahan_env.render.scene import trump_name
from tindahan_env.support.types import Bools, Floats

PROBES = 512  # at least
FORESIGHT = 3
_WORK = 56_000  # about how many moves the playouts may make. A time limit would not give the same advice twice
_FIRST_WORLDS, _MOST_WORLDS, _CARD_WORLDS = 32, 1024, 512
_RACE_WIDENING = 1.25  # a race keeps the lucky moves, and reads the table less closely; from benchmarks/advice.py
_LEAST_ERROR = 0.03  # points. Even cards that count as one move differ by this much, as the others read them
_WIN_DIGITS = 3  # moves whose chances of winning agree this far are ranked by margin


def worth(trial: Trial) -> Floats:
    return trial.wins + TIE_BREAK * trial.margins


def _close_moves(work: float, trial: Trial) -> tuple[Bools, int]:
    """Double the worlds of the moves that may yet be the best, until `work` playouts have been made."""
    leads, errors = trial.estimates(worth(trial), trial.leader(worth(trial)))
    kept, done = trial.is_in_race & (leads + (Z95 + 0.3) * errors >= 0), trial.margins.shape[1]
    more = min(done, _MOST_WORLDS - done, int(work - np.isfinite(trial.margins).sum()) // kept.sum())
    return kept, more if more >= done // 8 else 0


def raced(table: Table, purpose: str, work: float = _WORK) -> dict[int, Trial]:
    """Every legal move of every row, with the worlds spent on those that are close."""
    playouts, counts = work / table.seen.by_seat("hand_size").sum(axis=1), np.full(len(table.seen), _FIRST_WORLDS)
    legal, tried_for = table.seen.masks(), representatives(View(table.seen), table.logits())
    tried = legal & (tried_for == np.arange(legal.shape[1]))
    found = table.race(purpose, tried, counts, lambda row, trial: _close_moves(playouts[row], trial), FORESIGHT, True)
    return {
        row: trial.expanded_to(np.flatnonzero(legal[row]), tried_for[row, legal[row]]) for row, trial in found.items()
    }


def _anchored(trial: Trial, leader: int, outcomes: Floats) -> Floats:
    """Each move's mean, by its gap to the leader in the worlds that they share."""
    means: Floats = trial.estimates(outcomes)[0][leader] + trial.estimates(outcomes, leader)[0]
    return means


def _moves(table: Table, trial: Trial, is_race: bool) -> list[AdvisedMove]:
    """Best first."""
    setup, now = table.seen.setup, table.seen.state_of(0)
    means = partial(_anchored, trial, trial.leader(worth(trial)))
    values, chances = means(trial.margins), means(trial.wins).clip(0, 1).round(_WIN_DIGITS)
    parts, order = np.transpose([*map(means, np.moveaxis(trial.parts, 2, 0))]), np.lexsort((-values, -chances))
    errors, cost_errors, win_errors, win_cost_errors = (
        (_RACE_WIDENING if is_race else 1) * trial.estimates(outcomes, against)[1]
        for outcomes in (trial.margins, trial.wins)
        for against in (None, order[0])
    )
    if is_race:  # a few worlds may agree on a gap by luck, so count one more in which it is a point off
        least = _LEAST_ERROR + 1 / np.isfinite(trial.margins).sum(axis=1)
        cost_errors[order[1:]] = np.hypot(cost_errors, least)[order[1:]]
    if now.deal + 1 < now.deals:  # the deals to come are a sample too
        win_errors = np.sqrt(win_errors**2 + chances * (1 - chances) / SAMPLE_DEALS)
    moves = []
    for one in order:
        cost, win_cost = values[order[0]] - values[one], chances[order[0]] - chances[one]
        by_win = win_cost > 0 or win_cost_errors[one] > 10**-_WIN_DIGITS
        move = AdvisedMove(
            move=setup.game.move_names[trial.moves[one]],
            value=float(values[one]),
            error=float(errors[one]),
            cost=float(cost),
            cost_error=float(cost_errors[one]),
            close=bool(win_cost <= Z95 * win_cost_errors[one] if by_win else cost <= Z95 * cost_errors[one] + 1e-9),
            parts=dict(zip(setup.game.score_parts, parts[one].tolist(), strict=True)),
        )
        if setup.match:
            move["win"], move["win_error"] = float(chances[one]), float(win_errors[one])
            move["win_cost_error"] = float(win_cost_errors[one])
        moves.append(move)
    return moves


def _compared(table: Table, best: AdvisedMove, other: AdvisedMove) -> str:
    setup, gains = table.seen.setup, np.subtract([*best["parts"].values()], [*other["parts"].values()])
    better, worse = (setup.game.move_names.index(move["move"]) for move in (best, other))
    return reason(setup, table.seen.state_of(0), better, worse, gains, best.get("win", 0.0) - other.get("win", 0.0))


def _why_not(table: Table, best: AdvisedMove, move: AdvisedMove) -> str:
    if move is best:
        return f"{move['move']} is the first choice."
    verdict = "which is too close to call" if move["close"] else "so it is clearly worse"
    gap = f"{move['cost']:z.2f} ± {Z95 * move['cost_error']:.2f} points"
    return f"{move['move']} is {gap} behind {best['move']}, {verdict}. {_compared(table, best, move)}"


def ranking(table: Table, judge: str, view: View, worlds: int | None, seed: int) -> AdviceResult:
    """With `worlds`, every move is played to the end in so many, and the critic has no say."""
    seen, seat = table.seen, int(view.seat[0])
    trial = raced(table, "advice")[0] if worlds is None else dict(table.trials("advice", seen.masks(), worlds))[0]
    best, *rest = moves = _moves(table, trial, is_race=worlds is None)
    worse = next((move for move in rest if not move["close"]), moves[-1])
    held = table.worlds("cards", 0, max(worlds or 0, _CARD_WORLDS))[0].hands().mean(axis=0).round(9)
    document: AdviceResult = {
        **header_of("advice", seen.setup, seed),  # type: ignore[typeddict-item]  # the keys of a match follow
        "seat": seat,
        "trump": trump_name(seen.state_of(0)),
        "judge": judge,
        "worlds": trial.margins.shape[1],
        "quick": worlds is None,
        "moves": moves,
        "why": _compared(table, best, worse) if rest else f"{best['move']} is the only legal move.",
        "why_not": {move["move"]: _why_not(table, best, move) for move in moves},
        "opponents": [
            {} if other == seat else {name: one for name, one in zip(table.kind_names, own, strict=True) if one}
            for other, own in enumerate(table.beliefs(0).kind_chances.round(3).tolist())
        ],
        "unseen": {CARD_NAMES[card]: held[:, card].tolist() for card in np.flatnonzero(view.unseen[0])},
    }
    if seen.setup.match:
        document["totals"], document["deal"] = view.totals[0].tolist(), int(view.deal[0])
    return document
