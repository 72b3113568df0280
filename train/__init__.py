"""Everything that learns."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING

from tindahan_env.support.extras import require as _require

if TYPE_CHECKING:
    from tindahan_env.train.experiments.running import Experiment, experiment
    from tindahan_env.train.training import Run, train

__all__ = ["Experiment", "Run", "experiment", "train"]

# Loaded on first use, so that the command line can list the settings without importing torch.
_HOMES = {
    "Experiment": "experiments.running",
    "experiment": "experiments.running",
    "Run": "training",
    "train": "training",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    _require("train")
    return getattr(_import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
