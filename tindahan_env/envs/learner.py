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
from tindahan_env.envs import shared
from tindahan_env.support.errors import InputError
from tindahan_env.support.types import Bools, Floats, Ints
from tindahan_env.support.validation import int_array, whole_number, within

Observations = NDArray[np.float32]


class LearnerTables:
    def __init__(
        self,
        size: int,
        game: str = "tindahan",
        num_players: int = 4,
        rules: Rules | None = None,
        match: bool = False,
        reward: str = "margin",
        on_illegal: str = "forfeit",
        opponents: Any = "heuristic",
    ) -> None:
        self.batch = Batch(game, num_players, whole_number("num_envs", size, 1), None, rules, match, reward)
        self._referee = shared.Referee(self.batch, on_illegal)
        self._rng = np.random.default_rng()
        self._has_reset = False
        self._seats, self._seating = draw_seating(self._rng, size, num_players, 1)
        self._paid, self._illegal = np.zeros(size), np.zeros(size, np.int64)
        self._loaded: list[Agent] = []
        self.set_opponents(opponents)
        rules_of_game = self.batch._setup.game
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
            check_fit(agent, self.batch._setup)
        self.close()
        self._opponents = agents
        self._loaded = [agent for agent, given in zip(agents, pool, strict=True) if agent is not given]
        self._seating = np.where(
            self._seating == LEARNER, LEARNER, self._rng.integers(len(pool), size=self._seating.shape)
        )

    def reset(
        self, seed: int | None = None, options: Mapping[str, Any] | None = None, rows: Ints | None = None
    ) -> None:
        batch = self.batch
        chosen = batch._all if rows is None else rows
        shared.restart(batch, seed, shared.set_deal(options, batch._setup, len(chosen)), rows)
        if seed is not None:
            self._rng = np.random.default_rng(seed)
        self._has_reset = True
        self._seats[chosen], self._seating[chosen] = draw_seating(
            self._rng, len(chosen), batch.num_players, len(self._opponents)
        )
        self._paid[chosen] = self._illegal[chosen] = 0
        move_opponents(batch, self._seating, self._opponents, chosen)

    def step(self, actions: object) -> Floats:
        """Make the learner's moves, then the opponents'. A finished row ignores its action. Returns the rewards."""
        batch = self.started()
        live = np.flatnonzero(~batch.done)
        moves = within("An action", int_array("actions", actions, (len(batch),))[live], 0, int(self.action_space.n) - 1)
        refused = batch._refused(live, moves)
        if len(offenders := live[refused]):
            where = f"Row {offenders[0]}: " if len(batch) > 1 else ""
            self._referee.object_to(where + batch._why_refused(offenders[0], int(moves[refused][0])))
            batch._abandon(offenders)
            self._illegal[offenders] = 1
        batch._advance(live, moves)
        move_opponents(batch, self._seating, self._opponents, live)
        earned = np.where(self._illegal, self._referee.forfeit, batch._earned()[batch._all, self._seats])
        rewards, self._paid = earned - self._paid, earned
        return rewards

    def observe(self, rows: Ints | None = None) -> Observations:
        chosen = self.batch._all if rows is None else rows
        return self.batch._observations(chosen, self._seats[chosen]).astype(np.float32)

    def masks(self) -> Bools:
        return self.started().action_mask()

    def infos(self) -> dict[str, NDArray[Any]]:
        batch = self.batch
        return {
            "action_mask": batch._masks(batch._all),
            "seat": self._seats.copy(),
            "score": np.where(batch.done, batch._state["totals"][batch._all, self._seats], 0).astype(np.int64),
            "illegal": self._illegal.copy(),
        }

    def info_list(self) -> list[dict[str, Any]]:
        infos = self.infos()
        columns = [column if column.ndim > 1 else column.tolist() for column in infos.values()]
        return [dict(zip(infos, row, strict=True)) for row in zip(*columns, strict=True)]

    def frames(self, mode: str | None) -> list[shared.Frame]:
        return [shared.render(self.started(), row, mode) for row in range(len(self.batch))]

    def close(self) -> None:
        """End the programs of the opponents that were loaded here by name."""
        for agent in self._loaded:
            close(agent)

    def started(self) -> Batch:
        if not self._has_reset:
            raise RuntimeError("There is no deal yet. Call reset() first.")
        return self.batch
