"""Give the network's dead units a new start. In a long run most of them stop firing, and then cannot learn."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from tindahan_env.agents.neural.contract import ReluLayer

_DEAD_BELOW = 0.003  # the share of cases in which a unit fires
_THRESHOLD = 0.5  # standard deviations over its mean input, at which a new unit fires


@torch.no_grad()
def revive(layers: Sequence[ReluLayer], forward: Callable[[], object], rng: np.random.Generator) -> None:
    """The units that stay silent while `forward` runs get new inputs and no output, so play hardly changes."""
    inputs: dict[nn.Module, Tensor] = {}
    maps = [each for sources, reader in layers for each in (*sources, reader)]
    hooks = [each.register_forward_pre_hook(lambda each, given: inputs.update({each: given[0]})) for each in maps]
    forward()
    for hook in hooks:
        hook.remove()

    for sources, reader in layers:
        is_dead = (inputs[reader] > 0).flatten(0, -2).float().mean(0) < _DEAD_BELOW
        if count := int(is_dead.sum()):
            draws = {each: reader.weight.new_tensor(rng.standard_normal((count, each.in_features))) for each in sources}
            sums = torch.as_tensor(sum(inputs[each] @ draw.T for each, draw in draws.items())).flatten(0, -2)
            spread = sums.std(0, correction=0).clamp(min=0.1)
            for each, draw in draws.items():
                each.weight[is_dead] = draw / spread[:, None]
            sources[-1].bias[is_dead] = -sums.mean(0) / spread - _THRESHOLD
            reader.weight[:, is_dead] = 0
