"""A model is a network with what is known about it. This is the one place that builds networks and calls them."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, cast

import numpy as np
import torch
from torch import Tensor, nn

from tindahan_env.agents.neural.compute import BLOCK, has_fast_bfloat16, padded
from tindahan_env.agents.neural.contract import Network, Spec
from tindahan_env.agents.neural.fruit_network import FruitNetwork
from tindahan_env.agents.neural.relative_network import RelativeNetwork
from tindahan_env.core.cardplay.cards import NONE
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.setup import Setup
from tindahan_env.support import defaults
from tindahan_env.support.types import Ints

# By the `type` in a model file. A type that has been released keeps its layer names and its arithmetic for good.
NETWORKS: dict[str, Callable[..., nn.Module]] = {"relative": RelativeNetwork, "fruit": FruitNetwork}


class Architecture(NamedTuple):
    type: str
    options: Mapping[str, Any]  # the keyword arguments of its class


class Inputs(NamedTuple):
    """All that a policy may see of some decisions."""

    observations: Tensor  # int8[rows, features]
    history: Tensor  # int8[rows, 2, length]: the moves and their movers; of no length unless the network uses it


class Model:
    def __init__(self, game: str, architecture: Architecture, seed: int = 0) -> None:
        """With random weights, which depend on `seed` alone."""
        self.game, self.architecture = game, architecture
        self.trained_on: tuple[Setup, ...] = ()
        self.algo, self.reward = "", defaults.REWARD  # how it was trained, and so what its critic predicts
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            self.network = NETWORKS[architecture.type](Spec.of(game), **architecture.options)
        self._contract = cast(Network, self.network)
        self.uses_history: bool = getattr(self.network, "uses_history", False)
        self._uses_setup: bool = getattr(self.network, "uses_setup", False)

    @property
    def device(self) -> torch.device:
        return next(self.network.parameters()).device

    @property
    def critic_sees_hands(self) -> bool:
        """Whether its critic has learnt, from all the hands, the margin that the network's own play goes on to make."""
        return (self.algo, self.reward) == ("selfplay", "margin")

    def fast(self) -> torch.autocast:
        """Compute in bfloat16 within this block, on hardware where that is faster."""
        device = self.device
        return torch.autocast(device.type, torch.bfloat16, enabled=has_fast_bfloat16(device))

    def inputs(self, deals: Deals, rows: Ints) -> Inputs:
        history = np.empty((len(rows), 2, 0), np.int8)
        if self.uses_history:
            seen = deals.seen_by(rows).records
            places = (seen["movers"] - seen["seat"][:, None]) % deals.setup.players
            history = np.stack([seen["moves"], np.where(seen["movers"] == NONE, NONE, places)], axis=1)
        device = self.device
        return Inputs(torch.from_numpy(deals.observe(rows)).to(device), torch.from_numpy(history).to(device))

    def forward(self, inputs: Inputs, setup: Setup) -> tuple[Tensor, Any]:
        """A logit for every action, legal or not, and the memo that `value` takes."""
        history = inputs.history.long().unbind(1) if self.uses_history else ()
        return self._contract(inputs.observations.float(), *history, **({"setup": setup} if self._uses_setup else {}))

    def value(self, memo: Any, hands: Tensor) -> Tensor:
        return self._contract.value(memo, hands)

    @torch.no_grad()
    def infer(
        self, inputs: Inputs, setup: Setup, hands: Tensor | None = None, block: int = BLOCK
    ) -> tuple[Tensor, Tensor]:
        """The logits, and with `hands` the values too. It works in blocks, and in bfloat16 where that is faster."""
        logits, values = [], [torch.empty(0, device=inputs.observations.device)]
        with self.fast():
            for start in range(0, len(inputs.observations), block):
                some = slice(start, start + block)
                count = len(inputs.observations[some])
                found, memo = self.forward(Inputs(*(padded(part[some]) for part in inputs)), setup)
                logits.append(found[:count].float())
                if hands is not None:
                    values.append(self.value(memo, padded(hands[some]))[:count].float())
        return torch.cat(logits), torch.cat(values)
