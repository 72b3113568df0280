"""Stable-Baselines3's `.zip` files."""

import warnings
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch

from tindahan_env.agents.neural.sb3_agent import Sb3Agent
from tindahan_env.agents.protocols import Agent
from tindahan_env.support.errors import InputError
from tindahan_env.support.reading import read_path
from tindahan_env.support.trust import require_trust


def load_sb3_file(path: Path, vec_normalize: object = None) -> Agent:
    """`vec_normalize` names a file that `VecNormalize.save` wrote, which is a pickle too."""
    require_trust("pickle", f"{path} is a Stable-Baselines3 file, and loading one can run any code.")
    model = _model(path)
    if vec_normalize is None:
        return Sb3Agent(model, files=[path])
    statistics = read_path("vec_normalize", vec_normalize)
    return Sb3Agent(model, _statistics(statistics, model), [path, statistics])


def _statistics(path: Path, model: Any) -> Any:
    from stable_baselines3.common.vec_env import VecNormalize

    no_env: Any = SimpleNamespace(num_envs=1, render_mode=None, observation_space=model.observation_space)
    try:
        return VecNormalize.load(str(path), no_env)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except Exception as error:
        raise InputError(
            f"{path} does not hold this model's VecNormalize ({type(error).__name__}). Give what its save wrote."
        ) from error


def _model(path: Path) -> Any:
    from sb3_contrib import MaskablePPO

    try:
        # Without its seed, loading leaves the other generators alone. Of a class that it cannot find, it only warns.
        with torch.random.fork_rng(devices=[]), warnings.catch_warnings():
            warnings.filterwarnings("error", r"(?s)Could not deserialize object policy.*get attribute")
            return MaskablePPO.load(path, device="cpu", custom_objects={"seed": None})
    except (ImportError, UserWarning) as error:
        raise InputError(
            f"{path} needs code that is not here: {str(error).rpartition('Exception: ')[2]}. "
            "Run from the folder that holds that module, or add the folder to PYTHONPATH."
        ) from error
    except Exception as error:
        raise InputError(
            f"{path} is damaged, or is not a MaskablePPO model ({type(error).__name__}). Save it again."
        ) from error
