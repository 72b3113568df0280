"""A training run: its folder, the loop around a learner, evaluations and checkpoints."""

import platform
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import asdict, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch
from torch.utils.tensorboard.writer import SummaryWriter

from tindahan_env.support.signals import uninterrupted
from tindahan_env.version import __version__
from tindahan_env.agents.protocols import Agent, check_fit, close, playout
from tindahan_env.agents.loading import load_network_agent
from tindahan_env.agents.neural.model_files import MODEL_FILE, NetworkAgent, save_model, using_threads
from tindahan_env.agents.neural.fruit_network import Network
from tindahan_env.core.batch import Batch
from tindahan_env.core.engine.rng import stream
from tindahan_env.support.validation import InputError, brief
from tindahan_env.core.setup import Setup
from tindahan_env.eval import evaluate
from tindahan_env.agents.entrants import Entrant, Field
from tindahan_env.workers.pool import Workers
from tindahan_env.formats.documents import Document, write_setup
from tindahan_env.support.files import write_atomically, write_json
from tindahan_env.formats.run_folder import RunFolder
from tindahan_env.train.runs.checkpoint import CHECKPOINT_FILE, Headway, load_checkpoint, save_checkpoint
from tindahan_env.train.runs.curve import curve_picture
from tindahan_env.train.learner import Diverged, Learner, Plan
from tindahan_env.train.selfplay.ppo import SelfPlayLearner
from tindahan_env.train.settings import Settings

SAVE_EVERY = 30  # seconds
CURVE_FILE = "learning_curve.png"
_LIBRARIES = ("numpy", "numba", "torch", "gymnasium", "pettingzoo", "stable-baselines3", "sb3-contrib")

Watcher = Callable[[float, Headway], None]  # the fraction done


class TrainingFolder(RunFolder):
    TERMS = "run.json"
    VERSION = 1

    @classmethod
    def terms_in(cls, path: Path) -> Document:
        """A setting that is newer than the run had no effect, which is what its default must mean."""
        return Settings().document() | super().terms_in(path)

    @classmethod
    def settings_in(cls, path: Path) -> Document:
        return {key: value for key, value in cls.terms_in(path).items() if key in Settings.__dataclass_fields__}


def _device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    try:
        torch.ones(1, device=name).item()
    except Exception:  # torch raises a different type for each way of failing
        raise InputError(f"There is no device {brief(name)} here. Use --device cpu, or auto.") from None
    return torch.device(name)


def _first_network(settings: Settings, setup: Setup, out: Path, resume: bool) -> Network:
    if not settings.init or (resume and (out / CHECKPOINT_FILE).exists()):
        return Network(setup.name, settings.width, settings.depth, settings.seed)
    network: Network = load_network_agent(settings.init).network_for(setup)
    return network


def _learner(plan: Plan) -> Learner:
    if plan.settings.algo == "selfplay":
        return SelfPlayLearner(plan)
    from tindahan_env.train.maskable_ppo import MaskablePpoLearner  # slow to import

    return MaskablePpoLearner(plan)


class _Training:
    def __init__(self, plan: Plan, learner: Learner, rival: Agent, out: Path) -> None:
        self.plan, self.learner, self.rival, self.out = plan, learner, rival, out
        self.headway = Headway()
        if (out / CHECKPOINT_FILE).exists():
            self.headway = load_checkpoint(out / CHECKPOINT_FILE, plan.network, learner.optimizers)
        elif (out / MODEL_FILE).exists():
            raise InputError(f"{out} has lost its {CHECKPOINT_FILE}. Start a new run from its model with --init.")
        self.is_sound = True  # false while an update is half made, or has gone wrong

    @property
    def fraction(self) -> float:
        settings, headway = self.plan.settings, self.headway
        return min(1.0, headway.steps / settings.steps if settings.steps else headway.seconds / 60 / settings.minutes)

    def run(self, log: Callable[[dict[str, float]], None], watch: Watcher) -> None:
        headway, evals = self.headway, self.plan.settings.evals
        origin = time.monotonic() - headway.seconds
        saved = headway.seconds
        while True:
            if (due := int(self.fraction * evals)) > headway.evaluations:
                log(self.evaluate(due))
            watch(self.fraction, headway)
            if (fraction := self.fraction) == 1:
                return
            started = time.monotonic()
            steps = self.learner.play(headway.iterations, fraction)
            with uninterrupted():
                self.is_sound = False
                figures = self.learner.learn(fraction)
                if not all(weight.isfinite().all() for weight in self.plan.network.parameters()):
                    raise Diverged
                self.is_sound = True
                headway.iterations, headway.steps = headway.iterations + 1, headway.steps + steps
                headway.seconds = time.monotonic() - origin
            log(figures | {"time/fps": steps / (time.monotonic() - started)})
            if headway.seconds - saved >= SAVE_EVERY:
                self.save()
                saved = headway.seconds

    def evaluate(self, number: int) -> dict[str, float]:
        settings, headway = self.plan.settings, self.headway
        points: list[Document] = []
        agent = NetworkAgent(self.plan.network, "learner")
        seed = stream(settings.seed, "evaluation")  # neither the training deals nor those of `tindahan eval`
        for setup in self.plan.setups:
            terms: Any = {"rules": setup.rules, "match": setup.match}
            result = evaluate(agent, self.rival, setup.name, setup.players, settings.eval_deals, seed, **terms)
            scores = {"margin": result.margin, "ci95": list(result.ci95), "win_rate": result.win_rate}
            points.append({"steps": headway.steps, "seconds": headway.seconds, "players": setup.players, **scores})
        headway.curve, headway.evaluations = headway.curve + points, number
        ending = "_{}_players" if len(points) > 1 else ""
        return {f"eval/{key}{ending.format(p['players'])}": p[key] for p in points for key in ("margin", "win_rate")}

    def save(self) -> None:
        plan, headway = self.plan, self.headway
        with uninterrupted():
            save_checkpoint(self.out / CHECKPOINT_FILE, plan.network, self.learner.optimizers, headway)
            about = {"algo": plan.settings.algo, "seed": plan.settings.seed, "steps": headway.steps}
            save_model(self.out / MODEL_FILE, plan.network, plan.setups, about)
            write_json(self.out / "progress.json", {"version": TrainingFolder.VERSION, **asdict(headway)})

    def draw(self) -> None:
        counts = [setup.players for setup in self.plan.setups]
        curves = {f"{n} players": [point for point in self.headway.curve if point["players"] == n] for n in counts}
        write_atomically(self.out / CURVE_FILE, curve_picture(curves, self.plan.settings.eval_against))


def train(
    settings: Settings,
    out: Path,
    resume: bool = False,
    entrant_named: Callable[[str], Entrant] = Entrant,
    watch: Watcher = lambda fraction, headway: None,
    workers: int | None = None,
    ray: str | None = None,
) -> Headway:
    """Train into the folder `out`. All input is checked before the folder is made, and any way out saves first.

    With `workers` or `ray`, self-play's deals are played as tasks, which give the same weights wherever they run.
    """
    is_spread = workers is not None or ray is not None
    if is_spread and settings.algo != "selfplay":
        raise InputError(f"--workers and --ray are for self-play, not {settings.algo}. Leave them out.")
    setups = [Setup.checked(settings.game, count, settings.rules, settings.match) for count in settings.players]
    libraries = {"python": platform.python_version(), **{name: version(name) for name in _LIBRARIES}}
    network = _first_network(settings, setups[0], out, resume).to(_device(settings.device))
    settings = replace(settings, width=network.width, depth=network.depth)
    terms = settings.document() | {"rules": write_setup(setups[0])["rules"]}
    folder = TrainingFolder(out, {"package": __version__, **terms, "libraries": libraries}, resume)
    folder.check()
    with ExitStack() as stack:
        rival, *opponents = agents = [
            entrant_named(name).load(settings.seed) for name in (settings.eval_against, *settings.opponents)
        ]
        for agent in agents:
            stack.callback(close, agent)
        for agent in (*agents, NetworkAgent(network, "learner")):
            for setup in setups:
                check_fit(agent, setup)
                if hasattr(agent, "network_for"):
                    agent.network_for(setup).to(network.scale.device)
                playout(Batch._of(setup, 1, settings.seed), agent)  # which also compiles, before the clock starts
        stack.enter_context(using_threads(settings.threads))
        pool = None
        if is_spread:
            entered = Field([*map(entrant_named, settings.opponents)], setups[0], settings.seed)
            stack.enter_context(closing(entered))
            pool = stack.enter_context(Workers(entered, 1 if workers is None else workers, ray))
        plan = Plan(settings, setups, network, opponents, pool)
        learner = _learner(plan)
        stack.enter_context(folder)
        training = _Training(plan, learner, rival, out)
        headway = training.headway
        writer: Any = SummaryWriter(out / "tensorboard", purge_step=headway.steps + 1 if resume else None)
        stack.callback(writer.close)

        def log(figures: dict[str, float]) -> None:
            for name, value in figures.items():
                writer.add_scalar(name, value, headway.steps)

        try:
            training.run(log, watch)
        except Diverged:
            training.is_sound = False
            raise
        finally:
            if training.is_sound:
                training.save()
        training.draw()
    return headway
