"""The way in for Stable-Baselines3. It is imported only on a call, since it is an extra."""

from typing import TYPE_CHECKING, Any

from tindahan_env.core.cardplay.game import Rules
from tindahan_env.envs.learner import LearnerTables
from tindahan_env.support import defaults
from tindahan_env.support.extras import require

if TYPE_CHECKING:
    from tindahan_env.envs.sb3_vec_env import TablesVecEnv


def make_sb3_vec_env(
    num_envs: int,
    game: str = defaults.GAME,
    num_players: int = defaults.PLAYERS,
    rules: Rules | None = None,
    match: bool = False,
    reward: str = defaults.REWARD,
    on_illegal: str = defaults.ON_ILLEGAL,
    opponents: Any = defaults.OPPONENTS,
    seed: int | None = None,
    render_mode: str | None = None,
) -> "TablesVecEnv":
    """A `VecEnv` for MaskablePPO. `opponents` is an agent, a name, or a list that each seat is drawn from."""
    require("train", "stable_baselines3")
    from tindahan_env.envs.sb3_vec_env import TablesVecEnv

    tables = LearnerTables(num_envs, game, num_players, rules, match, reward, on_illegal, opponents)
    env = TablesVecEnv(tables, render_mode)
    env.seed(seed)
    return env
