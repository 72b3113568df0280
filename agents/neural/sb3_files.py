"""Stable-Baselines3's `.zip` files."""

import warnings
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
        # Without its seed, loading leaves the other generators alone. Of a class that it cannot find, it only warns.
        with torch.random.fork_rng(devices=[]), warnings.catch_warnings():
            warnings.filterwarnings("error", r"(?s)Could not deserialize object policy.*get attribute")
            return from_sb3(MaskablePPO.load(path, device="cpu", custom_objects={"seed": None}))
    except (ImportError, UserWarning) as error:
        raise InputError(
            f"{path} needs code that is not here: {str(error).rpartition('Exception: ')[2]}. "
            "Run from the folder that holds that module, or add the folder to PYTHONPATH."
        ) from error
    except Exception as error:
        raise InputError(
            f"{path} is damaged, or is not a MaskablePPO model ({type(error).__name__}). Save it again."
        ) from error
