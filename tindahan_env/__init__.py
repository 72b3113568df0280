"""Reinforcement-learning environments for the card games Tindahan and Bastos.

The public names are those in `__all__` here and in the submodules `agents`, `eval`, `train` and `openspiel`.
"""

from importlib import import_module as _import_module
from pathlib import Path as _Path
from typing import TYPE_CHECKING

import gymnasium as _gymnasium
import pettingzoo as _pettingzoo

from tindahan_env.support.games import GAME_NAMES as _GAME_NAMES
from tindahan_env.version import __version__ as __version__

# In a clone, `agents`, `eval` and `train` are folders beside this one. A build puts them inside it.
if not (_Path(__file__).parent / "agents").is_dir():
    __path__.append(str(_Path(__file__).parents[1]))

if TYPE_CHECKING:
    from tindahan_env import agents as agents
    from tindahan_env.core.batch import Batch as Batch
    from tindahan_env.core.games import observation_layout as observation_layout
    from tindahan_env.core.view import View as View
    from tindahan_env.envs.aec import env as env
    from tindahan_env.envs.aec import raw_env as raw_env
    from tindahan_env.envs.sb3 import make_sb3_vec_env as make_sb3_vec_env
    from tindahan_env.formats.decisions import decisions_from_records as decisions_from_records
    from tindahan_env.formats.moves import move_name as move_name
    from tindahan_env.formats.moves import move_number as move_number
    from tindahan_env.formats.positions import view_from_positions as view_from_positions
    from tindahan_env.formats.record_files import read_records as read_records
    from tindahan_env.formats.records import batch_from_records as batch_from_records

# Loaded on first use, so that importing the package costs neither numba nor torch.
_HOMES = {
    "Batch": "core.batch",
    "View": "core.view",
    "batch_from_records": "formats.records",
    "decisions_from_records": "formats.decisions",
    "env": "envs.aec",
    "make_sb3_vec_env": "envs.sb3",
    "move_name": "formats.moves",
    "move_number": "formats.moves",
    "observation_layout": "core.games",
    "raw_env": "envs.aec",
    "read_records": "formats.record_files",
    "view_from_positions": "formats.positions",
}
__all__ = ["agents", *_HOMES]


def __getattr__(name: str) -> object:
    if name in ("agents", "eval", "train"):
        return _import_module(f"{__name__}.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(_import_module(f"{__name__}.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


for _game in _GAME_NAMES:
    _pettingzoo.register("aec", f"tindahan_env/{_game}-v0", "tindahan_env.envs.aec:env", kwargs={"game": _game})
    _gymnasium.register(
        f"tindahan_env/{_game.title()}-v0",
        entry_point="tindahan_env.envs.single:SingleEnv",
        vector_entry_point="tindahan_env.envs.vector:VectorEnv",
        kwargs={"game": _game},
    )
