"""How any network is run: threads, precision, batch sizes, masks and sampling."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

BLOCK = 1024  # rows through the network at once, which keeps it in a core's cache


@cache
def has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        with torch.cuda.device(device):
            return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    # Intel's AVX-512 multiplies bfloat16 more slowly than float32, so it needs AMX. Only AMD has SSE4a.
    has = torch.cpu.get_capabilities().get
    return device.type == "cpu" and bool(has("amx_bf16") or (has("avx512_bf16") and has("sse4a")))


def masked(logits: Tensor, masks: Tensor) -> Tensor:
    return logits.masked_fill(~masks, -1e9)


def padded(rows: Tensor) -> Tensor:
    """With blank rows added up to a round number: torch prepares a bfloat16 routine, slowly, for each new size."""
    step = max(16, 1 << (len(rows).bit_length() - 3)) if len(rows) > 16 else 16
    return torch.cat([rows, rows.new_zeros(-len(rows) % step, *rows.shape[1:])]) if len(rows) % step else rows


def sample(logits: Tensor, draws: NDArray[np.float32]) -> Tensor:
    """An action for each row by its chance, from draws above 0 and up to 1. A masked action is never taken."""
    chances = logits.softmax(1)
    cumulative = chances.cumsum(1) * chances.sign()  # a GPU sums in parallel, and its sum may creep up over zeros
    thresholds = torch.from_numpy(draws).to(logits.device)[:, None] * cumulative.amax(1, keepdim=True)
    return (cumulative >= thresholds).max(1).indices  # the first that is true


@contextmanager
def using_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def seeded(seed: int, device: torch.device | None = None) -> Iterator[None]:
    """Within this block torch, numpy and `random` draw from `seed`, and afterwards they go on as they would have."""
    python, numpy = random.getstate(), np.random.get_state()  # noqa: NPY002 (users' code draws from the global one)
    gpus = [device] if device and device.type != "cpu" else []
    with torch.random.fork_rng(gpus, device_type=gpus[0].type if gpus else "cuda"):
        try:
            torch.default_generator.manual_seed(seed)
            for gpu in gpus:
                state = torch.Generator(gpu).manual_seed(seed).get_state()
                torch.get_device_module(gpu).set_rng_state(state, gpu)
            random.seed(seed)
            np.random.seed(seed % 2**32)  # noqa: NPY002
            yield
        finally:
            random.setstate(python)
            np.random.set_state(numpy)  # noqa: NPY002
