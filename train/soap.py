"""SOAP (arXiv 2409.11321): Adam in the eigenbasis of the covariance of each matrix's gradients."""

from typing import Any

import torch
from torch import Tensor

_MOMENTUM, _MEMORY = 0.95, 0.97
_GAIN = 2.0  # on the learning rate, since rotated steps are safer than Adam's
_WARM_UP = 10  # steps
_REFRESH = 32  # steps between eigendecompositions, and at each power of two before that
_WIDEST = 512  # a longer side of a matrix is not rotated, which would take too long
_DAMPING = 0.01  # of the mean root of the squares, so that a direction with no gradient gets no step
_NEGLIGIBLE = 1e-20  # a dead unit's state would fade into denormal numbers, which some processors are slow at


class Soap(torch.optim.Optimizer):
    """A matrix's `mean` and `square` are those of its rotated gradients. Side 0 is its rows, and side 1 its columns."""

    def __init__(self, matrices: list[Any], weight_decay: float = 0.0) -> None:
        super().__init__(matrices, {"lr": 0.0})
        self._weight_decay = weight_decay

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for matrix in group["params"]:
                if matrix.grad is not None:
                    step, size = self._direction(self.state[matrix], matrix.grad)
                    matrix.mul_(1 - group["lr"] * self._weight_decay).sub_(step, alpha=group["lr"] * size)

    def _direction(self, state: dict[str, Tensor], gradient: Tensor) -> tuple[Tensor, float]:
        sides = [side for side, size in enumerate(gradient.shape) if size <= _WIDEST]
        if not state:
            state |= {"step": torch.zeros(()), "mean": torch.zeros_like(gradient), "square": torch.zeros_like(gradient)}
            for side in sides:
                state[f"basis{side}"] = torch.eye(gradient.shape[side]).to(gradient)
                state[f"covariance{side}"] = torch.zeros_like(state[f"basis{side}"])
        count = int(state["step"].add_(1))
        for side in sides:
            rows = gradient.T if side else gradient
            state[f"covariance{side}"].addmm_(rows, rows.T, beta=_MEMORY)
            if count % _REFRESH == 0 or _REFRESH % count == 0:
                _refresh(state, side)
        rotated = gradient
        for side in sides:
            rotated = _along(side, state[f"basis{side}"].T, rotated)
        root = state["square"].mul_(_MEMORY).addcmul_(rotated, rotated, value=1 - _MEMORY).sqrt()
        step = state["mean"].lerp_(rotated, 1 - _MOMENTUM) / root.add_(_DAMPING * root.mean() + 1e-12)
        for side in sides:
            step = _along(side, state[f"basis{side}"], step)
        return step, _GAIN * min(1, count / _WARM_UP) * (1 - _MEMORY**count) ** 0.5 / (1 - _MOMENTUM**count)


def _along(side: int, change: Tensor, matrix: Tensor) -> Tensor:
    return matrix @ change.T if side else change @ matrix


def _refresh(state: dict[str, Tensor], side: int) -> None:
    """Take a new basis for one side, and carry the moments over. The CPU is quicker at such small matrices."""
    state[f"covariance{side}"] = covariance = torch.hardshrink(state[f"covariance{side}"], _NEGLIGIBLE)
    finite = covariance.cpu().double().nan_to_num(0, 0, 0)  # a run that diverges is stopped after its iteration
    basis = torch.linalg.eigh(finite).eigenvectors.to(covariance).contiguous()
    change, state[f"basis{side}"] = basis.T @ state[f"basis{side}"], basis
    state["mean"] = torch.hardshrink(_along(side, change, state["mean"]), _NEGLIGIBLE)
    state["square"] = torch.hardshrink(_along(side, change.square(), state["square"]), _NEGLIGIBLE)
