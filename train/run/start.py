"""Start or resume a training run: check its settings, load what they name, and hand over to the loop."""

import platform
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.utils.tensorboard.writer import SummaryWriter

from tindahan_env.agents.entrants import Entrant, Lineup
from tindahan_env.agents.loading import load_neural_agent
from tindahan_env.agents.neural.agent import NetworkAgent
from tindahan_env.agents.neural.compute import using_threads
from tindahan_env.agents.neural.model import NETWORKS, Architecture, Model
from tindahan_env.agents.protocols import NeuralAgent, check_fit, close
from tindahan_env.agents.seating import playout
from tindahan_env.core.batch import as_batch
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.setup import Setup
from tindahan_env.formats.documents import write_setup
from tindahan_env.support.errors import InputError, brief
from tindahan_env.support.validation import one_of
from tindahan_env.train.learner import Diverged, Learner, Plan
from tindahan_env.train.run.checkpoint import CHECKPOINT_FILE, TrainingProgress
from tindahan_env.train.run.folder import TrainingFolder
from tindahan_env.train.run.loop import TrainingLoop, Watcher
from tindahan_env.train.selfplay.ppo import SelfPlayLearner
from tindahan_env.train.settings import Settings
from tindahan_env.version import __version__
from tindahan_env.workers.pool import Workers

_LIBRARIES = ("numpy", "numba", "torch", "gymnasium", "pettingzoo", "stable-baselines3", "sb3-contrib")


def _device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    try:
        torch.ones(1, device=name).item()
    except Exception:  # torch raises a different type for each way of failing
        raise InputError(f"There is no device {brief(name)} here. Use --device cpu, or auto.") from None
    return torch.device(name)


def _first_model(settings: Settings, setup: Setup, out: Path, resume: bool) -> Model:
    if not settings.init or (resume and (out / CHECKPOINT_FILE).exists()):
        size = {"width": settings.width, "depth": settings.depth}
        return Model(setup.name, Architecture(one_of("network", settings.network, NETWORKS), size), settings.seed)
    return load_neural_agent(settings.init).model_for(setup)


def _learner(plan: Plan) -> Learner:
    if plan.settings.algo == "selfplay":
        return SelfPlayLearner(plan)
    from tindahan_env.train.maskable_ppo import MaskablePpoLearner  # slow to import

    return MaskablePpoLearner(plan)


def train(
    settings: Settings,
    out: Path,
    resume: bool = False,
    entrant_named: Callable[[str], Entrant] = Entrant,
    watch: Watcher = lambda fraction, progress: None,
    workers: int | None = None,
    ray: str | None = None,
) -> TrainingProgress:
    """Train into the folder `out`. All input is checked before the folder is made, and any way out saves first.

    With `workers` or `ray`, self-play's deals are played as tasks, which give the same weights wherever they run.
    """
    is_spread = workers is not None or ray is not None
    if is_spread and settings.algo != "selfplay":
        raise InputError(f"--workers and --ray are for self-play, not {settings.algo}. Leave them out.")
    setups = [Setup.checked(settings.game, count, settings.rules, settings.match) for count in settings.players]
    libraries = {"python": platform.python_version(), **{name: version(name) for name in _LIBRARIES}}
    model = _first_model(settings, setups[0], out, resume)
    model.network.to(_device(settings.device))
    model.trained_on = tuple(setups)
    settings = replace(settings, network=model.architecture.type, **model.architecture.options)
    description = settings.document() | {"rules": write_setup(setups[0])["rules"]}
    folder = TrainingFolder(out, {"package": __version__, **description, "libraries": libraries}, resume)
    folder.check()
    with ExitStack() as stack:
        rival, *opponents = agents = [
            entrant_named(name).load(settings.seed) for name in (settings.eval_against, *settings.opponents)
        ]
        for agent in agents:
            stack.callback(close, agent)
        for agent in (*agents, NetworkAgent(model, "learner")):
            for setup in setups:
                check_fit(agent, setup)
                if isinstance(agent, NeuralAgent):
                    agent.model_for(setup).network.to(model.device)
                playout(
                    as_batch(Deals.dealt(setup, settings.seed, np.arange(1))), agent
                )  # which also compiles, before the clock starts
        stack.enter_context(using_threads(settings.threads))
        pool = None
        if is_spread:
            lineup = Lineup([*map(entrant_named, settings.opponents)], setups[0], settings.seed)
            stack.enter_context(closing(lineup))
            pool = stack.enter_context(Workers(lineup, 1 if workers is None else workers, ray))
        plan = Plan(settings, setups, model, opponents, pool)
        learner = _learner(plan)
        stack.enter_context(folder)
        training = TrainingLoop(plan, learner, rival, out)
        progress = training.progress
        writer: Any = SummaryWriter(out / "tensorboard", purge_step=progress.steps + 1 if resume else None)
        stack.callback(writer.close)

        def log(figures: dict[str, float]) -> None:
            for name, value in figures.items():
                writer.add_scalar(name, value, progress.steps)

        try:
            training.run(log, watch)
        except Diverged:
            training.is_sound = False
            raise
        finally:
            if training.is_sound:
                training.save()
        training.draw()
    return progress
