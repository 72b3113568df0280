"""A model is a network with what is known about it. This is the one place that builds networks and calls them."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple, cast

import numpy as np
import torch
from torch import Tensor, nn

from tindahan_env.agents.neural.compute import BLOCK, has_fast_bfloat16, padded, seeded
from tindahan_env.agents.neural.contract import Network, Spec
from tindahan_env.agents.neural.fruit_network import FruitNetwork
from tindahan_env.agents.neural.quantized import QuantizedNetwork, suits_int16
from tindahan_env.agents.neural.relative_network import RelativeNetwork
from tindahan_env.agents.neural.rule_ranges import Ranges, is_within, rule_row, rule_rows
from tindahan_env.agents.neural.user_classes import SentClass, class_code, user_class
from tindahan_env.core.cardplay.cards import NONE
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.setup import Setup
from tindahan_env.support import defaults
from tindahan_env.support.errors import InputError
from tindahan_env.support.types import Ints

# By the `type` in a model file. Stored models depend on each type's layer names and arithmetic.
NETWORKS: dict[str, Callable[..., nn.Module]] = {"relative": RelativeNetwork, "fruit": FruitNetwork}


class Architecture(NamedTuple):
    type: str  # a key of `NETWORKS`, or the name of a user's class
    options: Mapping[str, Any]  # the keyword arguments of its class

    @property
    def is_users(self) -> bool:
        return self.type not in NETWORKS

    def __reduce__(self) -> tuple[Any, ...]:
        return _received, (self.type, self.options, SentClass(self.type) if self.is_users else None)

    def build(self, spec: Spec) -> nn.Module:
        if not self.is_users:
            return NETWORKS[self.type](spec, **self.options)
        make = user_class(self.type)
        try:
            network = make(spec, **self.options)
        except Exception as error:
            raise InputError(
                f"Cannot make {self.type}: {type(error).__name__}: {error}. Its __init__ must take spec, which has "
                "game, features and actions, and then the settings in its name."
            ) from error
        if not isinstance(network, nn.Module) or next(network.parameters(), None) is None:
            raise InputError(f"{self.type} is not a torch.nn.Module with weights. Name a class that is.")
        return network


def _received(kind: str, options: Mapping[str, Any], _: SentClass | None) -> Architecture:
    return Architecture(kind, options)


class Inputs(NamedTuple):
    """All that a policy may see of some decisions."""

    observations: Tensor  # int8[rows, features]
    history: Tensor  # int8[rows, 2, length]: the moves and their movers; of no length unless the network uses it
    rules: Tensor  # int8[rows, slots]: the options of each decision's deal

    @classmethod
    def observing(cls, observations: Tensor, setup: Setup, history: Tensor | None = None) -> "Inputs":
        """From observations that were made elsewhere."""
        rules = torch.tensor(rule_row(setup).tolist(), dtype=torch.int8, device=observations.device)
        history = observations.new_empty(0) if history is None else history
        return cls(observations, history, rules.repeat(observations.shape[0], 1))


Infer = Callable[[Inputs, Setup, Tensor | None], tuple[Tensor, Tensor]]


class Model:
    def __init__(self, game: str, architecture: Architecture, seed: int = 0) -> None:
        """With random weights, which depend on `seed` alone."""
        self.game, self.architecture = game, architecture
        self.trained_on: tuple[Setup, ...] = ()
        self.rule_ranges: Ranges = {}  # of the options that varied in training
        with seeded(seed):
            self.network = architecture.build(Spec.of(game)).eval()  # it is in training mode for gradient steps alone
        self.code = class_code(architecture.type) if architecture.is_users else {}
        self.learnt_deals: list[list[int]] = []  # a sample of those that it imitated: each one's number, then its hands
        self.algo, self.reward = "", defaults.REWARD  # how it was trained, and so what its critic predicts
        self._contract = cast(Network, self.network)
        self.uses_history: bool = getattr(self.network, "uses_history", False)
        self._uses_setup: bool = getattr(self.network, "uses_setup", False)
        self._uses_bfloat16: bool = getattr(self.network, "uses_bfloat16", False)

    def __reduce__(self) -> tuple[Any, ...]:
        """It is built anew where it arrives, since another process may know a user's class by no such module."""
        weights = {name: tensor.cpu().numpy() for name, tensor in self.network.state_dict().items()}
        return (
            Model,
            (self.game, self.architecture),
            (weights, self.trained_on, self.rule_ranges, self.algo, self.reward),
        )

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        weights, self.trained_on, self.rule_ranges, self.algo, self.reward = state
        self.network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})

    @property
    def device(self) -> torch.device:
        return next(self.network.parameters()).device

    @property
    def critic_sees_hands(self) -> bool:
        """Whether its critic has learnt, from all the hands, the margin that the network's own play goes on to make."""
        return (self.algo, self.reward) == ("selfplay", "margin")

    def trained_with(self, setup: Setup) -> str:
        """The rules and player counts of its training that this set-up lacks, in words. It is empty if they all fit."""
        if not self.trained_on:
            return ""
        counts, own = [known.players for known in self.trained_on], self.trained_on[0].rules
        ranges = {key: self.rule_ranges.get(key, (value, value)) for key, value in own.items()}
        changes = [
            f"{key}={low}" if low == high else f"{key} from {low} to {high}"
            for key, (low, high) in ranges.items()
            if setup.rules[key] != own[key] and not is_within(setup.rules[key], low, high)
        ]
        changes += [] if setup.players in counts else [f"{' or '.join(map(str, counts))} players"]
        return ", ".join(changes)

    def fast(self) -> torch.autocast:
        """Compute in bfloat16 within this block, if the network allows it and the hardware is faster at it."""
        device = self.device
        return torch.autocast(device.type, torch.bfloat16, enabled=self._uses_bfloat16 and has_fast_bfloat16(device))

    def inputs(self, deals: Deals, rows: Ints) -> Inputs:
        history = np.empty((len(rows), 2, 0), np.int8)
        if self.uses_history:
            seen = deals.seen_by(rows).state
            places = (seen["movers"] - seen["seat"][:, None]) % deals.setup.players
            history = np.stack([seen["moves"], np.where(seen["movers"] == NONE, NONE, places)], axis=1)
        parts, device = (deals.observe(rows), history, rule_rows(deals, rows)), self.device
        return Inputs(*(torch.from_numpy(part).to(device) for part in parts))

    def forward(self, inputs: Inputs, setup: Setup) -> tuple[Tensor, Any]:
        """A logit for every action, legal or not, and the memo that `value` takes."""
        if isinstance(self.network, RelativeNetwork):
            outputs: tuple[Tensor, Any] = self.network(inputs.observations, setup, inputs.rules)
            return outputs
        history = inputs.history.long().unbind(1) if self.uses_history else ()
        return self._contract(inputs.observations.float(), *history, **({"setup": setup} if self._uses_setup else {}))

    def value(self, memo: Any, hands: Tensor) -> Tensor:
        return self._contract.value(memo, hands)

    def outputs(self, inputs: Inputs, setup: Setup, hands: Tensor) -> tuple[Tensor, Tensor, Any]:
        """The logits and the values in float32, with their gradients, and the memo."""
        with self.fast():
            logits, memo = self.forward(inputs, setup)
            return logits.float(), self.value(memo, hands).float(), memo

    def has_learnt_deals_of(self, seed: int) -> bool:
        for setup in self.trained_on:
            if sample := [deal for deal in self.learnt_deals if len(deal) == 1 + setup.players]:
                dealt = Deals.dealt(setup, seed, np.array(sample)[:, 0].copy()).by_seat("hand")
                if (dealt == np.array(sample)[:, 1:]).all(axis=1).any():
                    return True
        return False

    def infer(self, inputs: Inputs, setup: Setup, hands: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The logits, and with `hands` the values too. It works in blocks, and in bfloat16 where that is faster."""
        block = BLOCK * torch.get_num_threads() if inputs.rules.is_cpu else len(inputs.rules)
        return _in_blocks(self._infer_block, block, inputs, setup, hands)

    def frozen(self) -> Infer:
        """A quicker `infer` for many calls, between which the weights must not change."""
        if isinstance(self.network, RelativeNetwork) and suits_int16(self.network):
            return partial(_in_blocks, QuantizedNetwork(self.network), BLOCK // 2)
        return self.infer

    @torch.no_grad()
    def _infer_block(self, inputs: Inputs, setup: Setup, hands: Tensor | None) -> tuple[Tensor, Tensor]:
        rows = len(inputs.observations)
        with self.fast():
            if torch.is_autocast_enabled(inputs.observations.device.type):
                inputs, hands = Inputs(*map(padded, inputs)), None if hands is None else padded(hands)
            logits, memo = self.forward(inputs, setup)
            values = logits.new_empty(0) if hands is None else self.value(memo, hands)
        return logits[:rows].float(), values[:rows].float()


def _in_blocks(infer: Infer, block: int, inputs: Inputs, setup: Setup, hands: Tensor | None) -> tuple[Tensor, Tensor]:
    if len(inputs.rules) <= block:
        return infer(inputs, setup, hands)
    blocks = (slice(start, start + block) for start in range(0, len(inputs.rules), block))
    found = (
        infer(Inputs(*(part[some] for part in inputs)), setup, None if hands is None else hands[some])
        for some in blocks
    )
    logits, values = map(torch.cat, zip(*found, strict=True))
    return logits, values
