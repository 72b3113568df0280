"""The kinds of player that a seat may be. A kind says how likely a move was, and plays the seat in a playout."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Protocol, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from tindahan_env.agents.external.faults import legal_moves
from tindahan_env.agents.neural.model import Inputs, Model
from tindahan_env.agents.protocols import Agent, NeuralAgent, has_policy
from tindahan_env.core.engine.rng import stream
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.setup import Setup
from tindahan_env.core.view import view_of
from tindahan_env.support.types import Floats, Ints

# A seat keeps closely to its kind, or loosely, as a stranger would. So one odd move never rules a kind or a hand out.
_SLIPS = np.array([0.04, 0.3])[:, None]  # the share of its moves that are made at random
_TEMPERATURES = np.array([0.6, 4.0])[:, None, None]  # for a network, whose slips are mostly the plausible ones
_NETWORK_SLIPS = np.array([0.03, 0.08])[:, None]
MANNERS = len(_SLIPS)
# A network's spread is the mean gap from its best logit to the others. Search's thresholds are set for these spreads.
_USUAL_SPREAD, _SPREAD_BY_GAME = 21.5, {"bastos": 14.0}
_LEAST_SPREAD = 4.0  # a flatter network is unsure, and not just on a smaller scale
_SPREAD_DEALS = 32
Found = TypeVar("Found")


class Kind(Protocol):
    def chances(self, positions: Deals, made: Ints) -> Floats:
        """float[manner, rows]: the chance of the move that was made in each position."""

    def moves(self, deals: Deals, rows: Ints) -> Ints: ...


class AgentKind:
    def __init__(self, agent: Agent) -> None:
        self._agent = agent

    def chances(self, positions: Deals, made: Ints) -> Floats:
        view = view_of(positions, positions.all_rows)
        if has_policy(self._agent):
            own = np.asarray(self._agent.policy(view))[positions.all_rows, made]
        else:
            own = legal_moves(self._agent, view) == made
        chances: Floats = (1 - _SLIPS) * own + _SLIPS / np.bitwise_count(positions.state["legal"])
        return chances

    def moves(self, deals: Deals, rows: Ints) -> Ints:
        return legal_moves(self._agent, view_of(deals, rows))


class NetworkKind:
    """A network that plays its likeliest move."""

    def __init__(self, model: Model) -> None:
        self.model, self._infer = model, model.frozen()

    def logits(self, deals: Deals, rows: Ints) -> NDArray[np.float32]:
        return self._masked_logits(self.model.inputs(deals, rows), deals, rows)

    def _masked_logits(self, inputs: Inputs, deals: Deals, rows: Ints) -> NDArray[np.float32]:
        masks = deals.masks(rows)
        if not len(rows):
            return np.empty(masks.shape, np.float32)
        return np.where(masks, self._infer(inputs, deals.setup, None)[0].cpu().numpy(), -np.inf)

    def scale(self, setup: Setup) -> float:
        """The factor that gives its logits about the usual spread. It is rounded, so machines agree on it."""
        exact = _SPREAD_BY_GAME.get(setup.name, _USUAL_SPREAD) / _spread(self.model, setup)
        return math.sqrt(2 ** round(2 * math.log2(exact)))

    def chances(self, positions: Deals, made: Ints) -> Floats:
        logits = self.scale(positions.setup) * self.logits(positions, positions.all_rows)
        odds = np.exp((logits - logits.max(axis=1, keepdims=True)) / _TEMPERATURES.astype(np.float32))
        own = odds[:, positions.all_rows, made] / odds.sum(axis=2)
        chances: Floats = (1 - _NETWORK_SLIPS) * own + _NETWORK_SLIPS / np.isfinite(logits).sum(axis=1)
        return chances

    def moves(self, deals: Deals, rows: Ints) -> Ints:
        """Worlds that give a seat one hand look alike to it, so each different row is worked out once."""
        inputs = self.model.inputs(deals, rows)
        table = np.concatenate([part.flatten(1).cpu().numpy() for part in inputs], axis=1)
        _, firsts, places = np.unique(table.view(f"V{table.shape[1]}")[:, 0], return_index=True, return_inverse=True)
        logits = self._masked_logits(Inputs(*(part[firsts] for part in inputs)), deals, rows[firsts])
        moves: Ints = logits.argmax(axis=1)[places]
        return moves


def measured_once(measure: Callable[[Model, Setup], Found]) -> Callable[[Model, Setup], Found]:
    """Keep a measure of a model's self-play in single deals, for each set-up, as long as the model lives."""
    kept: WeakKeyDictionary[Model, dict[str, Found]] = WeakKeyDictionary()

    @wraps(measure)
    def cached(model: Model, setup: Setup) -> Found:
        setup, known = replace(setup, match=False), kept.setdefault(model, {})
        if repr(setup) not in known:
            known[repr(setup)] = measure(model, setup)
        return known[repr(setup)]

    return cached


@measured_once
def _spread(model: Model, setup: Setup) -> float:
    network, deals, gaps = NetworkKind(model), Deals.dealt(setup, stream(0, "spread"), np.arange(_SPREAD_DEALS)), []
    while len(rows := deals.live()):
        logits = network.logits(deals, rows)
        gaps.append(logits.max(axis=1, keepdims=True) - np.sort(logits, axis=1)[:, :-1])
        deals.advance(rows, logits.argmax(axis=1))
    return max(_LEAST_SPREAD, float(np.ma.masked_invalid(np.concatenate(gaps)).mean()))


def kind_of(agent: Agent, setup: Setup) -> Kind:
    if isinstance(agent, NeuralAgent) and not agent.temperature_for(setup):
        return NetworkKind(agent.model_for(setup))
    return AgentKind(agent)
