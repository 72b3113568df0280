"""The loop around a learner: play, learn, evaluate and save."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from tindahan_env.agents.neural.agent import NetworkAgent
from tindahan_env.agents.neural.model_files import MODEL_FILE, save_model
from tindahan_env.agents.protocols import Agent
from tindahan_env.core.engine.rng import stream
from tindahan_env.eval import evaluate
from tindahan_env.eval.exact.exploitability import nash_conv
from tindahan_env.support.errors import InputError
from tindahan_env.support.files import save
from tindahan_env.support.signals import uninterrupted
from tindahan_env.support.types import Document
from tindahan_env.train.learner import Diverged, Learner, Plan
from tindahan_env.train.run.checkpoint import (
    CHECKPOINT_FILE,
    PROGRESS,
    TrainingProgress,
    load_checkpoint,
    save_checkpoint,
)
from tindahan_env.train.run.curve import curve_picture
from tindahan_env.train.run.folder import CURVE_FILE, PROGRESS_FILE
from tindahan_env.train.selfplay.method import RunSoFar

SAVE_EVERY = 30  # seconds
Log = Callable[[dict[str, float], int], None]  # figures, and their step
Watcher = Callable[[float, TrainingProgress], None]  # the fraction done


class TrainingLoop:
    def __init__(self, plan: Plan, learner: Learner, rival: Agent, out: Path) -> None:
        self.plan, self.learner, self.rival, self.out = plan, learner, rival, out
        self.progress = TrainingProgress()
        if (out / CHECKPOINT_FILE).exists():
            self.progress = load_checkpoint(out / CHECKPOINT_FILE, plan, learner.optimizers)
        elif (out / MODEL_FILE).exists():
            raise InputError(f"{out} has lost its {CHECKPOINT_FILE}. Start a new run from its model with --init.")
        plan.snapshots.taken = self._parts_done(plan.settings.snapshots)
        self.is_sound = True  # false while an update is half made, or has gone wrong

    @property
    def fraction(self) -> float:
        settings, progress = self.plan.settings, self.progress
        if progress.is_stopped:
            return 1.0
        return min(1.0, progress.steps / settings.steps if settings.steps else progress.seconds / 60 / settings.minutes)

    def _parts_done(self, parts: int) -> int:
        """How many the run has finished, of so many equal parts."""
        steps = 0 if self.progress.is_stopped else self.plan.settings.steps
        return min(parts, self.progress.steps * parts // steps) if steps else int(self.fraction * parts)

    def _evaluate_up_to(self, steps: int, log: Log) -> None:
        """An experiment's runs are evaluated at the same steps. Each gets the model that played that step."""
        settings, progress = self.plan.settings, self.progress
        for number in range(progress.evaluations + bool(progress.curve), settings.evals + 1):
            if (mark := -(-settings.steps * number // settings.evals)) <= steps:
                log(self.evaluate(number, mark), mark)

    def run(self, log: Log, watch: Watcher) -> None:
        progress, settings = self.progress, self.plan.settings
        origin = time.monotonic() - progress.seconds
        saved = progress.seconds
        while True:
            if settings.comparable:
                self._evaluate_up_to(settings.steps if self.fraction == 1 else progress.steps, log)
            elif (due := self._parts_done(settings.evals)) > progress.evaluations:
                log(self.evaluate(due, progress.steps), progress.steps)
            watch(self.fraction, progress)
            if (fraction := self.fraction) == 1:
                return
            started = time.monotonic()
            steps = played = self.learner.play(progress.iterations, fraction)
            if settings.comparable:  # it ends at its very last step
                steps = min(played, settings.steps - progress.steps)
                self._evaluate_up_to(progress.steps + steps - 1, log)
            so_far = RunSoFar(self.plan.model, progress.steps, fraction)
            with uninterrupted():
                self.is_sound = False
                figures = self.learner.learn(so_far, steps / played)
                if not all(weight.isfinite().all() for weight in self.plan.model.network.parameters()):
                    raise Diverged
                progress.iterations, progress.steps = progress.iterations + 1, progress.steps + steps
                progress.seconds, progress.is_stopped = time.monotonic() - origin, so_far.is_stopped
                self._take_snapshots()
                self.is_sound = True
            log(figures | {"time/fps": played / (time.monotonic() - started)}, progress.steps)
            if progress.seconds - saved >= SAVE_EVERY:
                self.save()
                saved = progress.seconds

    def evaluate(self, number: int, steps: int) -> dict[str, float]:
        settings, progress = self.plan.settings, self.progress
        points, margins = list[Document](), []
        agent = NetworkAgent(self.plan.model, "learner")
        seed = stream(settings.evaluation_seed, "evaluation")  # neither the training deals nor those of `tindahan eval`
        for setup in self.plan.setups:
            arguments: Any = {"rules": setup.rules, "match": setup.match}
            result = evaluate(agent, self.rival, setup.name, setup.players, settings.eval_deals, seed, **arguments)
            scores = {"margin": result.margin, "ci95": list(result.ci95), "win_rate": result.win_rate}
            scores |= self.learner.measures(setup)
            if settings.metric == "nash_conv":
                scores["nash_conv"] = nash_conv(NetworkAgent(self.plan.model, "learner", temperature=1), setup)
            points.append({"steps": steps, "seconds": progress.seconds, "players": setup.players, **scores})
            margins.append(result.margins)
        progress.curve, progress.evaluations = progress.curve + points, number
        progress.margins = np.mean(margins, axis=0).tolist() if settings.comparable else []
        ending, logged = "_{}_players" if len(points) > 1 else "", ("margin", "win_rate", "nash_conv", "accuracy")
        return {f"eval/{key}{ending.format(p['players'])}": p[key] for p in points for key in logged if key in p}

    def _save_model(self, path: Path) -> None:
        save_model(path, self.plan.model, {"seed": self.plan.settings.seed, "steps": self.progress.steps})

    def _take_snapshots(self) -> None:
        """They come before the checkpoint that counts them. A run that is killed in between writes them again."""
        snapshots = self.plan.snapshots
        while snapshots.taken < self._parts_done(self.plan.settings.snapshots):
            snapshots.folder.mkdir(exist_ok=True)
            self._save_model(snapshots.path(snapshots.taken + 1))
            snapshots.taken += 1

    def save(self) -> None:
        plan, progress = self.plan, self.progress
        with uninterrupted():
            save_checkpoint(self.out / CHECKPOINT_FILE, plan, self.learner.optimizers, progress)
            self._save_model(self.out / MODEL_FILE)
            PROGRESS.write(self.out / PROGRESS_FILE, progress)

    def draw(self) -> None:
        counts = [setup.players for setup in self.plan.setups]
        curves = {f"{n} players": [point for point in self.progress.curve if point["players"] == n] for n in counts}
        save(self.out / CURVE_FILE, curve_picture(curves, self.plan.settings.eval_against))
