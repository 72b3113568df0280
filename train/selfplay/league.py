"""A run's own earlier snapshots, as opponents."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from tindahan_env.agents.neural.model import Model
from tindahan_env.agents.neural.model_files import read_weights
from tindahan_env.agents.seating import LEARNER, draw_seating
from tindahan_env.support.errors import InputError
from tindahan_env.support.types import Ints
from tindahan_env.train.learner import Plan

_AT_ONCE = 3  # snapshots in an iteration; each more would split the batches smaller
_KEPT_LOADED = 32


class League:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._model_at = lru_cache(_KEPT_LOADED)(self._read)

    def _read(self, path: Path) -> Model:
        if not path.is_file():
            raise InputError(f"The league needs the snapshot {path}. Put it back, and go on with --resume.")
        learner = self._plan.model
        model = Model(learner.game, learner.architecture)
        model.network.to(learner.device).load_state_dict(read_weights(path))
        return model

    def take_seats(self, seating: Ints, rng: np.random.Generator) -> list[Model]:
        """Seat a few snapshots at the league's share of the tables. They are numbered after the fixed opponents."""
        plan = self._plan
        if not plan.settings.league or not (paths := plan.snapshots.paths):
            return []
        drawn = rng.permutation(len(paths))[:_AT_ONCE]
        tables = np.flatnonzero(rng.random(len(seating)) < plan.settings.league)
        _, seats = draw_seating(rng, len(tables), seating.shape[1], len(drawn))
        seating[tables] = np.where(seats == LEARNER, LEARNER, seats + len(plan.opponents))
        return [self._model_at(paths[index]) for index in drawn]
