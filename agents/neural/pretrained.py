"""The shipped networks, at five levels of play."""

from pathlib import Path

import numpy as np

from tindahan_env.agents.neural.agent import NetworkAgent
from tindahan_env.agents.neural.compute import sample
from tindahan_env.agents.neural.model import Model
from tindahan_env.core.engine.rng import derive, stream
from tindahan_env.core.rows import deals_of
from tindahan_env.core.setup import Setup
from tindahan_env.core.view import View
from tindahan_env.support.types import Ints
from tindahan_env.support.validation import whole_number

WEIGHTS = Path(__file__).parents[1] / "weights"
# A lower level samples from a flatter policy, so its mistakes are mostly the plausible ones.
_TEMPERATURES = {1: 22.0, 2: 12.0, 3: 7.5, 4: 4.5}


class Pretrained:
    """A version has files only for the tables where it differs from the one before."""

    def __init__(self, version: int, seed: int, level: int) -> None:
        self._version = version
        self._level = whole_number("level", level, 1, 5)
        self._key = stream(seed, "pretrained")
        self._agents: dict[tuple[str, int], NetworkAgent] = {}
        self.name = f"pretrained-v{version}" + ("" if level == 5 else f":level={level}")

    @property
    def files(self) -> list[Path]:
        return [file for agent in self._agents.values() for file in agent.files]

    def _agent(self, setup: Setup) -> NetworkAgent:
        key = setup.name, setup.players
        if key not in self._agents:
            first, *later = (WEIGHTS / "{}-{}-v{}.safetensors".format(*key, n + 1) for n in range(self._version))
            self._agents[key] = NetworkAgent.from_file([first, *filter(Path.exists, later)][-1], "pretrained")
        return self._agents[key]

    def check_fit(self, setup: Setup) -> None:
        self._agent(setup).check_fit(setup)

    def model_for(self, setup: Setup) -> Model:
        return self._agent(setup).model

    def act(self, view: View) -> Ints:
        agent = self._agent(deals_of(view).setup)
        if self._level not in _TEMPERATURES:
            return agent.act(view)
        draws = ((derive(view.keys, self._key) & 0xFFFFFF) + 1).astype(np.float32) / (1 << 24)
        return np.asarray(sample(agent.logits(view) / _TEMPERATURES[self._level], draws).cpu(), np.int64)
