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
from tindahan_env.train.run.folder import CURVE_FILE, PROGRESS_FILE, TrainingFolder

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
        plan.snapshots.taken = self._parts_done(plan.settings.snapshots)
        self.is_sound = True  # false while an update is half made, or has gone wrong

    @property
    def fraction(self) -> float:
        settings, progress = self.plan.settings, self.progress
        return min(1.0, progress.steps / settings.steps if settings.steps else progress.seconds / 60 / settings.minutes)

    def _parts_done(self, parts: int) -> int:
        """How many the run has finished, of so many equal parts."""
        steps = self.plan.settings.steps
        return min(parts, self.progress.steps * parts // steps) if steps else int(self.fraction * parts)

    def _steps_to_take(self, played: int) -> int:
        """All that were played, unless the run must be evaluated at an exact step before their end."""
        settings, progress = self.plan.settings, self.progress
        next_evaluation = -(-settings.steps * (progress.evaluations + 1) // settings.evals)
        return min(played, next_evaluation - progress.steps) if settings.comparable else played

    def run(self, log: Callable[[dict[str, float]], None], watch: Watcher) -> None:
        progress, settings = self.progress, self.plan.settings
        origin = time.monotonic() - progress.seconds
        saved = progress.seconds
        while True:
            due = self._parts_done(settings.evals)
            if due > progress.evaluations or (settings.comparable and not progress.curve):
                log(self.evaluate(due))
            watch(self.fraction, progress)
            if (fraction := self.fraction) == 1:
                return
            started = time.monotonic()
            played = self.learner.play(progress.iterations, fraction)
            steps = self._steps_to_take(played)
            with uninterrupted():
                self.is_sound = False
                figures = self.learner.learn(fraction, steps / played)
                if not all(weight.isfinite().all() for weight in self.plan.model.network.parameters()):
                    raise Diverged
                progress.iterations, progress.steps = progress.iterations + 1, progress.steps + steps
                progress.seconds = time.monotonic() - origin
                self._take_snapshots()
                self.is_sound = True
            log(figures | {"time/fps": played / (time.monotonic() - started)})
            if progress.seconds - saved >= SAVE_EVERY:
                self.save()
                saved = progress.seconds

    def evaluate(self, number: int) -> dict[str, float]:
        settings, progress = self.plan.settings, self.progress
        points: list[Document] = []
        agent = NetworkAgent(self.plan.model, "learner")
        seed = stream(settings.evaluation_seed, "evaluation")  # neither the training deals nor those of `tindahan eval`
        for setup in self.plan.setups:
            arguments: Any = {"rules": setup.rules, "match": setup.match}
            result = evaluate(agent, self.rival, setup.name, setup.players, settings.eval_deals, seed, **arguments)
            scores = {"margin": result.margin, "ci95": list(result.ci95), "win_rate": result.win_rate}
            points.append({"steps": progress.steps, "seconds": progress.seconds, "players": setup.players, **scores})
        progress.curve, progress.evaluations = progress.curve + points, number
        ending = "_{}_players" if len(points) > 1 else ""
        return {f"eval/{key}{ending.format(p['players'])}": p[key] for p in points for key in ("margin", "win_rate")}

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
            save_checkpoint(self.out / CHECKPOINT_FILE, plan.model.network, self.learner.optimizers, progress)
            self._save_model(self.out / MODEL_FILE)
            write_json(self.out / PROGRESS_FILE, {"version": TrainingFolder.VERSION, **asdict(progress)})

    def draw(self) -> None:
        counts = [setup.players for setup in self.plan.setups]
        curves = {f"{n} players": [point for point in self.progress.curve if point["players"] == n] for n in counts}
        write_atomically(self.out / CURVE_FILE, curve_picture(curves, self.plan.settings.eval_against))
