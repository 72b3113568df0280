"""A checkpoint: the weights, the optimizers and how far the run has come, in one safetensors file.

Every random choice of an iteration comes from the seed and the iteration's number, so that number is the random state.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

import torch
from torch import nn

from tindahan_env.agents.neural.tensor_files import read_tensors, write_tensors
from tindahan_env.support.errors import InputError
from tindahan_env.support.types import Document

VERSION = 1
CHECKPOINT_FILE = "checkpoint.safetensors"


@dataclass
class TrainingProgress:
    iterations: int = 0
    steps: int = 0
    seconds: float = 0.0
    curve: list[Document] = field(default_factory=list)  # one entry for each evaluation and number of players
    evaluations: int = 0


def save_checkpoint(
    path: Path, network: nn.Module, optimizers: Sequence[torch.optim.Optimizer], progress: TrainingProgress
) -> None:
    tensors = {f"network/{name}": tensor for name, tensor in network.state_dict().items()}
    for number, optimizer in enumerate(optimizers):
        for index, state in optimizer.state_dict()["state"].items():
            tensors |= {f"{number}/{index}/{name}": tensor for name, tensor in state.items()}
    write_tensors(path, tensors, {"kind": "checkpoint", "version": VERSION, "headway": asdict(progress)})


def load_checkpoint(path: Path, network: nn.Module, optimizers: Sequence[torch.optim.Optimizer]) -> TrainingProgress:
    tensors, about = read_tensors(path, "checkpoint", VERSION)
    buffers = {f"network/{name}" for name, _ in network.named_buffers(remove_duplicate=False)}  # such as a mask
    if not all(tensor.isfinite().all() for name, tensor in tensors.items() if name not in buffers):
        raise InputError(f"{path} is damaged: some of its numbers are infinite. Copy it again, or start a new run.")
    groups: dict[str, Document] = defaultdict(dict)
    for name, tensor in tensors.items():
        owner, _, key = name.rpartition("/")
        groups[owner][key] = tensor
    try:
        network.load_state_dict(groups.pop("network"))
        for number, optimizer in enumerate(optimizers):
            own = {int(owner.split("/")[1]): state for owner, state in groups.items() if owner.startswith(f"{number}/")}
            optimizer.load_state_dict({**optimizer.state_dict(), "state": own})
        return TrainingProgress(**about["headway"])
    except (KeyError, TypeError, ValueError, RuntimeError):
        raise InputError(f"{path} does not fit this run. Put its own checkpoint back, or start a new run.") from None
