"""Muon: momentum, with each matrix's step made nearly orthogonal.

torch has one too, but it always computes in bfloat16, which is very slow on processors without it.
"""

from typing import Any

import torch
from torch import Tensor, nn

from tindahan_env.agents.neural.contract import HasMuonMatrices

_MOMENTUM = 0.9
_NEGLIGIBLE = 1e-12  # a dead unit's momentum would fade into denormal numbers, which some processors are slow at


def split_weights(network: nn.Module) -> tuple[list[nn.Parameter], list[nn.Parameter]]:
    """The matrices that the network names for Muon, and its other weights."""
    matrices = network.muon_matrices() if isinstance(network, HasMuonMatrices) else []
    return matrices, [weight for weight in network.parameters() if not any(weight is each for each in matrices)]


def _orthogonal(stack: Tensor) -> Tensor:
    """Five Newton-Schulz steps, which bring every singular value of each matrix near 1."""
    if stack.shape[1] > stack.shape[2]:
        return _orthogonal(stack.mT).mT
    stack = stack / (stack.norm(dim=(1, 2), keepdim=True) + 1e-7)
    for _ in range(5):
        gram = stack @ stack.mT
        stack = torch.baddbmm(stack, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), stack, beta=3.4445)
    return stack


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: list[Any], weight_decay: float = 0.0) -> None:
        super().__init__(matrices, {"lr": 0.0})
        self._weight_decay = weight_decay

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            used = [matrix for matrix in group["params"] if matrix.grad is not None]
            for shape in {matrix.shape for matrix in used}:  # together, since a GPU pays for each call
                matrices = [matrix for matrix in used if matrix.shape == shape]
                steps = _orthogonal(torch.stack([self._direction(matrix) for matrix in matrices]))
                for matrix, step in zip(matrices, steps, strict=True):
                    matrix.mul_(1 - group["lr"] * self._weight_decay)
                    matrix.sub_(step, alpha=group["lr"] * 0.5 * max(shape) ** 0.5)

    def _direction(self, matrix: Any) -> Any:
        state = self.state[matrix]
        if not state:
            state["momentum"] = torch.zeros_like(matrix)
        state["momentum"] = torch.hardshrink(state["momentum"].lerp(matrix.grad, 1 - _MOMENTUM), _NEGLIGIBLE)
        return matrix.grad.lerp(state["momentum"], _MOMENTUM)
