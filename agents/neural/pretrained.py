"""The shipped networks, at five levels of play."""

from pathlib import Path

from tindahan_env.agents.neural.agent import NetworkAgent, checked_temperature
from tindahan_env.agents.neural.model import Model
from tindahan_env.agents.protocols import Unfit
from tindahan_env.core.batch import Batch
from tindahan_env.core.engine.rng import stream
from tindahan_env.core.rows import deals_of
from tindahan_env.core.setup import Setup
from tindahan_env.core.view import View
from tindahan_env.support.errors import InputError
from tindahan_env.support.types import Floats, Ints
from tindahan_env.support.validation import whole_number

WEIGHTS = Path(__file__).parents[1] / "weights"
# A lower level samples from a flatter policy, so its mistakes are mostly the plausible ones.
_TEMPERATURES = {  # of levels 1 to 5, from benchmarks/levels.py
    "tindahan-3-v4": (39.3, 19.4, 11.8, 7.0, 0.0),
    "tindahan-4-v4": (32.4, 16.0, 10.1, 6.3, 0.0),
    "tindahan-5-v4": (22.0, 12.0, 7.5, 4.5, 0.0),
    "bastos-3-v4": (20.8, 11.3, 7.2, 4.5, 0.0),
    "bastos-4-v4": (21.7, 11.4, 7.2, 4.5, 0.0),
    "tindahan-3-v5": (37.5, 17.4, 10.2, 5.6, 0.0),
    "tindahan-4-v5": (28.8, 14.5, 9.2, 5.1, 0.0),
    "tindahan-5-v5": (29.0, 15.1, 9.8, 5.7, 0.0),
    "bastos-3-v5": (23.1, 11.7, 7.1, 4.2, 0.0),
    "bastos-4-v5": (17.2, 9.8, 6.1, 3.8, 0.0),
}


class Pretrained:
    is_slow = False

    def __init__(self, version: int, seed: int, level: int, temperature: float = 0) -> None:
        self._version = version
        self._level = whole_number("level", level, 1, 5)
        self._temperature = checked_temperature(temperature)
        if self._temperature and self._level != 5:
            raise InputError("A level is a temperature already. Give level or temperature, not both.")
        self._key = stream(seed, "pretrained")
        self._agents: dict[tuple[str, int], NetworkAgent] = {}
        self.name = f"pretrained-v{version}" + ("" if self._level == 5 else f":level={self._level}")
        self.name += f":temperature={self._temperature:g}" if self._temperature else ""

    @property
    def files(self) -> list[Path]:
        return [file for agent in self._agents.values() for file in agent.files]

    def temperature_for(self, setup: Setup) -> float:
        return self._temperature or _TEMPERATURES[self._file(setup).stem][self._level - 1]

    def _file(self, setup: Setup) -> Path:
        if not (path := WEIGHTS / f"{setup.name}-{setup.players}-v{self._version}.safetensors").exists():
            raise Unfit(f"There is no pretrained network for {setup.name}. Train one, and name its folder.")
        return path

    def _agent(self, setup: Setup) -> NetworkAgent:
        key = setup.name, setup.players
        if key not in self._agents:
            file = self._file(setup)
            self._agents[key] = NetworkAgent.from_file(file, "pretrained", self.temperature_for(setup), self._key)
        return self._agents[key]

    def check_fit(self, setup: Setup) -> None:
        self._agent(setup).check_fit(setup)

    def model_for(self, setup: Setup) -> Model:
        return self._agent(setup).model

    def act(self, view: View) -> Ints:
        return self._agent(deals_of(view).setup).act(view)

    def policy(self, view: View, temperature: float | None = None) -> Floats:
        """float[rows, actions]: the chance that `act` makes each move, or would at another temperature."""
        return self._agent(deals_of(view).setup).policy(view, temperature)

    def value(self, batch: Batch) -> Floats:
        """float[rows]: the margin that the critic expects for the seat to move, all hands known; 0 once it is over."""
        return self._agent(deals_of(batch).setup).value(batch)
