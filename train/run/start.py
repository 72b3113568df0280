"""Start or resume a training run: check its settings, load what they name, and hand over to the loop."""

import os
import platform
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from tindahan_env.agents.entrants import Entrant, Lineup
from tindahan_env.agents.external.checksums import Checksums, file_checksums
from tindahan_env.agents.names import BuiltInName, split_label
from tindahan_env.agents.neural.agent import NetworkAgent
from tindahan_env.agents.neural.compute import seeded
from tindahan_env.agents.neural.model import Model
from tindahan_env.agents.neural.user_classes import CODE_FOLDER, class_code, class_files, parse_class
from tindahan_env.agents.protocols import Agent, NeuralAgent, caution, check_fit, close, name_of
from tindahan_env.agents.seating import playout
from tindahan_env.core.batch import as_batch
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.setup import Setup
from tindahan_env.eval.exact.exploitability import check_size
from tindahan_env.formats.documents import write_setup
from tindahan_env.support.errors import InputError, brief
from tindahan_env.support.files import sha256, write_atomically
from tindahan_env.support.reading import read_path
from tindahan_env.train.cores import cores_for
from tindahan_env.train.imitation import ImitationLearner
from tindahan_env.train.learner import Diverged, Learner, Plan
from tindahan_env.train.run.checkpoint import CHECKPOINT_FILE, TrainingProgress, check_resumable, reads_rules_in
from tindahan_env.train.run.events import EventLog
from tindahan_env.train.run.first_model import first_model
from tindahan_env.train.run.folder import TrainingFolder
from tindahan_env.train.run.loop import TrainingLoop, Watcher
from tindahan_env.train.selfplay.method import Method
from tindahan_env.train.selfplay.ppo import SelfPlayLearner
from tindahan_env.train.settings import Settings
from tindahan_env.train.snapshots import Snapshots
from tindahan_env.version import __version__
from tindahan_env.workers.pool import Workers

EntrantNamed = Callable[[str], Entrant]
_LIBRARIES = ("numpy", "numba", "torch", "gymnasium", "pettingzoo", "stable-baselines3", "sb3-contrib")


def _device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    try:
        torch.ones(1, device=name).item()
    except Exception:  # torch raises a different type for each way of failing
        raise InputError(f"There is no device {brief(name)} here. Use --device cpu, or auto.") from None
    return torch.device(name)


def _learner(plan: Plan) -> Learner:
    if plan.settings.algo == "maskable-ppo":
        from tindahan_env.train.maskable_ppo import MaskablePpoLearner  # slow to import

        return MaskablePpoLearner(plan)
    return ImitationLearner(plan) if plan.settings.algo == "imitation" else SelfPlayLearner(plan)


def entrant_named(text: str) -> Entrant:
    """For the agents in a run's settings, whose names may have labels in front."""
    return Entrant(split_label(text)[1])


def _folder(plan: Plan, code: Checksums, out: Path, resume: bool) -> TrainingFolder:
    settings = plan.settings
    description = {"package": __version__, **settings.document(), "rules": write_setup(plan.setups[0])["rules"]}
    if settings.records:
        description["records_sha256"] = sha256(read_path("records", settings.records))
    libraries = {"python": platform.python_version(), **{name: version(name) for name in _LIBRARIES}}
    return TrainingFolder(out, description | {"code": code, "libraries": libraries}, resume)


def _keep_code(model: Model, out: Path) -> None:
    """The model then plays with this copy, whatever becomes of the user's files."""
    if model.architecture.is_users and (files := class_files(model.architecture.type)):
        top = os.path.commonpath([file.parent for file in files])
        for file in files:
            (copy := out / CODE_FOLDER / file.relative_to(top)).parent.mkdir(parents=True, exist_ok=True)
            write_atomically(copy, file.read_bytes())


def _try_out(agents: Sequence[Agent], model: Model, seed: int) -> None:
    """Play a deal with each agent, which also compiles what it needs before the clock starts."""
    for agent in (*agents, NetworkAgent(model, "learner")):
        for setup in model.trained_on:
            check_fit(agent, setup)
            if isinstance(agent, NeuralAgent):
                agent.model_for(setup).network.to(model.device)
            playout(as_batch(Deals.dealt(setup, seed, np.arange(1))), agent)
    notes = (caution(agent, name_of(agent), setup) for agent in agents for setup in model.trained_on)
    for note in dict.fromkeys(filter(None, notes)):
        warnings.warn(note, stacklevel=1)


class Prepared(NamedTuple):
    folder: TrainingFolder
    plan: Plan
    learner: Learner
    rival: Agent  # in the evaluations


@contextmanager
def prepared(
    settings: Settings,
    out: Path,
    resume: bool,
    entrant_named: EntrantNamed,
    workers: int | None = None,
    ray: str | None = None,
) -> Iterator[Prepared]:
    """Check all input and load all that it names. Nothing is written."""
    is_spread = workers is not None or ray is not None
    if is_spread and settings.algo != "selfplay":
        raise InputError(f"--workers and --ray are for self-play, not {settings.algo}. Leave them out.")
    setups = [Setup.checked(settings.game, count, settings.rules, settings.match) for count in settings.players]
    device = _device(settings.device)
    needs_init = settings.init and not (resume and (out / CHECKPOINT_FILE).exists())
    init = str(entrant_named(settings.init).source) if needs_init else ""
    reads_rules = bool(settings.init and not needs_init) and reads_rules_in(out / CHECKPOINT_FILE)
    model, settings = first_model(settings, setups, init, device, reads_rules)
    if settings.metric == "nash_conv":
        for setup in setups:
            check_size(setup)
    with ExitStack() as stack:
        agents, files = list[Agent](), list[Path]()
        for entrant in map(entrant_named, (settings.eval_against, *settings.opponents)):
            agents.append(entrant.load(settings.seed if agents else settings.evaluation_seed))
            stack.callback(close, agents[-1])
            files += [] if isinstance(entrant.name, BuiltInName) else entrant.files(agents[-1])
        code = (
            file_checksums(files)
            | model.code
            | (class_code(parse_class(settings.method)[0]) if settings.method else {})
        )
        with seeded(settings.seed, device):
            method = Method(settings.method) if settings.method else None
        if method:
            check_resumable(method, model)
        cores = stack.enter_context(cores_for(model, settings))
        _try_out(agents, model, settings.seed)
        pool = None
        if is_spread:
            lineup = Lineup([*map(entrant_named, settings.opponents)], setups[0], settings.seed)
            stack.enter_context(closing(lineup))
            pool = stack.enter_context(Workers(lineup, 1 if workers is None else workers, ray))
        plan = Plan(settings, setups, model, agents[1:], Snapshots(out, settings.snapshots), cores, pool, method)
        (folder := _folder(plan, code, out, resume)).check()
        yield Prepared(folder, plan, _learner(plan), agents[0])


def train(
    settings: Settings,
    out: Path,
    resume: bool = False,
    entrant_named: EntrantNamed = Entrant,
    watch: Watcher = lambda fraction, progress: None,
    workers: int | None = None,
    ray: str | None = None,
) -> TrainingProgress:
    """Train into the folder `out`. All input is checked before the folder is made, and any way out saves first.

    With `workers` or `ray`, self-play's deals are played as tasks, which give the same weights wherever they run.
    """
    with ExitStack() as stack:
        folder, plan, learner, rival = stack.enter_context(prepared(settings, out, resume, entrant_named, workers, ray))
        stack.enter_context(folder)
        training = TrainingLoop(plan, learner, rival, out)
        progress = training.progress
        _keep_code(plan.model, out)
        try:
            training.run(EventLog(out / "tensorboard", progress.steps).log, watch)
        except Diverged:
            training.is_sound = False
            raise
        finally:
            if training.is_sound:
                training.save()
        training.draw()
    return progress
