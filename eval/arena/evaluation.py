"""One agent against a table of another."""

from dataclasses import dataclass, field

from tindahan_env.agents.entrants import AgentLike, Entrant
from tindahan_env.core.cardplay.game import Rules
from tindahan_env.core.setup import Setup
from tindahan_env.eval.arena.performance import Performance
from tindahan_env.eval.arena.runs import Progress, running
from tindahan_env.eval.arena.tasks import one_against_all, task_size
from tindahan_env.eval.results import EvalResult, Reported
from tindahan_env.support import defaults, limits
from tindahan_env.support.types import Floats, PathLike
from tindahan_env.support.validation import whole_number


@dataclass(frozen=True, eq=False)
class Result(Reported[EvalResult]):
    """What `evaluate` found: points a deal over the mean of the other seats, with a 95% interval."""

    margin: float  # points a deal, or a match, over the mean of the other seats
    ci95: tuple[float, float]
    win_rate: float  # a tie counts as a share of a win
    deals: int
    margins: Floats = field(repr=False)  # one a deal: the mean over its seats


def evaluate(
    agent: AgentLike | Entrant,
    opponent: AgentLike | Entrant,
    game: str = defaults.GAME,
    num_players: int = defaults.PLAYERS,
    deals: int = defaults.EVAL_DEALS,
    seed: int = 0,
    *,
    rules: Rules | None = None,
    match: bool = False,
    workers: int = 1,
    ray: str | None = None,
    record: PathLike | None = None,
    progress: Progress | None = None,
) -> Result:
    """Play every deal with `agent` in every seat and `opponent` in the others. Both are names or live agents.

    With `match=True`, `deals` counts matches. `record` names a file for the deals played.
    """
    setup, deals = Setup.checked(game, num_players, rules, match), whole_number("deals", deals, 2, limits.DEALS)
    tables = one_against_all(0, 1, setup.players)
    with running([agent, opponent], setup, seed, workers, record, progress, ray) as run:
        outcomes = run.outcomes(tables, deals, task_size(deals, len(tables), run.lineup))
        pieces = [Performance.of(outcome.parts, setup) for outcome in outcomes]
        performance = Performance.joined(pieces, run.lineup.are_same(0, 1))
        notes = performance.notes(setup)
        if record is not None and performance.is_mirror:
            notes.append(
                f"An agent against itself plays alike in every seating, so the records hold {setup.players} copies of "
                f"each deal. Those in which {run.lineup.labels[0]} has seat 0 are one of each."
            )
        found: EvalResult = {**run.arena_header("eval", notes), **performance.margin_and_wins(setup)}
    low, high = found["ci95"]
    return Result(found, found["margin"], (low, high), found["win_rate"], deals, performance.margins)
