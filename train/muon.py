"""Muon: momentum, with each matrix's step made nearly orthogonal.

torch has one too, but it always computes in bfloat16, which is very slow on processors without it.
"""

from typing import Any

import torch
from torch import Tensor

_MOMENTUM = 0.9


def _orthogonal(matrix: Tensor) -> Tensor:
    """Five Newton-Schulz steps, which bring every singular value near 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), matrix, beta=3.4445)
    return matrix


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: list[Any]) -> None:
        super().__init__(matrices, {"lr": 0.0})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for matrix in group["params"]:
                momentum = self.state[matrix].setdefault("momentum", torch.zeros_like(matrix))
                momentum.lerp_(matrix.grad, 1 - _MOMENTUM)
                step = _orthogonal(matrix.grad.lerp(momentum, _MOMENTUM))
                matrix.sub_(step, alpha=group["lr"] * 0.5 * max(matrix.shape) ** 0.5)
