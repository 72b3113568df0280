"""The agent that plays a network's likeliest move."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import Tensor

from tindahan_env.agents.faults import Unfit
from tindahan_env.agents.neural.compute import masked
from tindahan_env.agents.neural.fruit_network import Network, fruits_used
from tindahan_env.agents.neural.model_files import read_network
from tindahan_env.core.rows import deals_of
from tindahan_env.core.setup import Setup
from tindahan_env.core.view import View
from tindahan_env.support.types import Ints


class NetworkAgent:
    """Plays the network's likeliest legal move. Without `trained_on`, it warns of nothing."""

    def __init__(self, network: Network, name: str, trained_on: Sequence[Setup] = ()) -> None:
        self.network = network
        self.name = name
        self._trained_on = trained_on
        self._checked = list(trained_on)
        self.files: list[Path] = []

    @classmethod
    def from_file(cls, path: Path, name: str) -> Self:
        network, trained_on = read_network(path)
        agent = cls(network, name, trained_on)
        agent.files = [path]
        return agent

    def _check_fit(self, setup: Setup) -> None:
        if setup in self._checked:
            return
        self.network_for(setup)
        self._checked.append(setup)
        if known := self._trained_on:
            counts = [other.players for other in known]
            changes = [f"{key}={value}" for key, value in known[0].rules.items() if setup.rules[key] != value]
            changes += [] if setup.players in counts else [f"{' or '.join(map(str, counts))} players"]
            if changes:
                warnings.warn(
                    f"{self.name} was trained with {', '.join(changes)}, and may play worse here.", stacklevel=3
                )

    def network_for(self, setup: Setup) -> Network:
        if setup.name != self.network.game:
            raise Unfit(
                f"{self.name} is a model for {self.network.game}, not {setup.name}. Choose that game, or another model."
            )
        return self.network

    @torch.no_grad()
    def logits(self, view: View) -> Tensor:
        self._check_fit(deals_of(view).setup)
        device = self.network.scale.device
        logits = self.network(torch.from_numpy(view.observe()).to(device), fruits_used(deals_of(view).setup))
        return masked(logits, torch.from_numpy(view.action_mask()).to(device))

    def act(self, view: View) -> Ints:
        return np.asarray(self.logits(view).argmax(1).cpu(), np.int64)
