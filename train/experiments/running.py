"""Train every arm with every seed, and compare the arms."""

import warnings
from collections.abc import Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

from tindahan_env.agents.entrants import Lineup
from tindahan_env.core.setup import Setup
from tindahan_env.eval.arena.runs import Progress
from tindahan_env.eval.reports.pages import png
from tindahan_env.eval.results import VERSION, ArmResult, ExperimentResult, Reported
from tindahan_env.formats.documents import write_setup
from tindahan_env.support.files import save, write_json
from tindahan_env.support.reading import read_path
from tindahan_env.support.trust import current_trust, trusting
from tindahan_env.support.types import Document, PathLike
from tindahan_env.support.validation import flag
from tindahan_env.train.experiments.design import Design, naming_arm
from tindahan_env.train.experiments.folder import CURVES_FILE, REPORT_FILE, RESULT_FILE, ExperimentFolder
from tindahan_env.train.experiments.report import as_html, curves_of
from tindahan_env.train.experiments.summary import summarize_arms
from tindahan_env.train.experiments.tasks import RunTask
from tindahan_env.train.run.first_model import architecture_of
from tindahan_env.train.run.start import EntrantNamed, entrant_named, prepared
from tindahan_env.version import __version__
from tindahan_env.workers.file_bundle import stamp
from tindahan_env.workers.pool import Workers


@dataclass(frozen=True, eq=False)
class Experiment(Reported[ExperimentResult]):
    """What `experiment` found. `arms` has, by name, each one's `margin`, `ci95` across seeds, and `curve`."""

    path: Path
    arms: dict[str, ArmResult]

    def __repr__(self) -> str:
        margins = ", ".join(f"{name} {arm['margin']:+.2f}" for name, arm in self.arms.items())
        return f"<Experiment in {self.path}: {margins}>"


def _tried(design: Design, out: Path, entrant_named: EntrantNamed) -> Design:
    """Load all that each arm names, as its runs will. An arm with `init` takes on that model's network."""
    arms = {}
    for name, settings in design.arms.items():
        with naming_arm(name), prepared(settings, out / "never written", False, entrant_named) as ready:
            arms[name] = replace(ready.plan.settings, rules=write_setup(ready.plan.setups[0])["rules"])
    return replace(design, arms=arms)


def _lineup(design: Design, entrant_named: EntrantNamed) -> Lineup:
    first = design.first
    names = {name for arm in design.arms.values() for name in (arm.eval_against, arm.init, *arm.opponents) if name}
    setup = Setup.checked(first.game, first.players[0], first.rules, first.match)
    with warnings.catch_warnings(action="ignore"):  # trying the arms has given them
        return Lineup([replace(entrant_named(name), label=name) for name in sorted(names)], setup, 0)


def _train_the_rest(design: Design, folder: ExperimentFolder, pool: Workers, progress: Progress) -> None:
    """Seed by seed, so that an experiment which is stopped early has something of every arm."""
    runs = [(arm, seed) for seed in design.seeds for arm in design.arms]
    landmark = (folder.path / folder.SETTINGS_FILE).resolve()
    tasks = [
        RunTask(
            arm,
            replace(design.arms[arm], seed=seed),
            architecture_of(design.arms[arm]),
            folder.run_path(arm, seed).resolve(),
            (landmark, stamp(landmark)),
            current_trust(),
        )
        for arm, seed in runs
        if folder.finished_curve(design, arm, seed) is None
    ]
    progress(len(runs) - len(tasks), len(runs))
    for done, (task, files) in enumerate(pool.in_order(tasks), len(runs) - len(tasks) + 1):
        folder.receive(task.out, files)
        progress(done, len(runs))


def _result(design: Design, folder: ExperimentFolder) -> ExperimentResult:
    first = design.first
    curves = {arm: [folder.finished_curve(design, arm, seed) for seed in design.seeds] for arm in design.arms}
    return {
        "version": VERSION,
        "kind": "experiment",
        "package": __version__,
        "game": first.game,
        "players": list(first.players),
        "rules": dict(first.rules),
        "match": first.match,
        "seeds": design.seeds,
        "steps": first.steps,
        "against": first.eval_against,
        "deals": first.eval_deals,
        "arms": summarize_arms(cast(dict[str, list[list[Document]]], curves)),
    }


def experiment(
    design: PathLike | Mapping[str, Any],
    out: PathLike,
    *,
    resume: bool = False,
    workers: int = 1,
    ray: str | None = None,
    progress: Progress | None = None,
    trust_pickle: bool = False,
    trust_code: bool = False,
) -> Experiment:
    """Train each arm of a TOML file, or of a dict like one, with each seed, and compare the arms in the folder `out`.

    Each worker trains one run at a time. `progress` gets the runs done and the runs in all.

        experiment({"seeds": [0, 1, 2], "steps": 500_000, "arms": {"usual": {}, "wide": {"width": 160}}}, "runs/width")
    """
    path = read_path("out", out)
    with trusting(trust_code, trust_pickle), ExitStack() as stack:
        tried = _tried(Design.read(design), path, entrant_named)
        documents = {name: settings.document() for name, settings in tried.arms.items()}
        folder = ExperimentFolder.of(path, tried.seeds, documents, flag("resume", resume))
        folder.check()
        pool = stack.enter_context(Workers(stack.enter_context(closing(_lineup(tried, entrant_named))), workers, ray))
        stack.enter_context(folder)
        _train_the_rest(tried, folder, pool, progress or (lambda done, most: None))
        result = _result(tried, folder)
        write_json(path / RESULT_FILE, result)
        save(path / REPORT_FILE, as_html(result))
        save(path / CURVES_FILE, png(curves_of(result)))
    return Experiment(result, path, result["arms"])
