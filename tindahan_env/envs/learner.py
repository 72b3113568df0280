"""A batch as one learner meets it: a random seat in each row, and opponents that move in between."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from tindahan_env.agents.loading import as_agent
from tindahan_env.agents.protocols import Agent, check_fit, close
from tindahan_env.agents.seating import LEARNER, draw_seating, move_opponents
from tindahan_env.core.batch import Batch
from tindahan_env.core.cardplay.game import Rules
from tindahan_env.core.dealer import Dealer
from tindahan_env.core.rows import deals_of
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.envs import shared
from tindahan_env.support import defaults, limits
from tindahan_env.support.errors import InputError
from tindahan_env.support.types import Bools, Floats, Ints
from tindahan_env.support.validation import int_array, whole_number, within

Observations = NDArray[np.float32]


class LearnerTables:
    def __init__(
        self,
        size: int,
        game: str = defaults.GAME,
        num_players: int = defaults.PLAYERS,
        rules: Rules | None = None,
        match: bool = False,
        reward: str = defaults.REWARD,
        on_illegal: str = defaults.ON_ILLEGAL,
        opponents: Any = defaults.OPPONENTS,
    ) -> None:
        size = whole_number("num_envs", size, 1, limits.ROWS)
        self.deals = deals_of(Batch(game, num_players, size, None, rules, match, reward))
        self._dealer = Dealer.seeded(None)
        self._referee = shared.Referee(self.deals, on_illegal)
        self._rng = np.random.default_rng()
        self._has_reset = False
        self._seats, self._seating = draw_seating(self._rng, size, self.deals.setup.players, 1)
        self._paid, self._illegal = np.zeros(size), np.zeros(size, np.int64)
        self._loaded: list[Agent] = []
        self.set_opponents(opponents)
        rules_of_game = self.deals.setup.game
        low, high = rules_of_game.layout.bounds()
        self.observation_space = spaces.Box(low.astype(np.float32), high.astype(np.float32), dtype=np.float32)
        self.action_space: spaces.Discrete[np.int64] = spaces.Discrete(len(rules_of_game.move_names))

    def set_opponents(self, opponents: Any) -> None:
        """Takes effect at once, in the episodes under way too."""
        pool = list(opponents) if isinstance(opponents, list | tuple) else [opponents]
        if not pool:
            raise InputError("opponents is empty. Give an agent, a name such as 'heuristic', or a list of them.")
        agents = [as_agent(opponent, seed=0) for opponent in pool]
        for agent in agents:
            check_fit(agent, self.deals.setup)
        self.close()
        self._opponents = agents
        self._loaded = [agent for agent, given in zip(agents, pool, strict=True) if agent is not given]
        self._seating = np.where(
            self._seating == LEARNER, LEARNER, self._rng.integers(len(pool), size=self._seating.shape)
        )

    def reset(
        self, seed: int | None = None, options: Mapping[str, Any] | None = None, rows: Ints | None = None
    ) -> None:
        deals = self.deals
        chosen = deals.all_rows if rows is None else rows
        dealer = self._dealer if seed is None else Dealer.seeded(seed)
        self._dealer = dealer.reset(deals, rows, **shared.set_deal(options, deals.setup, len(chosen)))
        if seed is not None:
            self._rng = np.random.default_rng(seed)
        self._has_reset = True
        self._seats[chosen], self._seating[chosen] = draw_seating(
            self._rng, len(chosen), deals.setup.players, len(self._opponents)
        )
        self._paid[chosen] = self._illegal[chosen] = 0
        move_opponents(deals, self._seating, self._opponents, chosen)

    def step(self, actions: object) -> Floats:
        """Make the learner's moves, then the opponents'. A finished row ignores its action. Returns the rewards."""
        deals = self.started()
        live = deals.live()
        moves = within("An action", int_array("actions", actions, (len(deals),))[live], 0, int(self.action_space.n) - 1)
        refused = deals.illegal(moves, live)
        if len(offenders := live[refused]):
            where = f"Row {offenders[0]}: " if len(deals) > 1 else ""
            self._referee.object_to(where + deals.why_illegal(offenders[0], int(moves[refused][0])))
            deals.abandon(offenders)
            self._illegal[offenders] = 1
        deals.advance(live, moves)
        move_opponents(deals, self._seating, self._opponents, live)
        earned = self._earned()
        rewards, self._paid = earned - self._paid, earned
        return rewards

    def cut_short(self, rows: Ints) -> None:
        """End episodes where they stand. They pay nothing more."""
        self.deals.abandon(rows)
        self._paid[rows] = self._earned()[rows]

    def _earned(self) -> Floats:
        deals = self.deals
        return np.where(self._illegal, self._referee.forfeit, deals.total_rewards()[deals.all_rows, self._seats])

    def observe(self, rows: Ints | None = None) -> Observations:
        chosen = self.deals.all_rows if rows is None else rows
        return self.deals.observe(chosen, self._seats[chosen]).astype(np.float32)

    def masks(self) -> Bools:
        return self.started().masks()

    def infos(self) -> dict[str, NDArray[Any]]:
        deals = self.deals
        return {
            "action_mask": deals.masks().view(np.int8),
            "seat": self._seats.copy(),
            "score": np.where(deals.done(), deals.state["totals"][deals.all_rows, self._seats], 0).astype(np.int64),
            "illegal": self._illegal.copy(),
        }

    def info_list(self, rows: Ints | slice = slice(None)) -> list[dict[str, Any]]:
        infos = self.infos()
        columns = [column[rows] if column.ndim > 1 else column[rows].tolist() for column in infos.values()]
        return [dict(zip(infos, row, strict=True)) for row in zip(*columns, strict=True)]

    def frames(self, mode: str | None) -> list[shared.Frame]:
        return [shared.render(self.started(), row, mode) for row in range(len(self.deals))]

    def close(self) -> None:
        """End the programs of the opponents that were loaded here by name."""
        for agent in self._loaded:
            close(agent)

    def started(self) -> Deals:
        if not self._has_reset:
            raise RuntimeError("There is no deal yet. Call reset() first.")
        return self.deals
