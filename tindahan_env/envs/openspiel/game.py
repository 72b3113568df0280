"""Registers each game with OpenSpiel. Chance deals the cards one by one; then a `Batch` of one does the work."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np
import pyspiel

from tindahan_env.core.batch import Batch
from tindahan_env.core.cardplay.cards import CARD_NAMES, CARDS, FRUIT_LETTERS, listed, members
from tindahan_env.core.cardplay.game import Game, Option
from tindahan_env.core.games import GAMES
from tindahan_env.core.rewards import payoffs
from tindahan_env.core.runtime import episode
from tindahan_env.core.setup import Setup
from tindahan_env.core.view import View
from tindahan_env.envs.openspiel.observers import information_string, observer_for
from tindahan_env.formats.documents import read_start
from tindahan_env.support.errors import IllegalMove, InputError
from tindahan_env.support.validation import whole_number

_CHANCE, _TERMINAL = int(pyspiel.PlayerId.CHANCE), int(pyspiel.PlayerId.TERMINAL)
_PLAYERS = 4


def _spread(name: str, value: Any) -> dict[str, Any]:
    """OpenSpiel's parameters are single values, so a pair becomes `name_1` and `name_2`."""
    return {f"{name}_{n}": item for n, item in enumerate(value, 1)} if isinstance(value, tuple) else {name: value}


def _gathered(option: Option, parameters: Mapping[str, Any]) -> Any:
    values = [parameters[name] for name in _spread(option.name, option.default)]
    return values if isinstance(option.default, tuple) else values[0]


def parameters_of(setup: Setup) -> dict[str, Any]:
    parameters: dict[str, Any] = {"players": setup.players, "leader": 0}
    if setup.deck_spec.first_trumps:
        parameters["trump"] = FRUIT_LETTERS[0]
    for name, value in setup.rules.items():
        parameters |= _spread(name, value)
    return parameters


def load(name: str, parameters: Mapping[str, Any]) -> "SpielGame":
    game: SpielGame = pyspiel.load_game(name, parameters)
    return game


class SpielGame(pyspiel.Game):  # type: ignore[misc]  # OpenSpiel ships no types
    """One deal, which pays each player's margin."""

    _kind: ClassVar[Any]

    def __init__(self, parameters: Mapping[str, Any]) -> None:
        game = GAMES[self._kind.short_name]
        rules = {option.name: _gathered(option, parameters) for option in game.options}
        self._setup = setup = Setup.checked(game.name, parameters["players"], rules)
        self._leader, self._trump = read_start(parameters, setup)
        self._deck = members(setup.deck)
        self._dealt = setup.players * setup.deck_spec.cards_each
        low, high = setup.deck_spec.score_range
        facts = pyspiel.GameInfo(
            num_distinct_actions=len(game.move_names),
            max_chance_outcomes=CARDS,
            num_players=setup.players,
            min_utility=min(low - high, -1),  # OpenSpiel wants a range even if the house rules pay nothing
            max_utility=max(high - low, 1),
            utility_sum=0.0,
            max_game_length=game.record["moves"].shape[0],
        )
        super().__init__(self._kind, facts, dict(parameters))

    def __reduce__(self) -> tuple[Any, ...]:
        return load, (self._setup.name, self.get_parameters())

    def new_initial_state(self) -> "SpielState":
        return SpielState(self)

    def max_chance_nodes_in_history(self) -> int:
        return self._dealt

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> Any:
        if isinstance(iig_obs_type, Mapping):  # without a type, OpenSpiel passes the parameters first
            iig_obs_type, params = None, iig_obs_type
        if params:
            raise InputError(f"Observations of {self._setup.name} take no parameters. Leave out {', '.join(params)}.")
        return observer_for(self._setup, iig_obs_type)

    def _replayed(self, history: list[int]) -> Batch:
        players, batch = self._setup.players, Batch._of(self._setup, 1, seed=0)
        hands = [history[seat : self._dealt : players] for seat in range(players)]
        batch.reset(hands=[hands], leader=self._leader, trump=self._trump)
        for move in history[self._dealt :]:
            batch.step([move])
        return batch


class _DealInPlay:
    """The deal in play. OpenSpiel clones a state with `deepcopy`, and serializes it with `pickle`."""

    def __init__(self, batch: Batch) -> None:
        self.batch = batch
        self.look()

    def look(self) -> None:
        """Note what OpenSpiel asks for several times a move."""
        state = self.batch._state
        self.player: int = _TERMINAL if state["over"].item() else state["seat"].item()
        self.legal: int = state["legal"].item()
        self.knowledge: dict[int, str] = {}  # by player, as it is asked for

    def __deepcopy__(self, _: object) -> "_DealInPlay":
        return _DealInPlay(self.batch.take(slice(1)))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(
            None
        ), ()  # it is rebuilt from the history, so a saved state holds nothing that a release can change


class SpielState(pyspiel.State):  # type: ignore[misc]
    def __init__(self, game: SpielGame, batch: Batch | None = None) -> None:
        """With `batch`, the state goes on from that deal and has no history, which only a search can do without."""
        super().__init__(game)
        self._cache = None if batch is None else _DealInPlay(batch)

    def _table(self) -> _DealInPlay | None:
        """Nothing until all the cards are dealt."""
        if self._cache is None and self.move_number() >= self.get_game()._dealt:
            self._cache = _DealInPlay(self.get_game()._replayed(self.history()))
        return self._cache

    def _view(self, player: int) -> View | None:
        """What `player` knows, whoever is to move. Players pick up their cards when all are dealt."""
        table, player = self._table(), whole_number("player", player, 0, self.num_players() - 1)
        if table is None:
            return None
        batch = table.batch
        if player != table.player:
            batch = batch.take(slice(1))
            batch._state["seat"] = player
        return batch._view(batch._all)

    def information_state_string(self, player: int | None = None) -> str:
        """A short cut for callers in Python, which a search takes at every node."""
        table = self._table()
        player = self.current_player() if player is None else player
        if table is None or not 0 <= player < table.batch.num_players:
            return str(super().information_state_string(player))
        if player not in table.knowledge:
            table.knowledge[player] = information_string(self._view(player), player)
        return table.knowledge[player]

    def legal_actions(self, player: int | None = None) -> list[int]:
        """Another short cut."""
        table = self._table()
        if player is None and table is not None:
            return members(table.legal)
        return list(super().legal_actions(self.current_player() if player is None else player))

    def current_player(self) -> int:
        table = self._cache or self._table()
        return _CHANCE if table is None else table.player

    def is_terminal(self) -> bool:
        return self.current_player() == _TERMINAL

    def chance_outcomes(self) -> list[tuple[int, float]]:
        cards = sorted(set(self.get_game()._deck).difference(self.history())) if self._table() is None else []
        return [(card, 1 / len(cards)) for card in cards]

    def _legal_actions(self, player: int) -> list[int]:
        table = self._table()
        return [] if table is None else members(table.legal)

    def _apply_action(self, action: int) -> None:
        table = self._table()
        if table is None:
            if action not in self.get_game()._deck or action in self.history():
                raise IllegalMove(f"Card {action} is not left to deal. Choose from chance_outcomes().")
            return
        batch = table.batch
        if table.player == _TERMINAL:
            raise IllegalMove("The deal is over. Start another with new_initial_state().")
        if action < 0 or not table.legal >> action & 1:
            raise IllegalMove(batch._why_refused(0, action))
        batch._run(episode.step, batch._all, np.array([action]))
        table.look()

    def _action_to_string(self, player: int, action: int) -> str:
        names = CARD_NAMES if player == _CHANCE else self.get_game()._setup.game.move_names
        name: str = names[whole_number("An action", action, 0, len(names) - 1)]
        return f"deal {name}" if player == _CHANCE else name

    def returns(self) -> list[float]:
        table = self._table()
        if table is None or table.player != _TERMINAL:
            return [0.0] * int(self.num_players())
        margins: list[float] = payoffs(table.batch.scores(), "margin")[0].tolist()
        return margins

    def resample_from_infostate(self, player: int, sampler: Callable[[], float]) -> "SpielState":
        """A state that `player` cannot tell from this one, uniformly among those that there are, with its history."""
        game, view = self.get_game(), self._view(player)
        rng = np.random.default_rng(int(sampler() * 2**53))
        if view is None:
            history = rng.permutation(game._deck)[: self.move_number()].tolist()
        else:
            world = view.sample_worlds(1, rng)
            deal = world._record(0)
            moves, movers = deal.moves[: deal.move_count], deal.movers[: deal.move_count]
            hands = [
                rng.permutation([*members(deal.hand[seat]), *moves[(movers == seat) & (moves < CARDS)]])
                for seat in range(world.num_players)
            ]
            history = [*np.transpose(hands).ravel().tolist(), *moves.tolist()]
        state = SpielState(game)
        for action in history:
            state.apply_action(action)
        return state

    def __str__(self) -> str:
        """The referee's view: every hand, and every move."""
        setup, table = self.get_game()._setup, self._table()
        if table is None:
            hands = [sum(1 << card for card in self.history()[seat :: setup.players]) for seat in range(setup.players)]
            moves = []
        else:
            deal = table.batch._record(0)
            hands, moves = deal.hand[: setup.players], deal.moves[: deal.move_count]
        lines = [f"player_{seat}: {listed(hand)}" for seat, hand in enumerate(hands)]
        return "\n".join(
            line.rstrip() for line in [*lines, " ".join(["moves:", *(setup.game.move_names[m] for m in moves)])]
        )


def _register(game: Game) -> None:
    kinds = pyspiel.GameType
    kind = kinds(
        short_name=game.name,
        long_name=game.name.title(),
        dynamics=kinds.Dynamics.SEQUENTIAL,
        chance_mode=kinds.ChanceMode.EXPLICIT_STOCHASTIC,
        information=kinds.Information.IMPERFECT_INFORMATION,
        utility=kinds.Utility.ZERO_SUM,
        reward_model=kinds.RewardModel.TERMINAL,
        max_num_players=game.players[-1],
        min_num_players=game.players[0],
        provides_information_state_string=True,
        provides_information_state_tensor=True,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification=parameters_of(Setup.checked(game.name, _PLAYERS)),
    )
    # A class, not a function: the registry outlives the interpreter, and crashes if it then has to free its entry.
    pyspiel.register_game(kind, type(kind.long_name, (SpielGame,), {"_kind": kind}))


for _game in GAMES.values():
    _register(_game)
