"""What each legal move of one position is worth. Importing this module loads torch."""

import numpy as np

from tindahan_env.agents.protocols import NeuralAgent
from tindahan_env.agents.search.matches import SAMPLE_DEALS
from tindahan_env.agents.search.playouts import Trial, mean_and_error
from tindahan_env.agents.search.table import Table
from tindahan_env.core.cardplay.cards import CARD_NAMES, NONE
from tindahan_env.core.rows import deals_of
from tindahan_env.core.view import View
from tindahan_env.eval.analysis.reasons import reason
from tindahan_env.eval.reports.advice_text import may_be_best
from tindahan_env.eval.results import AdviceResult, AdvisedMove, header_of
from tindahan_env.render.scene import trump_name
from tindahan_env.support.types import Floats

_WORK = 14_000  # for a hint: about how many positions the network may look at
_FEWEST_WORLDS, _MOST_WORLDS = 16, 256
_WIN_DIGITS = 3  # moves whose chances of winning agree this far are ranked by margin


def _worlds_for_a_hint(view: View) -> int:
    """As many as fit a fixed amount of work. A time limit would not give the same hint twice."""
    weighing = 0.5 * (view.movers != NONE).sum()  # the others' choices so far, replayed in three worlds of four
    playing = view.action_mask().sum() * view.hand_sizes.sum()  # the forced moves about offset those that play no card
    return int(np.clip(_WORK / (playing + weighing), _FEWEST_WORLDS, _MOST_WORLDS))


def _steadied(trial: Trial, outcomes: Floats) -> Floats:
    """`outcomes` of the worlds' ends, by move and world, with the luck that the critic can see past taken out.

    The critic gives only a margin, but one with less noise than the end's. The gap between the two is a control
    variate, whose coefficient comes from regressing the outcome on the margin. The parts' coefficients sum to 1.
    """
    ends = trial.parts.sum(axis=2)
    centred = ends - (ends @ trial.weights)[:, None]
    variance = (centred**2 @ trial.weights).sum()
    slope = ((centred * outcomes) @ trial.weights).sum() / variance if variance > 1e-9 else 0.0
    steadier: Floats = outcomes + slope * (trial.margins - ends)
    return steadier


def _note_wins(moves: list[AdvisedMove], table: Table, trial: Trial) -> Floats:
    """Fill in each move's chance of winning the match, and return the chances by move and world."""
    wins, now = _steadied(trial, table.wins(trial)), table.seen.state_of(0)
    chances, errors = mean_and_error(wins, trial.weights)
    chances = chances.clip(0, 1)
    if now.deal + 1 < now.deals:  # the deals to come are a sample too
        errors = np.sqrt(errors**2 + chances * (1 - chances) / SAMPLE_DEALS)
    for move, chance, error in zip(moves, chances.round(_WIN_DIGITS).tolist(), errors.tolist(), strict=True):
        move["win"], move["win_error"] = chance, error
    return wins


def _unseen(table: Table, view: View, count: int) -> dict[str, list[float]]:
    worlds, _, weights = table.worlds("cards", table.seen.all_rows, max(count, _MOST_WORLDS))  # they cost no play
    held = np.tensordot(weights, worlds.hands(), axes=1).round(9)
    return {CARD_NAMES[card]: held[:, card].tolist() for card in np.flatnonzero(view.unseen[0])}


def ranking(network: NeuralAgent, view: View, worlds: int | None, seed: int) -> AdviceResult:
    """Without `worlds` it is a quick look, in which the critic gives the margins and the worlds' ends split them."""
    seen, count = deals_of(view), worlds or _worlds_for_a_hint(view)
    setup, table, legal = seen.setup, Table(network, seen, count, seed), np.flatnonzero(seen.masks()[0])
    (trial,) = table.trials("advice", seen.masks(), count, quick=worlds is None, split=True)
    by_part = np.array([_steadied(trial, part) for part in np.moveaxis(trial.parts, 2, 0)])
    margins, parts = by_part.sum(axis=0), (by_part @ trial.weights).T
    moves = [
        AdvisedMove(
            move=setup.game.move_names[move],
            value=float(value),
            error=float(error),
            cost=0.0,
            cost_error=0.0,
            parts=dict(zip(setup.game.score_parts, its_parts.tolist(), strict=True)),
        )
        for move, value, error, its_parts in zip(legal, *mean_and_error(margins, trial.weights), parts, strict=True)
    ]
    wins = _note_wins(moves, table, trial) if setup.match else np.zeros_like(margins)
    best, *rest = sorted(range(len(moves)), key=lambda one: (-moves[one].get("win", 0.0), -moves[one]["value"]))
    costs, cost_errors = mean_and_error(margins[best] - margins, trial.weights)
    _, win_errors = mean_and_error(wins[best] - wins, trial.weights)
    for one, move in enumerate(moves):
        move["cost"], move["cost_error"] = float(costs[one]), float(cost_errors[one])
        if setup.match:
            move["win_cost_error"] = float(win_errors[one])

    why = f"{moves[best]['move']} is the only legal move."
    if rest:
        worse = next((one for one in rest if not may_be_best(moves[one], moves[best])), rest[-1])
        win = moves[best].get("win", 0.0) - moves[worse].get("win", 0.0)
        why = reason(setup, seen.state_of(0), legal[best], legal[worse], parts[best] - parts[worse], win)
    document: AdviceResult = {
        **header_of("advice", setup, seed),  # type: ignore[typeddict-item]  # the keys of a match follow
        "seat": int(view.seat[0]),
        "trump": trump_name(seen.state_of(0)),
        "judge": network.name,
        "worlds": count,
        "quick": worlds is None,
        "moves": [moves[one] for one in (best, *rest)],
        "why": why,
        "unseen": _unseen(table, view, count),
    }
    if setup.match:
        document["totals"], document["deal"] = view.totals[0].tolist(), int(view.deal[0])
    return document
