"""Train every arm with every seed, and compare the arms."""

from collections.abc import Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

from tindahan_env.agents.entrants import Lineup
from tindahan_env.agents.neural.user_classes import SentClass, parse_class
from tindahan_env.core.setup import Setup
from tindahan_env.eval.arena.runs import Progress
from tindahan_env.eval.reports.pages import picture
from tindahan_env.eval.results import VERSION, ArmResult, ExperimentResult, Reported
from tindahan_env.formats.documents import write_setup
from tindahan_env.support.files import save, write_json
from tindahan_env.support.reading import read_path
from tindahan_env.support.trust import current_trust, trusting
from tindahan_env.support.types import PathLike
from tindahan_env.support.validation import flag
from tindahan_env.train.experiments.design import Design, naming_arm
from tindahan_env.train.experiments.folder import CURVES, REPORT_FILE, RESULT_FILE, ExperimentFolder
from tindahan_env.train.experiments.report import as_csv, as_html, curves_of
from tindahan_env.train.experiments.summary import summarize_arms
from tindahan_env.train.experiments.tasks import RunTask
from tindahan_env.train.run.checkpoint import TrainingProgress
from tindahan_env.train.run.start import entrant_named, prepared
from tindahan_env.version import __version__
from tindahan_env.workers.file_bundle import stamp
from tindahan_env.workers.pool import Workers


@dataclass(frozen=True, eq=False)
class Experiment(Reported[ExperimentResult]):
    """What `experiment` found. `arms` has, by name, each one's `margin` or `nash_conv`, `ci95` and `curve`."""

    path: Path
    arms: dict[str, ArmResult]

    def __repr__(self) -> str:
        figures = ", ".join(
            f"{name} {sum(arm['by_seed']) / len(arm['by_seed']):+.2f}" for name, arm in self.arms.items()
        )
        return f"<Experiment in {self.path}: {figures}>"

    def to_html(self) -> str:
        """One page that needs nothing else."""
        return as_html(self._document)


def _tried(design: Design, out: Path, resume: bool) -> tuple[Design, ExperimentFolder]:
    """Load all that each arm names, as its runs will. An arm with `init` takes on that model's network."""
    arms, code = {}, {}
    for name, settings in design.arms.items():
        with naming_arm(name), prepared(settings, out / "never written", False, entrant_named) as ready:
            arms[name] = replace(ready.plan.settings, rules=write_setup(ready.plan.setups[0])["rules"])
            code[name] = ready.folder.settings["code"]
    documents = {name: settings.document() for name, settings in arms.items()}
    return replace(design, arms=arms), ExperimentFolder.of(out, design.seeds, documents, code, resume)


def _lineup(design: Design) -> Lineup:
    first = design.first
    names = {name for arm in design.arms.values() for name in (arm.eval_against, arm.init, *arm.opponents) if name}
    setup = Setup.checked(first.game, first.players[0], first.rules, first.match)
    return Lineup([replace(entrant_named(name), label=name) for name in sorted(names)], setup, 0)


def _train_the_rest(design: Design, folder: ExperimentFolder, pool: Workers, progress: Progress) -> None:
    """Seed by seed, so that an experiment which is stopped early has something of every arm."""
    runs = [(arm, seed) for seed in design.seeds for arm in design.arms]
    landmark = (folder.path / folder.SETTINGS_FILE).resolve()
    tasks = [
        RunTask(
            arm,
            replace(design.arms[arm], seed=seed),
            [
                SentClass(parse_class(name)[0])
                for name in (design.arms[arm].network, design.arms[arm].method)
                if ":" in name
            ],
            folder.run_path(arm, seed).resolve(),
            (landmark, stamp(landmark)),
            current_trust(),
        )
        for arm, seed in runs
        if folder.finished(arm, seed) is None
    ]
    progress(len(runs) - len(tasks), len(runs))
    for done, (task, files) in enumerate(pool.in_order(tasks), len(runs) - len(tasks) + 1):
        folder.receive(task.out, files)
        progress(done, len(runs))


def _result(design: Design, folder: ExperimentFolder, runs: dict[str, list[TrainingProgress]]) -> ExperimentResult:
    first = design.first
    settings = folder.settings["settings"]
    keys = dict.fromkeys(key for own in settings.values() for key in own)
    differing = [key for key in keys if len({repr(own.get(key)) for own in settings.values()}) > 1]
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
        "metric": first.metric,
        "settings": {arm: {key: own.get(key) for key in differing} for arm, own in settings.items()},
        "arms": summarize_arms(runs, first.metric),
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
        stored = ExperimentFolder.stored_in(path) if (resume := flag("resume", resume)) else None
        tried, folder = _tried(Design.read(design, stored), path, resume)
        folder.check()
        pool = stack.enter_context(Workers(stack.enter_context(closing(_lineup(tried))), workers, ray))
        stack.enter_context(folder)
        _train_the_rest(tried, folder, pool, progress or (lambda done, most: None))
        runs = {arm: [cast(TrainingProgress, folder.finished(arm, seed)) for seed in tried.seeds] for arm in tried.arms}
        result = _result(tried, folder, runs)
        write_json(path / RESULT_FILE, result)
        save(path / REPORT_FILE, as_html(result))
        save(path / f"{CURVES}.csv", as_csv(runs, tried.seeds))
        for suffix in ("png", "svg"):
            save(path / f"{CURVES}.{suffix}", picture(curves_of(result), suffix))
    return Experiment(result, path, result["arms"])
