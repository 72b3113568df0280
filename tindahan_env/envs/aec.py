"""The PettingZoo environment: one row of `Deals`."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pettingzoo import AECEnv

from tindahan_env.core.batch import Batch
from tindahan_env.core.cardplay.cards import CARDS, unpack
from tindahan_env.core.cardplay.game import Rules
from tindahan_env.core.dealer import Dealer
from tindahan_env.core.rows import deals_of
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.view import View, view_of
from tindahan_env.envs import shared
from tindahan_env.support import defaults
from tindahan_env.support.validation import one_of

Observation = dict[str, NDArray[np.int8]]


class TableEnv(AECEnv):  # type: ignore[misc]  # PettingZoo ships no type marker
    """It checks order and actions itself: PettingZoo's wrappers would take longer than the game."""

    def __init__(
        self,
        game: str,
        num_players: int,
        rules: Rules | None,
        match: bool,
        reward: str,
        on_illegal: str,
        render_mode: str | None,
    ) -> None:
        super().__init__()
        self._deals = deals_of(Batch(game, num_players, 1, None, rules, match, reward))
        self._dealer = Dealer.seeded(None)
        self._referee = shared.Referee(self._deals, on_illegal)
        self._pays_early = self._deals.reward == "dense"
        self._has_reset = False
        self.render_mode = shared.checked_render_mode(render_mode)
        setup = self._deals.setup
        layout, self._actions = setup.game.layout, len(setup.game.move_names)
        self.metadata = {
            "name": f"{setup.name}_v{layout.version}",
            "render_modes": list(shared.RENDER_MODES),
            "render_fps": 1,
            "is_parallelizable": False,
        }
        self.possible_agents = [f"player_{seat}" for seat in range(setup.players)]
        self.agents: list[str] = []
        self._seats = {agent: np.array([seat]) for seat, agent in enumerate(self.possible_agents)}
        self.action_spaces: dict[str, Any] = {agent: spaces.Discrete(self._actions) for agent in self.possible_agents}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=spaces.Box(*layout.bounds(), dtype=np.int8),
                action_mask=spaces.Box(0, 1, (self._actions,), np.int8),
            )
            for agent in self.possible_agents
        }
        low, high = layout.bounds()
        cards = (0, self._deals.state["hand"].size * CARDS)
        self.state_space = spaces.Box(np.pad(low, cards), np.pad(high, cards, constant_values=1), dtype=np.int8)

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Start the seed's first deal, or without a seed the next. `options` may set `hands`, `leader` and `trump`."""
        dealer = self._dealer if seed is None else Dealer.seeded(seed)
        self._dealer = dealer.reset(self._deals, **shared.set_deal(options, self._deals.setup, 1))
        self._has_reset = True
        self.agents = list(self.possible_agents)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos = {agent: {"score": 0, "illegal": 0} for agent in self.agents}
        self._skip_agent_selection = None
        self._next_turn()

    def observe(self, agent: str) -> Observation:
        deals = self._started()
        agent = one_of("agent", agent, self._seats)
        mask = deals.masks().view(np.int8)[0] if agent == self.agent_selection else np.zeros(self._actions, np.int8)
        return {"observation": deals.observe(deals.all_rows, self._seats[agent])[0], "action_mask": mask}

    def state(self) -> NDArray[np.int8]:
        """The whole table, for a centralised critic: what `player_0` observes, and then every seat's hidden cards."""
        deals = self._started()
        seen = deals.observe(deals.all_rows, self._seats["player_0"])[0]
        return np.concatenate([seen, unpack(deals.state["hand"], CARDS).ravel()], dtype=np.int8)

    def view(self) -> View:
        """What the seat to move knows, for `agent.act`: one row."""
        return view_of(self._started())

    def step(self, action: int | None) -> None:
        deals, agent = self._started(), self.agent_selection
        if not self.agents:
            raise RuntimeError("The episode is over. Call reset() to start another.")
        if self.terminations[agent] or self.truncations[agent]:
            if not all(self.terminations.values()):  # a wrapper cut it short, and no deal goes on without a seat
                self.truncations.update((other, True) for other in self.agents if not self.terminations[other])
            self._was_dead_step(action)
            return
        move, offender = shared.one_action(action, self._actions), None
        if deals.state["legal"].item() >> move & 1:
            deals.advance(deals.all_rows, np.array([move]))
            ended = deals.state["done"].item()
            paid = deals.last_rewards()[0].tolist() if ended or self._pays_early else [0.0] * len(self.agents)
        else:
            self._referee.object_to(deals.why_illegal(0, move))
            owed = self._referee.forfeit - float(deals.total_rewards()[0, self._seats[agent][0]])
            deals.abandon(deals.all_rows)
            offender, ended, paid = agent, True, [owed if other == agent else 0.0 for other in self.agents]

        self.rewards = dict(zip(self.agents, paid, strict=True))
        self._cumulative_rewards[agent] = 0.0
        if ended or self._pays_early:
            self._accumulate_rewards()
        if ended:
            self.terminations = dict.fromkeys(self.agents, True)
            scores = zip(self.agents, deals.scores()[0].tolist(), strict=True)
            self.infos = {other: {"score": score, "illegal": int(other == offender)} for other, score in scores}
        self._next_turn()

    def render(self) -> shared.Frame:
        return shared.render(self._started(), 0, self.render_mode)

    def close(self) -> None:
        """There is no window or process to release."""

    def _clear_rewards(self) -> None:
        self.rewards = dict.fromkeys(self.rewards, 0.0)  # the base class would write ints

    def _next_turn(self) -> None:
        self.agent_selection: str = self.possible_agents[self._deals.state["seat"].item()]
        if self.render_mode == "human":
            self.render()

    def _started(self) -> Deals:
        if not self._has_reset:
            raise RuntimeError("There is no deal yet. Call reset() first.")
        return self._deals

    def agent_iter(self, max_iter: int = 2**63) -> Any:
        self._started()
        return super().agent_iter(max_iter)

    def last(self, observe: bool = True) -> Any:
        self._started()
        return super().last(observe)


def env(
    game: str = defaults.GAME,
    num_players: int = defaults.PLAYERS,
    rules: Rules | None = None,
    match: bool = False,
    reward: str = defaults.REWARD,
    on_illegal: str = defaults.ON_ILLEGAL,
    render_mode: str | None = None,
) -> TableEnv:
    """A PettingZoo AEC environment. An episode is one deal, or with `match=True` a whole match."""
    return TableEnv(game, num_players, rules, match, reward, on_illegal, render_mode)


def raw_env(
    game: str = defaults.GAME,
    num_players: int = defaults.PLAYERS,
    rules: Rules | None = None,
    match: bool = False,
    reward: str = defaults.REWARD,
    on_illegal: str = "raise",
    render_mode: str | None = None,
) -> TableEnv:
    """As `env`, except that an illegal move raises `ValueError`."""
    return TableEnv(game, num_players, rules, match, reward, on_illegal, render_mode)
