"""The agent that plays a network's likeliest move, or samples from its policy."""

from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import Tensor

from tindahan_env.agents.neural.compute import masked, sample
from tindahan_env.agents.neural.critic import expected_rewards
from tindahan_env.agents.neural.model import Infer, Inputs, Model
from tindahan_env.agents.neural.model_files import read_model
from tindahan_env.agents.neural.user_classes import class_files
from tindahan_env.agents.protocols import Unfit
from tindahan_env.core.batch import Batch
from tindahan_env.core.engine.rng import derive
from tindahan_env.core.rows import deals_of
from tindahan_env.core.setup import Setup
from tindahan_env.core.view import View
from tindahan_env.support import limits
from tindahan_env.support.errors import InputError, brief
from tindahan_env.support.types import Floats, Ints
from tindahan_env.support.validation import real_number

_COLDEST = 1e-6  # a temperature by which logits can still be divided


def checked_temperature(temperature: object) -> float:
    return real_number("temperature", temperature, 0, limits.TEMPERATURE)


class NetworkAgent:
    is_slow = False

    def __init__(self, model: Model, name: str, file: Path | None = None, temperature: float = 0, key: int = 0) -> None:
        """`key` seeds its draws, which it makes at a `temperature` above 0."""
        self.name, self.temperature, self._key = name, temperature, key
        self.model, self._file = model, file

    @classmethod
    def from_file(cls, path: Path, name: str, temperature: float = 0, key: int = 0) -> Self:
        return cls(read_model(path), name, path, temperature, key)

    @property
    def files(self) -> list[Path]:
        architecture = self.model.architecture
        return ([self._file] if self._file else []) + (class_files(architecture.type) if architecture.is_users else [])

    def check_fit(self, setup: Setup) -> None:
        self.model_for(setup)

    def model_for(self, setup: Setup) -> Model:
        if setup.name != self.model.game:
            raise Unfit(
                f"{self.name} is a model for {self.model.game}, not {setup.name}. Choose that game, or another model."
            )
        return self.model

    def temperature_for(self, setup: Setup) -> float:
        return self.temperature

    def _unmasked_logits(self, inputs: Inputs, setup: Setup) -> Tensor:
        return self.model.forward(inputs, setup)[0].float()

    @torch.no_grad()
    def logits(self, view: View) -> Tensor:
        deals = deals_of(view)
        self.check_fit(deals.setup)
        logits = self._unmasked_logits(self.model.inputs(deals, deals.all_rows), deals.setup)
        return masked(logits, torch.from_numpy(deals.masks()).to(logits.device))

    def act(self, view: View) -> Ints:
        if not self.temperature:
            return np.asarray(self.logits(view).argmax(1).cpu(), np.int64)
        draws = ((derive(view.keys, self._key) & 0xFFFFFF) + 1).astype(np.float32) / (1 << 24)
        return np.asarray(sample(self.logits(view) / max(self.temperature, _COLDEST), draws).cpu(), np.int64)

    def policy(self, view: View, temperature: float | None = None) -> Floats:
        """float[rows, actions]: the chance that `act` makes each move, or would at another temperature."""
        if not isinstance(view, View):
            raise InputError(f"policy takes a view, as from batch.view(), not {brief(view)}.")
        temperature = self.temperature if temperature is None else checked_temperature(temperature)
        logits = self.logits(view).cpu().double()
        if temperature:
            chances = (logits / max(temperature, _COLDEST)).softmax(1).numpy()
        else:
            chances = np.eye(logits.shape[1])[logits.argmax(1).numpy()]
        return np.where(view.action_mask(), chances, 0)  # a finished row has no move

    def value(self, batch: Batch) -> Floats:
        """float[rows]: the reward that the critic expects for the seat to move, all hands known; 0 once it is over."""
        if not isinstance(batch, Batch):
            raise InputError(f"value takes a Batch, since the critic sees every hand, not {brief(batch)}.")
        deals, values = deals_of(batch), np.zeros(len(batch))
        self.check_fit(deals.setup)
        if len(rows := deals.live()):
            values[rows] = expected_rewards(self.model, deals, rows)
        return values


class FrozenAgent(NetworkAgent):
    """It is quicker, but it may round a very close choice the other way, and its weights must not change."""

    @cached_property
    def _infer(self) -> Infer:
        return self.model.frozen()

    def _unmasked_logits(self, inputs: Inputs, setup: Setup) -> Tensor:
        return self._infer(inputs, setup, None)[0]
