"""The loop around a learner: play, learn, evaluate and save."""

import time
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from tindahan_env.agents.neural.agent import NetworkAgent
from tindahan_env.agents.neural.model_files import MODEL_FILE, save_model
from tindahan_env.agents.protocols import Agent
from tindahan_env.core.engine.rng import stream
from tindahan_env.eval import evaluate
from tindahan_env.support.errors import InputError
from tindahan_env.support.files import write_atomically, write_json
from tindahan_env.support.signals import uninterrupted
from tindahan_env.support.types import Document
from tindahan_env.train.learner import Diverged, Learner, Plan
from tindahan_env.train.run.checkpoint import CHECKPOINT_FILE, TrainingProgress, load_checkpoint, save_checkpoint
from tindahan_env.train.run.curve import curve_picture
from tindahan_env.train.run.folder import CURVE_FILE, TrainingFolder

SAVE_EVERY = 30  # seconds
Watcher = Callable[[float, TrainingProgress], None]  # the fraction done


class TrainingLoop:
    def __init__(self, plan: Plan, learner: Learner, rival: Agent, out: Path) -> None:
        self.plan, self.learner, self.rival, self.out = plan, learner, rival, out
        self.progress = TrainingProgress()
        if (out / CHECKPOINT_FILE).exists():
            self.progress = load_checkpoint(out / CHECKPOINT_FILE, plan.model.network, learner.optimizers)
        elif (out / MODEL_FILE).exists():
            raise InputError(f"{out} has lost its {CHECKPOINT_FILE}. Start a new run from its model with --init.")
        self.is_sound = True  # false while an update is half made, or has gone wrong

    @property
    def fraction(self) -> float:
        settings, progress = self.plan.settings, self.progress
        return min(1.0, progress.steps / settings.steps if settings.steps else progress.seconds / 60 / settings.minutes)

    def run(self, log: Callable[[dict[str, float]], None], watch: Watcher) -> None:
        progress, evals = self.progress, self.plan.settings.evals
        origin = time.monotonic() - progress.seconds
        saved = progress.seconds
        while True:
            if (due := int(self.fraction * evals)) > progress.evaluations:
                log(self.evaluate(due))
            watch(self.fraction, progress)
            if (fraction := self.fraction) == 1:
                return
            started = time.monotonic()
            steps = self.learner.play(progress.iterations, fraction)
            with uninterrupted():
                self.is_sound = False
                figures = self.learner.learn(fraction)
                if not all(weight.isfinite().all() for weight in self.plan.model.network.parameters()):
                    raise Diverged
                self.is_sound = True
                progress.iterations, progress.steps = progress.iterations + 1, progress.steps + steps
                progress.seconds = time.monotonic() - origin
            log(figures | {"time/fps": steps / (time.monotonic() - started)})
            if progress.seconds - saved >= SAVE_EVERY:
                self.save()
                saved = progress.seconds

    def evaluate(self, number: int) -> dict[str, float]:
        settings, progress = self.plan.settings, self.progress
        points: list[Document] = []
        agent = NetworkAgent(self.plan.model, "learner")
        seed = stream(settings.seed, "evaluation")  # neither the training deals nor those of `tindahan eval`
        for setup in self.plan.setups:
            arguments: Any = {"rules": setup.rules, "match": setup.match}
            result = evaluate(agent, self.rival, setup.name, setup.players, settings.eval_deals, seed, **arguments)
            scores = {"margin": result.margin, "ci95": list(result.ci95), "win_rate": result.win_rate}
            points.append({"steps": progress.steps, "seconds": progress.seconds, "players": setup.players, **scores})
        progress.curve, progress.evaluations = progress.curve + points, number
        ending = "_{}_players" if len(points) > 1 else ""
        return {f"eval/{key}{ending.format(p['players'])}": p[key] for p in points for key in ("margin", "win_rate")}

    def save(self) -> None:
        plan, progress = self.plan, self.progress
        with uninterrupted():
            save_checkpoint(self.out / CHECKPOINT_FILE, plan.model.network, self.learner.optimizers, progress)
            about = {"algo": plan.settings.algo, "seed": plan.settings.seed, "steps": progress.steps}
            save_model(self.out / MODEL_FILE, plan.model, about)
            write_json(self.out / "progress.json", {"version": TrainingFolder.VERSION, **asdict(progress)})

    def draw(self) -> None:
        counts = [setup.players for setup in self.plan.setups]
        curves = {f"{n} players": [point for point in self.progress.curve if point["players"] == n] for n in counts}
        write_atomically(self.out / CURVE_FILE, curve_picture(curves, self.plan.settings.eval_against))
