"""A fixed panel of tables and opponents, so that two people's figures can be compared."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from tindahan_env.agents.entrants import AgentLike, Entrant
from tindahan_env.core.games import game_named
from tindahan_env.eval.arena.evaluation import evaluate
from tindahan_env.eval.arena.runs import Progress
from tindahan_env.eval.reports.text import players_and_rules
from tindahan_env.eval.results import BenchmarkResult, EvalResult, PanelRow, Reported
from tindahan_env.support import defaults

PANEL = 1  # any change to what follows is a new version
_SEED = 1
_OPPONENTS = ("heuristic-v1", "pretrained-v4")  # at every number of players. The first also plays under the house rules
_HOUSE_RULES: dict[str, list[dict[str, Any]]] = {
    "tindahan": [{"card_penalty": 3}, {"stall_prizes": [0, 0]}],
    "bastos": [{"start_value": -2}, {"trump_cost": 3}],
}


@dataclass(frozen=True, eq=False)
class Benchmark(Reported[BenchmarkResult]):
    """What `benchmark` found: a row for each table of the panel, with its `margin` and `ci95`."""

    rows: list[PanelRow]


def _notes(results: list[EvalResult]) -> Iterator[str]:
    """Each note once, with the tables that it is about unless it is about them all."""
    tables = [players_and_rules(one) for one in results]
    for note in dict.fromkeys(note for one in results for note in one["notes"]):
        own = dict.fromkeys(table for table, one in zip(tables, results, strict=True) if note in one["notes"])
        yield note if len(own) == len(set(tables)) else f"At {' and at '.join(own)}: {note}"


def benchmark(
    agent: AgentLike | Entrant,
    game: str = defaults.GAME,
    *,
    deals: int = defaults.PANEL_DEALS,
    workers: int = 1,
    progress: Progress | None = None,
) -> Benchmark:
    """Measure `agent` at every table of the panel. With fewer `deals`, for a slow agent, it plays the first of each."""
    game = game_named(game).name
    tables: list[Any] = [(players, {}, opponent) for players in game_named(game).players for opponent in _OPPONENTS]
    tables += [(defaults.PLAYERS, rules, _OPPONENTS[0]) for rules in _HOUSE_RULES.get(game, ())]
    results = []
    for players, rules, opponent in tables:
        results.append(evaluate(agent, opponent, game, players, deals, _SEED, rules=rules, workers=workers).to_dict())
        if progress:
            progress(len(results), len(tables))
    rows: Any = [
        {
            "opponent": one["agents"][1]["name"],
            **{key: dict(one)[key] for key in PanelRow.__annotations__ if key in one},
        }
        for one in results
    ]
    first, hashes = results[0], {name: sha for one in results for name, sha in one["agents"][0]["sha256"].items()}
    found = BenchmarkResult(
        version=first["version"],
        kind="benchmark",
        package=first["package"],
        panel=PANEL,
        game=game,
        deals=first["deals"],
        agents=[first["agents"][0] | {"sha256": hashes}],
        notes=[*_notes(results)],
        rows=rows,
    )
    return Benchmark(found, rows)
