"""Is a new bot better than the old one? Play until the answer is clear."""

from dataclasses import dataclass, replace

import numpy as np

from tindahan_env.agents.entrants import AgentLike, Entrant
from tindahan_env.core.cardplay.game import Rules
from tindahan_env.core.setup import Setup
from tindahan_env.eval.arena.performance import Performance
from tindahan_env.eval.arena.runs import Progress, running
from tindahan_env.eval.arena.sequential_test import SequentialTest, after_stopping
from tindahan_env.eval.arena.tasks import one_against_all
from tindahan_env.eval.results import CompareResult, Reported
from tindahan_env.support import defaults
from tindahan_env.support.types import PathLike

LOOK_EVERY = 50  # deals
_LOOKS_IN_A_LARGE_TASK = 4


@dataclass(frozen=True, eq=False)
class Comparison(Reported[CompareResult]):
    """What `compare` found: the verdict, and how much the new bot gains over the old."""

    verdict: str  # "better" or "not better", with `no_worse` "no worse" or "worse"; or "undecided"
    margin: float  # the new bot's margin less the old one's
    ci95: tuple[float, float]
    deals: int


def compare(
    new: AgentLike | Entrant,
    old: AgentLike | Entrant,
    against: AgentLike | Entrant | None = None,
    *,
    game: str = defaults.GAME,
    num_players: int = defaults.PLAYERS,
    seed: int = 0,
    rules: Rules | None = None,
    match: bool = False,
    no_worse: bool = False,
    by: str = defaults.COMPARE_BY,
    min_margin: float | None = None,
    alpha: float = defaults.ALPHA,
    beta: float = defaults.BETA,
    min_deals: int = defaults.MIN_DEALS,
    max_deals: int = defaults.MAX_DEALS,
    workers: int = 1,
    ray: str | None = None,
    record: PathLike | None = None,
    progress: Progress | None = None,
) -> Comparison:
    """A sequential test. Both bots take the same seats in the same deals, at a table of `against` (by default `old`).

    An equal bot is called better at a rate of at most `alpha`. One that gains `min_margin` is called not better at a
    rate of at most `beta`. With `no_worse`, one that loses `min_margin` is called no worse at a rate of at most
    `alpha`, and an equal one worse at a rate of at most `beta`. `min_margin` is by default 0.1 points, or with
    `by="win"` a share of 0.01 of the wins.
    """
    setup = Setup.checked(game, num_players, rules, match)
    test = SequentialTest.checked(min_margin, alpha, beta, min_deals, max_deals, no_worse, by)
    entrants = [new, old] if against is None else [new, old, against]
    players = setup.players
    tables = np.concatenate([one_against_all(bot, len(entrants) - 1, players) for bot in (0, 1)])
    news, olds, gains, trace = [], [], np.empty(0), []
    with running(entrants, setup, seed, workers, record, progress, ray) as run:
        size = LOOK_EVERY * (_LOOKS_IN_A_LARGE_TASK if run.lineup.wants_large_batches else 1)
        for outcome in run.outcomes(tables, test.max_deals, size, LOOK_EVERY):
            news.append(Performance.of(outcome.parts[:, :players], setup))
            olds.append(Performance.of(outcome.parts[:, players:], setup))
            gain = news[-1].less(olds[-1])
            gains = np.append(gains, gain.wins if test.by == "win" else gain.margins)
            trace.append([len(gains), test.evidence(gains)])
            if verdict := test.verdict(gains):
                break
        assert verdict
        first = Performance.joined(news, run.lineup.are_same(0, -1))
        second = Performance.joined(olds, run.lineup.are_same(1, -1))
        gain = replace(first.less(second), is_mirror=run.lineup.are_same(0, 1))
        wins = gain.win_gain(setup)
        found: CompareResult = {  # type: ignore[typeddict-item]  # the widened figures have the rest
            **run.arena_header("compare", gain.notes(setup)),
            "verdict": verdict,
            **after_stopping({**gain.margin_by_part(setup), "win_gain": wins.mean, "win_gain_ci95": wins.interval}),
            "new": first.margin_and_wins(setup),
            "old": second.margin_and_wins(setup),
            "test": test.trace(trace),
        }
    low, high = found["ci95"]
    return Comparison(found, verdict, found["margin"], (low, high), run.deals)
