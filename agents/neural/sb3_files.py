"""Stable-Baselines3's `.zip` files."""

from pathlib import Path

import torch

from tindahan_env.agents.adapters import from_sb3
from tindahan_env.agents.protocols import Agent
from tindahan_env.support.errors import InputError


def load_sb3_file(path: Path, trust_pickle: bool) -> Agent:
    if not trust_pickle:
        raise InputError(
            f"{path} is a Stable-Baselines3 file, and loading one can run any code. If you trust its source, "
            "pass --trust-pickle (in Python, agents.load(path, trust_pickle=True))."
        )
    from sb3_contrib import MaskablePPO

    try:
        with torch.random.fork_rng(devices=[]):  # without its seed, loading leaves the other generators alone
            return from_sb3(MaskablePPO.load(path, device="cpu", custom_objects={"seed": None}))
    except Exception as error:
        raise InputError(
            f"{path} is damaged, or is not a MaskablePPO model ({type(error).__name__}). Save it again."
        ) from error
