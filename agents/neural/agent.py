"""The agent that plays a network's likeliest move."""

import warnings
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import Tensor

from tindahan_env.agents.faults import Unfit
from tindahan_env.agents.neural.compute import masked
from tindahan_env.agents.neural.model import Model
from tindahan_env.agents.neural.model_files import read_model
from tindahan_env.core.rows import deals_of
from tindahan_env.core.setup import Setup
from tindahan_env.core.view import View
from tindahan_env.support.types import Ints


class NetworkAgent:
    """A model from a file warns once of each set-up that differs from those that it was trained on."""

    def __init__(self, model: Model, name: str, file: Path | None = None) -> None:
        self.name = name
        self.model, self._file = model, file
        self._checked = list(model.trained_on)

    @classmethod
    def from_file(cls, path: Path, name: str) -> Self:
        return cls(read_model(path), name, path)

    @property
    def files(self) -> list[Path]:
        return [self._file] if self._file else []

    def check_fit(self, setup: Setup) -> None:
        if setup in self._checked:
            return
        known = self.model_for(setup).trained_on
        self._checked.append(setup)
        if known and self._file:
            counts = [other.players for other in known]
            changes = [f"{key}={value}" for key, value in known[0].rules.items() if setup.rules[key] != value]
            changes += [] if setup.players in counts else [f"{' or '.join(map(str, counts))} players"]
            if changes:
                message = f"{self.name} was trained with {', '.join(changes)}, and may play worse here."
                warnings.warn(message, stacklevel=3)

    def model_for(self, setup: Setup) -> Model:
        if setup.name != self.model.game:
            raise Unfit(
                f"{self.name} is a model for {self.model.game}, not {setup.name}. Choose that game, or another model."
            )
        return self.model

    @torch.no_grad()
    def logits(self, view: View) -> Tensor:
        deals = deals_of(view)
        self.check_fit(deals.setup)
        logits, _ = self.model.forward(self.model.inputs(deals, deals.all_rows), deals.setup)
        return masked(logits, torch.from_numpy(deals.masks()).to(logits.device))

    def act(self, view: View) -> Ints:
        return np.asarray(self.logits(view).argmax(1).cpu(), np.int64)
