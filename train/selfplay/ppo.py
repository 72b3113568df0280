"""PPO by self-play, directly on `Batch`. docs/training.md explains the choices and the logged figures."""

from collections.abc import Iterator
from itertools import chain

import numpy as np
import torch

from tindahan_env.agents.bots.rule_bots import Coach
from tindahan_env.agents.neural.rule_ranges import varied_table
from tindahan_env.agents.seating import LEARNER, draw_seating
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.setup import Setup
from tindahan_env.core.view import view_of
from tindahan_env.train.descent import Descent
from tindahan_env.train.learner import Learner, Plan
from tindahan_env.train.selfplay.league import League
from tindahan_env.train.selfplay.loss import PpoLoss
from tindahan_env.train.selfplay.method import RunSoFar
from tindahan_env.train.selfplay.minibatches import Minibatch, minibatches
from tindahan_env.train.selfplay.rollout import Experience
from tindahan_env.train.selfplay.tasks import Rollout

COACHED_SHARE = 0.5  # of the run
FEW_CARDS = 4  # a hand. In so short a deal plain play finds the bonus, and the coach would only mislead it
# Of the advantages. Where theirs is below the usual, as in Tindahan, the critic's loss is scaled up to match.
_USUAL_VARIANCE, _LEAST_VARIANCE = 0.2, 0.01


class SelfPlayLearner(Learner):
    def __init__(self, plan: Plan) -> None:
        self._plan, self._model = plan, plan.model
        settings = plan.settings
        self._is_coached = (
            bool(settings.coach) and Coach.knows(settings.game) and plan.setups[0].deck_spec.cards_each > FEW_CARDS
        )
        if self._is_coached:  # compile it before the clock starts
            Coach(settings.seed).act(view_of(Deals.dealt(plan.setups[0], 0, np.arange(1))))
        self._league, self._descent = League(plan), Descent(plan)
        self.optimizers = self._descent.optimizers
        if plan.workers:
            self.play(0, 0.0)  # so that workers start, or fail to, before the clock does

    def _coaching(self, fraction: float) -> float:
        """The coach's influence, which falls from 1 at the start of a run to 0."""
        return max(0.0, 1 - fraction / COACHED_SHARE) if self._is_coached else 0.0

    def play(self, iteration: int, fraction: float) -> int:
        settings, setups = self._plan.settings, self._plan.setups
        self._iteration, self._rng = iteration, np.random.default_rng([settings.seed, iteration])
        self._played = [
            self._played_at(setup, number * settings.deals, fraction)
            for number, setup in enumerate(setups, iteration * len(setups))
        ]
        return sum(len(experience.actions) for _, experience in self._played)

    def _played_at(self, setup: Setup, first_deal: int, fraction: float) -> tuple[Setup, Experience]:
        settings, opponents = self._plan.settings, self._plan.opponents
        setup = varied_table(setup, self._model.rule_ranges, self._rng)
        seating = np.full((settings.deals, setup.players), LEARNER)
        if opponents:
            _, seating = draw_seating(self._rng, settings.deals, setup.players, len(opponents))
            seating[self._rng.random(settings.deals) < settings.self_share] = LEARNER
        league = self._league.take_seats(seating, self._rng)
        barred_rows = round(2 * self._coaching(fraction) * settings.deals) if self._coaching(fraction) else None
        rollout = Rollout(settings, setup, self._model, league, first_deal, seating, barred_rows)
        return setup, rollout.gathered(self._plan)

    def learn(self, run: RunSoFar, share: float = 1.0) -> dict[str, float]:
        tables = [self._table(setup, played, run.share) for setup, played in self._played]
        logged = self._descent.descend(tables, self._iteration, run, share)
        # A return is a value plus its advantage, so the advantages are the critic's errors.
        errors = torch.cat([played.advantages for _, played in self._played])
        returns = torch.cat([played.returns for _, played in self._played])
        unexplained = errors.var(correction=0) / (returns.var(correction=0) + 1e-12)
        return logged | {"train/explained_variance": 1 - unexplained.item()}

    def _table(self, setup: Setup, experience: Experience, fraction: float) -> tuple[Iterator[Minibatch], PpoLoss]:
        """Each epoch is a pass over the experience, or over a `learn_share` of it."""
        plan, settings = self._plan, self._plan.settings
        evened = experience.evened() if settings.vary_rules else experience
        epochs = (
            minibatches(evened, settings.minibatch, settings.learn_share, self._rng) for _ in range(settings.epochs)
        )
        critic = max(1, _USUAL_VARIANCE / (evened.advantages.var(correction=0).item() + _LEAST_VARIANCE))
        weights = critic, plan.entropy(fraction), settings.coach * self._coaching(fraction)
        return chain.from_iterable(epochs), PpoLoss(self._model, setup, settings.clip, *weights, plan.method)
