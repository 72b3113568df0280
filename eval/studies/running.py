"""Answer a named question by play. The questions are the other modules of this folder."""

import tempfile
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tindahan_env.agents.entrants import AgentLike, Entrant, Lineup
from tindahan_env.agents.protocols import Agent, network_in
from tindahan_env.core.cardplay.game import Rules
from tindahan_env.core.games import game_named
from tindahan_env.core.setup import Setup
from tindahan_env.eval.arena.runs import Progress, running
from tindahan_env.eval.arena.tasks import spans, task_size
from tindahan_env.eval.reports.kinds import as_csv, as_html, as_text, summarize
from tindahan_env.eval.reports.spreadsheets import tidy_rows
from tindahan_env.eval.reports.study_summary import ENOUGH_DEALS
from tindahan_env.eval.results import Reported, StudyResult
from tindahan_env.eval.studies import bastos, hands, luck, rules, seats
from tindahan_env.eval.studies.lab import Lab, Question
from tindahan_env.eval.studies.rules import change_in
from tindahan_env.eval.studies.tally import Tally
from tindahan_env.eval.studies.tindahan import abstain, stalls
from tindahan_env.formats.outputs import CSV, PAGE, PLOT, check_outputs
from tindahan_env.support import defaults, limits
from tindahan_env.support.errors import InputError
from tindahan_env.support.files import save
from tindahan_env.support.reading import read_path
from tindahan_env.support.types import Document, PathLike
from tindahan_env.support.validation import one_of, whole_number

QUESTIONS = {
    "seats": seats.QUESTION,
    "hands": hands.QUESTION,
    "sellers": stalls.SELLERS,
    "marker": stalls.MARKER_MOVES,
    "abstain": abstain.QUESTION,
    "luck": luck.QUESTION,
    "rules": rules.QUESTION,
    "bastos": bastos.QUESTION,
}
_OUTPUTS = {"csv": CSV, "png": PLOT, "html": PAGE}
_ROWS_A_DEAL = 8  # about how many branches of a deal are in play at once


@dataclass(frozen=True, eq=False)
class Study(Reported[StudyResult]):
    """Printed, it is what `tindahan study` shows."""

    @property
    def rows(self) -> list[Document]:
        """One figure a row, as in the CSV file. `pandas.DataFrame` takes them as they are."""
        return tidy_rows(self._document)

    def save(self, folder: PathLike) -> list[Path]:
        """Write the CSV file, the plots and the report, named for the question, game and players."""
        from tindahan_env.eval.reports.plots import overview  # it loads matplotlib

        about = self._document
        paths = _files(folder, about["study"], about["game"], about["players"])
        paths[0].parent.mkdir(parents=True, exist_ok=True)
        contents: list[str | bytes] = [as_csv(about), overview(summarize(about)), as_html(about)]
        return [path for path, content in zip(paths, contents, strict=True) if save(path, content)]

    def __str__(self) -> str:
        return as_text(self._document)


@dataclass(frozen=True)
class _Task:
    name: str
    deals: range

    def run(self, lineup: Lineup) -> Tally:
        tally, (agent, *adapted) = Tally(), lineup.agents
        lab = Lab(agent, lineup.setup, lineup.seed, np.array(self.deals), *adapted)
        _question(self.name, bool(adapted)).play(lab, tally)
        return tally


def _question(name: str, is_adapted: bool) -> Question:
    if is_adapted and name != "rules":
        raise InputError(f"Only the study rules takes an adapted agent. For {name}, give it as the agent.")
    return rules.ADAPTED if is_adapted else QUESTIONS[name]


def _files(named: PathLike, name: str, game: str, players: int) -> list[Path]:
    """Checked without making the folder, so that a run that fails leaves nothing behind."""
    folder = read_path("The folder for a study", named)
    try:
        tempfile.TemporaryFile(dir=next(path for path in (folder, *folder.parents) if path.exists())).close()
    except OSError as error:
        raise InputError(f"Cannot write in the folder {folder}: {error.strerror}. Choose another --out.") from None
    files = {folder / f"{name}-{game}-{players}.{ending}": kind for ending, kind in _OUTPUTS.items()}
    if folder.exists():
        check_outputs(files.items())
    return list(files)


def _trained_under(agent: Agent, setups: dict[str, Setup]) -> dict[str, bool | None]:
    """None for an agent that has no network of ours."""
    if not (network := network_in(agent)):
        return dict.fromkeys(setups)
    return {label: not network.model_for(setup).trained_with(setup) for label, setup in setups.items()}


def study(
    name: str,
    agent: AgentLike | Entrant = defaults.STUDY_AGENT,
    *,
    game: str | None = None,
    num_players: int = defaults.PLAYERS,
    rules: Rules | None = None,
    adapted: AgentLike | Entrant | None = None,
    deals: int | None = None,
    seed: int = 0,
    out: PathLike | None = None,
    workers: int = 1,
    ray: str | None = None,
    progress: Progress | None = None,
) -> Study:
    """Answer the question of this name, with `agent` in every seat, and with `out` save the answer in that folder.

    The game is Tindahan unless the question is about Bastos alone. Each question has its own default for `deals`.
    For the study `rules`, `adapted` is an agent that plays under `rules`, while `agent` plays under the usual ones.
    """
    name = one_of("study", name, QUESTIONS)
    question = _question(name, adapted is not None)
    game = question.games[0] if game is None else game_named(game).name
    if game not in question.games:
        fitting = ", ".join(other for other, asked in QUESTIONS.items() if game in asked.games)
        raise InputError(f"The study {name} is about {question.game} only. For {game}: {fitting}.")
    setup = Setup.checked(game, num_players, rules)
    question.check(setup)
    change = None if adapted is None else change_in(setup)
    if deals is None:
        deals = int(round(question.deals * min(1, 4 / setup.players) ** 2, -2))  # more seats, and longer deals
    deals, tally = whole_number("deals", deals, 2, limits.DEALS), Tally()
    if out is not None:
        _files(out, name, game, setup.players)

    with ExitStack() as stack:
        entrants = [agent] if adapted is None else [agent, adapted]
        run = stack.enter_context(running(entrants, setup, seed, workers, None, None, ray))
        agents = run.lineup.agents
        if change:
            label, usual = change
            trained = _trained_under(agents[0], {"usual": usual}) | _trained_under(agents[1], {label: setup})
        else:
            trained = _trained_under(agents[0], {"as given": setup, **question.variants(setup)})
        for task, counted in run.workers.in_order(
            _Task(name, span) for span in spans(deals, max(64, task_size(deals, _ROWS_A_DEAL)))
        ):
            tally.add(counted)
            if progress:
                progress(task.deals.stop, deals)
        header = run.header("study")
    fewest = max(2, min(ENOUGH_DEALS, deals // 10))
    answer: StudyResult = {
        **header,
        "study": name,
        "question": question.title,
        "deals": deals,
        "fewest_deals": fewest,
        "trained_under": trained,
        "adapted": adapted is not None,
        "charts": tally.charts(fewest),
    }
    found = Study(answer)
    if out is not None:
        found.save(out)
    return found
