"""Is a new bot better than the old one? Play until the answer is clear."""

from dataclasses import asdict, dataclass

import numpy as np

from tindahan_env.agents.entrants import AgentLike, Entrant
from tindahan_env.core.cardplay.game import Rules
from tindahan_env.core.setup import Setup
from tindahan_env.eval.arena.performance import Performance
from tindahan_env.eval.arena.runs import Progress, running
from tindahan_env.eval.arena.sequential_test import SequentialTest
from tindahan_env.eval.arena.tasks import one_against_all
from tindahan_env.eval.results import Reported
from tindahan_env.support.types import Document, PathLike

LOOK_EVERY = 50  # deals


@dataclass(frozen=True, eq=False)
class Comparison(Reported):
    verdict: str  # "better", "not better" or "undecided"
    margin: float  # the new bot's margin less the old one's
    ci95: tuple[float, float]
    deals: int


def compare(
    new: AgentLike | Entrant,
    old: AgentLike | Entrant,
    against: AgentLike | Entrant | None = None,
    *,
    game: str = "tindahan",
    num_players: int = 4,
    seed: int = 0,
    rules: Rules | None = None,
    match: bool = False,
    min_margin: float = SequentialTest.min_margin,
    alpha: float = SequentialTest.alpha,
    beta: float = SequentialTest.beta,
    min_deals: int = SequentialTest.min_deals,
    max_deals: int = SequentialTest.max_deals,
    workers: int = 1,
    ray: str | None = None,
    record: PathLike | None = None,
    progress: Progress | None = None,
) -> Comparison:
    """A sequential test. Both bots take the same seats in the same deals, at a table of `against` (by default `old`).

    An equal bot is called better at a rate of at most `alpha`. One that gains `min_margin` is called not better at a
    rate of at most `beta`.
    """
    setup, test = (
        Setup.checked(game, num_players, rules, match),
        SequentialTest(min_margin, alpha, beta, min_deals, max_deals),
    )
    entrants = [new, old] if against is None else [new, old, against]
    players = setup.players
    tables = np.concatenate([one_against_all(bot, len(entrants) - 1, players) for bot in (0, 1)])
    news, olds, gains, trace = [], [], np.empty(0), []
    with running(entrants, setup, seed, workers, record, progress, ray) as run:
        for outcome in run.outcomes(tables, max_deals, LOOK_EVERY):
            news.append(Performance.of(outcome.parts[:, :players], setup))
            olds.append(Performance.of(outcome.parts[:, players:], setup))
            gains = np.append(gains, (news[-1].parts - olds[-1].parts).sum(axis=1) / news[-1].unit)
            trace.append([len(gains), test.evidence(gains)])
            if verdict := test.verdict(gains):
                break
        assert verdict
        first, second = Performance.joined(news), Performance.joined(olds)
        gain = Performance(first.parts - second.parts, first.unit, first.wins - second.wins)
        document: Document = run.document("compare") | {"verdict": verdict, **gain.margin_document(setup)}
        document |= {"new": first.document(setup), "old": second.document(setup)}
        document["test"] = {**asdict(test), "bounds": list(test.bounds), "evidence": trace}
    return Comparison(document, verdict, document["margin"], tuple(document["ci95"]), run.deals)
