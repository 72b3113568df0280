"""Refuse a run that cannot fit in memory, before anything large is made."""

import os
from contextlib import suppress
from pathlib import Path

import torch
from torch import nn

from tindahan_env.agents.neural.contract import Spec
from tindahan_env.core.cardplay.cards import CARDS, FRUITS, SEATS
from tindahan_env.core.setup import Setup
from tindahan_env.support import limits
from tindahan_env.support.errors import InputError
from tindahan_env.train.cores import other_cores
from tindahan_env.train.settings import Settings

_FLOAT = 4  # bytes
_COPIES_OF_A_WEIGHT = 8  # itself, its gradient, the optimizer's state and workings, and a checkpoint being written
_DECISIONS_A_CARD = 1.2
_PROCESS_BYTES = 0.3e9  # that a core's process does not share with the others


def _machine_bytes() -> float:
    """The memory of this machine, or of its container if that is less."""
    sizes = [float("inf")]
    with suppress(AttributeError, ValueError, OSError):  # Windows does not say
        sizes.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
        sizes.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min(sizes)


def check_memory(
    settings: Settings, setup: Setup, device: torch.device, users_network: nn.Module | None = None
) -> None:
    """It is a rough count. Of a user's network it counts the weights, and not what a gradient step keeps."""
    spec, width, depth = Spec.of(setup.name), settings.width, settings.depth
    decisions = settings.deals * setup.deals * setup.players * setup.deck_spec.cards_each * _DECISIONS_A_CARD
    copies = len(settings.players) + 1  # one for each player count, and one more as it is joined
    experience = copies * decisions * (spec.features + spec.actions + SEATS * CARDS)
    if users_network is None:
        weights, activations = 3 * width**2 * (depth + 1), FRUITS * (3 * width * (depth + 2) + spec.features)
    else:
        weights, activations = sum(weight.numel() for weight in users_network.parameters()), spec.features
    learning = _FLOAT * (_COPIES_OF_A_WEIGHT * weights + min(settings.minibatch, decisions) * activations)
    if learning > limits.LEARNING_BYTES:
        raise InputError(
            f"Learning would take about {learning / 1e9:,.0f} GB of memory, and the limit is "
            f"{limits.LEARNING_BYTES / 1e9:.0f} GB. Lower --width, --depth or --minibatch."
        )
    total = learning + experience + _PROCESS_BYTES * (1 + other_cores(settings, device))
    if device.type == "cpu" and total > (available := _machine_bytes()):
        raise InputError(
            f"This run would take about {total / 1e9:,.1f} GB of memory, and this machine has "
            f"{available / 1e9:,.1f} GB. Lower --deals, --threads, --minibatch, --width or --depth."
        )
