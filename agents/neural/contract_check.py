"""Try a user's network on a few decisions, so that a broken contract is refused before a run starts."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from tindahan_env.agents.neural.compute import seeded
from tindahan_env.agents.neural.contract import Spec
from tindahan_env.agents.neural.critic import other_hands
from tindahan_env.agents.neural.model import Model
from tindahan_env.agents.neural.tensor_files import read_tensors, write_tensors
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.setup import Setup
from tindahan_env.support.errors import InputError, brief

_ROWS = 7  # unlike any other size, so that swapped axes show


def _described(output: object) -> str:
    if isinstance(output, Tensor):
        return f"{str(output.dtype).removeprefix('torch.')}{list(output.shape)}"
    return f"a tuple of {len(output)}" if isinstance(output, tuple) else brief(output)


@contextmanager
def _calling(name: str, call: str, promise: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        cause = " ".join(str(error).split()).rstrip(".")
        fault = cause if isinstance(error, InputError) else f"raised {type(error).__name__}: {cause}"
        raise InputError(f"{name}.{call} {fault}. It must {promise}.") from error


def _check_output(output: object, shape: tuple[int, ...]) -> None:
    if not isinstance(output, Tensor) or output.shape != shape or not output.is_floating_point():
        raise InputError(f"gave {_described(output)}, not the shape {shape}")
    if not output.isfinite().all():
        raise InputError("gave numbers that are not finite (NaN or infinity)")


def _check_on(model: Model, deals: Deals) -> None:
    name, spec, rows = type(model.network).__name__, Spec.of(model.game), deals.live()
    given = f"float32[rows, {spec.features}]" + " and int64[rows, length] twice" * model.uses_history
    promise = f"take {given}, and return (logits, memo) with finite logits as float[rows, {spec.actions}]"
    promise += "" if model.uses_history else ". To get moves and movers too, set uses_history = True in the class"
    with _calling(name, f"forward(observation{', moves, movers' * model.uses_history})", promise):
        outputs: object = model.forward(model.inputs(deals, rows), deals.setup)
        if not isinstance(outputs, tuple | list) or len(outputs) != 2:
            raise InputError(f"gave {_described(outputs)}, not a pair")
        logits, memo = outputs
        _check_output(logits, (len(rows), spec.actions))
        if not logits.requires_grad:
            raise InputError("gave logits that no weight can change")
    with _calling(name, "value(memo, hands)", "take the memo and bool[rows, 4, 50], and return finite float[rows]"):
        values = model.value(memo, other_hands(deals, rows, model.device))
        _check_output(values, (len(rows),))
    with _calling(name, "forward or value", "have finite gradients"):
        torch.autograd.backward(logits.sum() + values.sum())
        if not all(weight.grad is None or weight.grad.isfinite().all() for weight in model.network.parameters()):
            raise InputError("gave gradients that are not finite")
    model.network.zero_grad()


def _check_saving(model: Model, deals: Deals) -> None:
    """Save it, load it as `eval` would, and compare."""
    name, inputs = type(model.network).__name__, model.inputs(deals, deals.all_rows)
    promise = "keep all that it depends on in dense float32, integer or bool parameters and buffers, made in __init__"
    with _calling(name, "state_dict()", promise), tempfile.TemporaryDirectory() as folder:
        write_tensors(path := Path(folder, "trial"), model.network.state_dict(), {"kind": "model"})
        loaded = Model(model.game, model.architecture)
        loaded.network.to(model.device).load_state_dict(read_tensors(path, "model", 1)[0])
        hands, outputs = other_hands(deals, deals.all_rows, model.device), []
        for one in (model, loaded):
            with seeded(0, model.device):
                outputs.append(one.infer(inputs, deals.setup, hands))
        if not all(torch.allclose(own, saved, atol=1e-4) for own, saved in zip(*outputs, strict=True)):
            raise InputError("leaves something out, so the saved network would not be the trained one")


@torch.enable_grad()
def check_contract(model: Model, setup: Setup) -> None:
    """Row k is k moves into its deal, so the first has no history. It is also tried alone."""
    deals = Deals.dealt(setup, 0, np.arange(_ROWS))
    for first in range(1, _ROWS):
        deals.advance(deals.all_rows[first:], deals.random_moves(0)[first:])
    _check_on(model, deals)
    _check_on(model, deals.take([0]))
    _check_saving(model, deals)
