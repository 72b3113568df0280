"""A checkpoint: the weights, the optimizers and how far the run has come, in one safetensors file.

Every random choice of an iteration comes from the seed and the iteration's number, so that number is the random state.
"""

import copy
import io
import pickle
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

import msgspec
import torch
from torch import Tensor

from tindahan_env.agents.neural.model import Model
from tindahan_env.agents.neural.tensor_files import read_tensors, write_tensors
from tindahan_env.formats.stored import Format
from tindahan_env.support.errors import InputError
from tindahan_env.support.types import Document
from tindahan_env.train.learner import Plan
from tindahan_env.train.selfplay.method import Method

VERSION = 3
CHECKPOINT_FILE = "checkpoint.safetensors"


@dataclass
class TrainingProgress:
    iterations: int = 0
    steps: int = 0
    seconds: float = 0.0
    curve: list[Document] = field(default_factory=list)  # one entry for each evaluation and number of players
    evaluations: int = 0
    margins: list[float] = field(default_factory=list)  # of each deal in the last evaluation, for an experiment
    is_stopped: bool = False  # by the run's method


PROGRESS = Format("progress of a run", TrainingProgress)  # a copy for people and experiments to read


def reads_rules_in(path: Path) -> bool:
    return "network/rules.weight" in read_tensors(path, "checkpoint", VERSION)[0]


def _method_state(method: Method) -> Tensor:
    """As bytes that torch reads back without running code. A model among its values is stored as its weights."""
    state = method.call("state_dict", default={})
    models = {key: value.network.state_dict() for key, value in state.items() if isinstance(value, Model)}
    torch.save(({key: value for key, value in state.items() if key not in models}, models), file := io.BytesIO())
    return torch.frombuffer(bytearray(file.getvalue()), dtype=torch.uint8)


def _restore(method: Method, stored: Tensor, learner: Model) -> None:
    state, models = torch.load(io.BytesIO(stored.numpy().tobytes()), learner.device, weights_only=True)
    for key, weights in models.items():
        state[key] = copy.copy(learner)
        state[key].network.to(learner.device).load_state_dict(weights)
    method.call("load_state_dict", state)


def check_resumable(method: Method, learner: Model) -> None:
    try:
        _restore(method, _method_state(method), learner)
    except (pickle.PickleError, AttributeError, TypeError) as error:
        raise InputError(
            "The method's state_dict must give a dict of tensors, numbers, text, lists and dicts of those, or copies "
            f"of the model ({type(error).__name__})."
        ) from error


def save_checkpoint(
    path: Path, plan: Plan, optimizers: Sequence[torch.optim.Optimizer], progress: TrainingProgress
) -> None:
    tensors = {f"network/{name}": tensor for name, tensor in plan.model.network.state_dict().items()}
    tensors |= {"method/state": _method_state(plan.method)} if plan.method else {}
    for number, optimizer in enumerate(optimizers):
        for index, state in optimizer.state_dict()["state"].items():
            tensors |= {f"{number}/{index}/{name}": tensor for name, tensor in state.items()}
    write_tensors(
        path,
        tensors,
        {
            "kind": "checkpoint",
            "version": VERSION,
            "headway": asdict(progress),
            "learnt_deals": plan.model.learnt_deals,
        },
    )


def load_checkpoint(path: Path, plan: Plan, optimizers: Sequence[torch.optim.Optimizer]) -> TrainingProgress:
    (tensors, about), network = read_tensors(path, "checkpoint", VERSION), plan.model.network
    buffers = {f"network/{name}" for name, _ in network.named_buffers(remove_duplicate=False)}  # such as a mask
    if not all(tensor.isfinite().all() for name, tensor in tensors.items() if name not in buffers):
        raise InputError(f"{path} is damaged: some of its numbers are infinite. Copy it again, or start a new run.")
    groups: dict[str, Document] = defaultdict(dict)
    for name, tensor in tensors.items():
        owner, _, key = name.rpartition("/")
        groups[owner][key] = tensor
    try:
        network.load_state_dict(groups.pop("network"))
        are_ours = about["version"] >= 3 or plan.settings.algo == "maskable-ppo"  # else the moments are measured anew
        for number, optimizer in enumerate(optimizers if are_ours else ()):
            own = {int(owner.split("/")[1]): state for owner, state in groups.items() if owner.startswith(f"{number}/")}
            optimizer.load_state_dict({**optimizer.state_dict(), "state": own})
        if plan.method:
            _restore(plan.method, groups["method"]["state"], plan.model)
        plan.model.learnt_deals = about.get("learnt_deals", plan.model.learnt_deals)
        return msgspec.convert(about["headway"], TrainingProgress)
    except InputError:
        raise
    except (pickle.PickleError, KeyError, TypeError, ValueError, RuntimeError):
        raise InputError(f"{path} does not fit this run. Put its own checkpoint back, or start a new run.") from None
