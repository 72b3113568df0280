"""A network as the judge of moves. Importing this module loads torch."""

import re
import warnings
from collections.abc import Callable, Iterator
from functools import lru_cache

import numpy as np

from tindahan_env.agents.protocols import Agent, NeuralAgent, name_of
from tindahan_env.agents.search.beliefs import Worlds
from tindahan_env.agents.search.fitted_beliefs import hand_effects, worlds_by_effects
from tindahan_env.agents.search.playouts import WORLDS_AT_ONCE, Playouts, Trial
from tindahan_env.core.engine.rng import derive, stream
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.support.errors import InputError
from tindahan_env.support.types import Bools, Floats, Ints


def checked_judge(agent: Agent) -> NeuralAgent:
    if not isinstance(agent, NeuralAgent):
        raise InputError(f"The judge must be a network, and {name_of(agent)} is not. Name a model or a run folder.")
    if setting := re.search(r":(level|temperature)=", agent.name):
        warnings.warn(f"A judge always plays its likeliest move, so its {setting[1]} has no effect.", stacklevel=3)
    return agent


# So that the tasks of one review share their sample of scores.
_playouts_of: Callable[..., Playouts] = lru_cache(maxsize=1)(Playouts)


class Judge:
    """Looks at some decisions, which are the rows of `seen`.

    Its beliefs about a row's unseen cards are fitted once, from `probes` worlds. Each purpose then gets fresh worlds.
    """

    def __init__(self, network: NeuralAgent, seen: Deals, probes: int, seed: int) -> None:
        self.playouts, self.seen = _playouts_of(network), seen
        self._probes, self._seed = probes, seed
        self._effects: dict[int, Floats] = {}  # by row

    def own_moves(self) -> Ints:
        moves: Ints = self.playouts.logits(self.seen, self.seen.all_rows).argmax(axis=1)
        return moves

    def worlds(self, purpose: str, rows: Ints, count: int) -> Worlds:
        if new := [row for row in rows.tolist() if row not in self._effects]:
            effects = hand_effects(self.seen.take(new), self._probes, self._keys("probes")[new], self.playouts.logits)
            self._effects.update(zip(new, effects, strict=True))
        effects = np.array([self._effects[row] for row in rows.tolist()])
        return worlds_by_effects(self.seen.take(rows), count, self._keys(purpose)[rows], effects, self.playouts.logits)

    def trials(self, purpose: str, tried: Bools, count: int, quick: bool, split: bool) -> Iterator[Trial]:
        """One for each row in which `tried` marks a move."""
        open_rows = np.flatnonzero(tried.any(axis=1))
        at_once = max(1, WORLDS_AT_ONCE // max(count, self._probes))
        for start in range(0, len(open_rows), at_once):
            rows = open_rows[start : start + at_once]
            yield from self.playouts.trials(self.worlds(purpose, rows, count), rows, tried, quick, split)

    def _keys(self, purpose: str) -> Ints:
        keys: Ints = derive(self.seen.column("chance"), stream(self._seed, purpose))
        return keys


def steadied(trial: Trial, outcomes: Floats) -> Floats:
    """`outcomes` of the worlds' ends, by move and world, with the luck that the critic can see past taken out.

    The critic gives only a margin, but one with less noise than the end's. The gap between the two is a control
    variate, whose coefficient comes from regressing the outcome on the margin. The parts' coefficients sum to 1.
    """
    ends = trial.parts.sum(axis=2)
    centred = ends - (ends @ trial.weights)[:, None]
    variance = (centred**2 @ trial.weights).sum()
    slope = ((centred * outcomes) @ trial.weights).sum() / variance if variance > 1e-9 else 0.0
    steadier: Floats = outcomes + slope * (trial.margins - ends)
    return steadier
