"""A `relative` network in one compiled loop, which is far quicker than torch at the batches of self-play and search."""

from collections.abc import Callable
from functools import cache
from itertools import chain
from typing import Any

import numpy as np
import torch
from numba.extending import register_jitable
from torch import Tensor, nn

from tindahan_env.agents.neural.features.compiled import features_of, held_features
from tindahan_env.agents.neural.int16 import IS_FAST, LANES, MULTIPLE, Layer, Matrix, linear, padded_size, quantized
from tindahan_env.agents.neural.relative_network import RelativeNetwork
from tindahan_env.core.cardplay.cards import FRUITS
from tindahan_env.core.engine.jit import compile_loop
from tindahan_env.core.engine.primitives import rule
from tindahan_env.core.setup import Setup

_ONE = np.float32(1)


@rule
def _in_lanes(rows: Matrix) -> Matrix:
    lanes = np.zeros((padded_size(rows.shape[1]), LANES), np.float32)
    for lane in range(min(len(rows), LANES)):
        for feature in range(rows.shape[1]):
            lanes[feature, lane] = rows[lane, feature]
    return lanes


@rule
def _output(rows: Matrix, inputs: Matrix, layer: Any) -> None:
    lanes = np.zeros((padded_size(rows.shape[1]), LANES), np.float32)
    linear(lanes, lanes, inputs, layer)
    for lane in range(min(len(rows), LANES)):
        for feature in range(rows.shape[1]):
            rows[lane, feature] = lanes[feature, lane]


@rule
def _relu(values: Matrix) -> None:
    for index in range(len(values)):
        values[index] = np.float32(0) if values[index] < 0 else values[index]


@rule
def _gate(halves: Matrix) -> None:
    """The first half becomes its SiLU times the second. The exponential is a short series to the 64th power."""
    gates, gated = halves[: len(halves) // 2], halves[len(halves) // 2 :]
    for index in range(len(gates)):
        small = min(max(gates[index], np.float32(-20)), np.float32(20)) * np.float32(-1 / 64)
        power = _ONE + small * (_ONE + small * (np.float32(1 / 2) + small * np.float32(1 / 6)))
        for _ in range(6):
            power *= power
        gates[index] *= gated[index] / (_ONE + power)


@rule
def _fruit_sum(hidden: Matrix) -> Matrix:
    total = np.zeros(hidden[0].size, np.float32)
    for fruit in range(len(hidden)):
        own = hidden[fruit].ravel()
        for index in range(len(own)):
            total[index] += own[index]
    return total.reshape(-1, LANES)


@register_jitable
def _blocks(hidden: Matrix, blank: Matrix, layers: Any) -> None:
    """The ReLU of the layer before them, and then the gated blocks."""
    pooled, halves = np.empty_like(hidden[0]), np.empty_like(hidden[0])
    _relu(hidden.ravel())
    for first in range(0, len(layers), 3):
        linear(pooled, blank, _fruit_sum(hidden), layers[first])
        for fruit in range(len(hidden)):
            linear(halves, pooled, hidden[fruit], layers[first + 1])
            _gate(halves.ravel())
            linear(hidden[fruit], hidden[fruit], halves[: len(halves) // 2], layers[first + 2])


@cache
def _runner() -> Callable[..., None]:
    def run(width: int, policy: Any, critic: Any, features: Any, heads: Matrix, values: Matrix) -> None:
        fruit, overall, rules, held = features
        blank, shared = np.zeros((width, LANES), np.float32), np.empty((width, LANES), np.float32)
        hidden = np.empty((len(fruit), width, LANES), np.float32)
        judged = np.empty((len(fruit), width // 2, LANES), np.float32)
        for start in range(0, len(overall), LANES):
            linear(shared, blank, _in_lanes(overall[start:]), policy[0])
            linear(shared, shared, _in_lanes(rules[start:]), policy[1])
            for one in range(len(fruit)):
                linear(hidden[one], shared, _in_lanes(fruit[one][start:]), policy[2])
            _blocks(hidden, blank, policy[4:])
            for one in range(len(fruit)):
                _output(heads[one][start:], hidden[one], policy[3])
            if len(values):
                for one in range(len(fruit)):
                    linear(judged[one], blank, hidden[one], critic[0])
                    linear(judged[one], judged[one], _in_lanes(held[one][start:]), critic[1])
                _blocks(judged, blank, critic[4:])
                linear(shared, blank, _fruit_sum(judged), critic[2])
                _relu(shared.ravel())
                _output(values[start:], shared, critic[3])

    return compile_loop(run, "quantized_network")


def _layer(layer: Any, factor: Matrix | float = 1) -> Layer:
    return layer.weight.detach().numpy() * factor, 0 if layer.bias is None else layer.bias.detach().numpy()


def _with_blocks(blocks: nn.ModuleList, *first: Layer) -> Any:
    each = ((_layer(block.pooled, 1 / FRUITS), _layer(block.own), _layer(block.out)) for block in blocks)
    return quantized([*first, *chain.from_iterable(each)])


def suits_int16(network: RelativeNetwork) -> bool:
    """The narrowest layers are the critic's gates, which have a quarter of the width."""
    return IS_FAST and network.head.weight.is_cpu and network.head.in_features % (4 * MULTIPLE) == 0


class QuantizedNetwork:
    """It keeps the weights that the network had when this was made."""

    def __init__(self, network: RelativeNetwork) -> None:
        self._network, self._width = network, network.head.in_features
        no_rules = np.zeros((1, 0), np.float32), 0.0
        rules = no_rules if network.rules is None else _layer(network.rules, 1 / network.rule_spreads.numpy())
        overall, fruit, head = map(_layer, (network.overall, network.fruit, network.head))
        self._policy = _with_blocks(network.blocks, overall, rules, fruit, head)
        own, held, value = map(_layer, (network.critic_own, network.critic_hidden, network.critic[2]))
        self._critic = _with_blocks(network.critic_blocks, own, held, _layer(network.critic[0], 1 / FRUITS), value)

    def __call__(self, inputs: tuple[Tensor, ...], setup: Setup, hands: Tensor | None) -> tuple[Tensor, Tensor]:
        """As `Model.infer`."""
        network, (observations, _, rules) = self._network, inputs
        fruit, overall, places, led = features_of(observations, rules, setup)
        changes = rules[:, :0].float() if network.rules is None else rules - network.usual_rules
        held = fruit if hands is None else held_features(hands, places)
        heads = torch.empty(*fruit.shape[:2], network.head.out_features)
        values = torch.empty(0 if hands is None else len(hands), 1)
        features = tuple(part.numpy() for part in (fruit, overall, changes, held))
        _runner()(self._width, self._policy, self._critic, features, heads.numpy(), values.numpy())
        return network.logits(heads, places, led), values[:, 0]
