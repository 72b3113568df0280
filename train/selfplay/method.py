"""A user's training method: a loss of their own, and a call after each update. docs/methods.md describes it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor

from tindahan_env.agents.neural.compute import masked
from tindahan_env.agents.neural.model import Inputs, Model
from tindahan_env.agents.neural.user_classes import parse_class, user_class
from tindahan_env.core.setup import Setup
from tindahan_env.support.errors import InputError, brief

_HOOKS = ("loss", "after_update", "state_dict", "load_state_dict")


@dataclass(frozen=True)
class LossBatch:
    """The decisions of one gradient step. The logits, the log probabilities and the values have gradients."""

    logits: Tensor  # [rows, actions], with the illegal moves at -1e9
    log_probs: Tensor  # [rows], of the moves that were made
    old_log_probs: Tensor  # the same, when they were made
    masks: Tensor
    actions: Tensor
    advantages: Tensor  # standardized
    values: Tensor
    returns: Tensor
    weights: Tensor  # they sum to 1, and undo the bias of `--learn-share`
    inputs: Inputs
    hands: Tensor
    memo: Any
    setup: Setup

    def logits_of(self, model: Model) -> Tensor:
        """Those of another model for the same decisions, masked, and without gradients."""
        return masked(model.infer(self.inputs, self.setup)[0], self.masks)


@dataclass
class RunSoFar:
    model: Model
    steps: int
    share: float  # of the run's length that is spent
    logged: dict[str, float] = field(default_factory=dict)
    is_stopped: bool = False

    def log(self, name: str, value: float) -> None:
        self.logged[f"train/{name}"] = float(value)

    def stop(self) -> None:
        """End the run after this iteration."""
        self.is_stopped = True


class Method:
    """It turns whatever goes wrong in the user's code into a message that names the call."""

    def __init__(self, text: str) -> None:
        self._name, options = parse_class(text)
        make = user_class(self._name)
        with self._calling("__init__"):
            self._own = make(**options)
        has = {hook: callable(getattr(self._own, hook, None)) for hook in _HOOKS}
        if not has["loss"] and not has["after_update"]:
            raise InputError(f"{self._name} has neither loss(batch, usual) nor after_update(run). Give it one.")
        if has["state_dict"] != has["load_state_dict"]:
            raise InputError(
                f"{self._name} needs both state_dict and load_state_dict to be resumed. Give it the other."
            )

    @contextmanager
    def _calling(self, hook: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            raise InputError(f"{self._name}.{hook} failed with {type(error).__name__}: {error}. Fix it.") from error

    def call(self, hook: str, *arguments: Any, default: Any = None) -> Any:
        own: Callable[..., Any] = getattr(self._own, hook, lambda *_: default)
        with self._calling(hook):
            return own(*arguments)

    def loss(self, batch: LossBatch, usual: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
        answer = self.call("loss", batch, usual, default=usual)
        with self._calling("loss"):
            loss, figures = answer if isinstance(answer, tuple) else (answer, {})
            if not isinstance(loss, Tensor) or loss.numel() != 1 or not loss.requires_grad:
                raise TypeError(f"it must give one number with a gradient, and perhaps a dict, not {brief(loss)}")
            return loss, {name: torch.as_tensor(figure).float().mean() for name, figure in figures.items()}
