"""Tune by the evolution strategy CMA-ES, and then measure the gain on fresh deals."""

import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass, replace
from typing import Any, TypedDict

import numpy as np

from tindahan_env.agents.entrants import AgentLike, Entrant, Identity, Lineup
from tindahan_env.agents.external.faults import legal_moves
from tindahan_env.agents.names import ProgramName
from tindahan_env.core.cardplay.game import Rules
from tindahan_env.core.engine.rng import stream
from tindahan_env.core.setup import Setup
from tindahan_env.eval.arena.checks import sample_positions
from tindahan_env.eval.arena.performance import Performance
from tindahan_env.eval.arena.runs import Progress, Run, running
from tindahan_env.eval.arena.tasks import Task, one_against_all, task_size
from tindahan_env.eval.results import Reported, TuneResult
from tindahan_env.eval.tuning.space import Space, with_settings
from tindahan_env.formats.run_folder import RunFolder
from tindahan_env.formats.stored import Format
from tindahan_env.support import defaults, limits
from tindahan_env.support.errors import InputError
from tindahan_env.support.files import write_json
from tindahan_env.support.reading import read_path
from tindahan_env.support.types import Document, Floats, PathLike
from tindahan_env.support.validation import flag, real_number, whole_number

_GENERATIONS = 40  # that the time is meant to allow, and as many more for every 10 axes
_FIRST_DEALS, _MOST_DEALS = 8, 16_384  # for one candidate
_AVERAGED = 0.3  # the last share of the generations, whose means make the answer


class Generation(TypedDict):
    deals: int
    seconds: float
    margins: list[float]  # by candidate. The seed and the margins before these fix the candidates


class _Settings(TypedDict):
    game: str
    players: int
    rules: dict[str, Any]
    match: bool
    seed: int
    bot: str
    agents: list[Identity]
    params: list[dict[str, Any]]


class _Generations(TypedDict):
    generations: list[Generation]


class _Folder(RunFolder):
    SETTINGS_FILE = "tuning.json"
    FORMAT = Format("tuning", _Settings, fix="Start again in another folder.")


_GENERATIONS_FORMAT = Format("list of generations", _Generations, fix="Remove it, and the tuning starts over.")


@dataclass(frozen=True, eq=False)
class Tuning(Reported[TuneResult]):
    """What `tune` found: the best settings, the bot's name with them, and its gain on deals that tuning never saw."""

    best: Document
    agent: str
    gain: float
    ci95: tuple[float, float]


@dataclass(frozen=True)
class _Candidate:
    entrant: Entrant
    first_deal: int
    deals: int

    def run(self, lineup: Lineup) -> float:
        setup, seed = lineup.setup, stream(lineup.seed, "tuning")
        seating = np.tile(one_against_all(0, 1, setup.players), (self.deals, 1, 1))
        with closing(Lineup([replace(self.entrant), lineup.agents[-1]], setup, seed)) as own:
            return float(Performance.of(Task(self.first_deal, seating).run(own).parts, setup).margins.mean())


def _search(run: Run, bot: Entrant, space: Space, seconds: float, folder: _Folder | None, progress: Progress) -> Any:
    """Every candidate of a generation plays the same deals. It gives the best point, and the generations."""
    from cmaes import CMA  # slow to import

    axes, file = space.axes, folder and folder.path / "generations.json"
    size = 2 * (4 + int(3 * np.log(axes)))  # twice the usual number, since the margins are noisy
    seed, bounds = stream(run.lineup.seed, "candidates") % 2**32, np.tile([0.0, 1.0], (axes, 1))
    optimizer = CMA(np.full(axes, 0.5), 0.25, bounds, seed=seed, population_size=size)
    done = _GENERATIONS_FORMAT.read(file)["generations"] if file and file.exists() else []
    means: list[Floats] = []
    while len(means) < len(done) or not done or (spent := sum(one["seconds"] for one in done)) < seconds:
        points = [optimizer.ask() for _ in range(size)]
        if len(means) == len(done):
            deals, started = _FIRST_DEALS, time.monotonic()
            if done:
                progress(round(spent), round(seconds))
                pace = seconds / (_GENERATIONS * (1 + axes / 10)) / done[-1]["seconds"]
                deals = int(np.clip(done[-1]["deals"] * min(pace, 4), 2, _MOST_DEALS))
            first = sum(one["deals"] for one in done)
            tasks = [_Candidate(with_settings(bot, space.at(point)), first, deals) for point in points]
            margins = [margin for _, margin in run.workers.in_order(tasks)]
            done.append(Generation(deals=deals, seconds=time.monotonic() - started, margins=margins))
            if file:
                _GENERATIONS_FORMAT.write(file, {"generations": done}, indent=None)
        optimizer.tell([(point, -margin) for point, margin in zip(points, done[len(means)]["margins"], strict=True)])
        means.append(optimizer.mean.copy())
    return np.mean(means[-1 - int(_AVERAGED * len(means)) :], axis=0), done


def _untuned(bot: Entrant, space: Space, setup: Setup, seed: int) -> Entrant:
    """The bot as it is named, or if it has no defaults, with the middle of each range. Its extremes are tried too."""
    middle, positions = with_settings(bot, space.at(np.full(space.axes, 0.5))), sample_positions(setup, seed)[:2]
    for point in (np.linspace(0, 1e-9, space.axes), np.linspace(1, 1 - 1e-9, space.axes)):
        with closing(Lineup([with_settings(bot, space.at(point))], setup, seed)) as lineup:
            legal_moves(lineup.agents[0], positions)
    if isinstance(bot.name, ProgramName):
        return middle
    try:
        Lineup([bot], setup, seed).close()
    except InputError:
        return middle
    return bot


def tune(
    agent: str | Entrant,
    against: AgentLike | Entrant,
    params: Mapping[str, Any] | Sequence[str],
    *,
    minutes: float = defaults.TUNE_MINUTES,
    game: str = defaults.GAME,
    num_players: int = defaults.PLAYERS,
    deals: int = defaults.EVAL_DEALS,
    seed: int = 0,
    rules: Rules | None = None,
    match: bool = False,
    out: PathLike | None = None,
    resume: bool = False,
    workers: int = 1,
    ray: str | None = None,
    record: PathLike | None = None,
    progress: Progress | None = None,
) -> Tuning:
    """Find the settings with which the bot named `agent` does best at a table of `against`.

    `params` is like `["greed=0.0..3.0", "style=calm,bold"]`, or `{"greed": (0.0, 3.0), "style": ["calm", "bold"]}`.
    After `minutes` of tuning, the gain is measured on `deals` fresh deals. `progress` gets seconds, and then deals.
    """
    setup, space = Setup.checked(game, num_players, rules, match), Space.read(params)
    seconds = 60 * real_number("minutes", minutes, 0, 10**6, strict=True)
    deals, seed = whole_number("deals", deals, 2, limits.DEALS), whole_number("seed", seed, 0)
    if flag("resume", resume) and out is None:
        raise InputError("To resume, name the tuning's folder with --out.")
    bot = agent if isinstance(agent, Entrant) else Entrant(agent)
    untuned = replace(_untuned(bot, space, setup, seed), label="untuned")
    with ExitStack() as stack:
        with running([untuned, against], setup, seed, workers, None, None, ray) as run:
            header: Any = run.header("tune") | {"bot": str(bot.source), "params": [*map(asdict, space.parameters)]}
            settings, folder = {key: header[key] for key in _Settings.__annotations__}, None
            if out is not None:
                folder = stack.enter_context(_Folder(read_path("out", out), settings, resume))
            point, generations = _search(run, bot, space, seconds, folder, progress or (lambda done, most: None))
        tuned, players = replace(with_settings(bot, best := space.at(point)), label="tuned"), setup.players
        tables = np.concatenate([one_against_all(one, 2, players) for one in (0, 1)])
        with running([tuned, untuned, against], setup, seed, workers, record, progress, ray) as run:
            parts = [one.parts for one in run.outcomes(tables, deals, task_size(deals, len(tables), run.lineup))]
            new, old = (Performance.of(half, setup) for half in np.split(np.concatenate(parts), 2, axis=1))
            gain = new.less(old).margin_by_part(setup)
            found: TuneResult = {
                **run.arena_header("tune", new.less(old).notes(setup)),
                "best": best,
                "agent": str(tuned.source),
                "gain": gain["margin"],
                "ci95": gain["ci95"],
                "parts": gain["parts"],
                "new": new.margin_and_wins(setup),
                "old": old.margin_and_wins(setup),
                "params": header["params"],
                "generations": len(generations),
                "candidates": sum(len(one["margins"]) for one in generations),
            }
        if folder:
            write_json(folder.path / "result.json", found)
    return Tuning(found, dict(best), found["agent"], found["gain"], (found["ci95"][0], found["ci95"][1]))
