"""Registers each game with OpenSpiel. Chance deals the cards one by one; then a `Deals` of one row does the work."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np
import pyspiel

from tindahan_env.core.batch import as_batch
from tindahan_env.core.cardplay.cards import CARD_NAMES, CARDS, FRUIT_LETTERS, listed, members
from tindahan_env.core.cardplay.game import Game, Option
from tindahan_env.core.dealer import set_up_deals
from tindahan_env.core.games import GAMES
from tindahan_env.core.rewards import payoffs
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.setup import Setup
from tindahan_env.envs.openspiel.observers import information_string, observer_for
from tindahan_env.formats.documents import read_start
from tindahan_env.support import defaults
from tindahan_env.support.errors import IllegalMove, InputError
from tindahan_env.support.validation import whole_number

_CHANCE, _TERMINAL = int(pyspiel.PlayerId.CHANCE), int(pyspiel.PlayerId.TERMINAL)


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

    game_type: ClassVar[Any]

    def __init__(self, parameters: Mapping[str, Any]) -> None:
        game = GAMES[self.game_type.short_name]
        rules = {option.name: _gathered(option, parameters) for option in game.options}
        self.setup = setup = Setup.checked(game.name, parameters["players"], rules)
        self._leader, self._trump = read_start(parameters, setup)
        self.deck = members(setup.deck)
        self.cards_dealt = setup.players * setup.deck_spec.cards_each
        low, high = setup.deck_spec.score_range
        facts = pyspiel.GameInfo(
            num_distinct_actions=len(game.move_names),
            max_chance_outcomes=CARDS,
            num_players=setup.players,
            min_utility=min(low - high, -1),  # OpenSpiel wants a range even if the house rules pay nothing
            max_utility=max(high - low, 1),
            utility_sum=0.0,
            max_game_length=game.state_type["moves"].shape[0],
        )
        super().__init__(self.game_type, facts, dict(parameters))

    def __reduce__(self) -> tuple[Any, ...]:
        return load, (self.setup.name, self.get_parameters())

    def new_initial_state(self) -> "SpielState":
        return SpielState(self)

    def max_chance_nodes_in_history(self) -> int:
        return self.cards_dealt

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> Any:
        if isinstance(iig_obs_type, Mapping):  # without a type, OpenSpiel passes the parameters first
            iig_obs_type, params = None, iig_obs_type
        if params:
            raise InputError(f"Observations of {self.setup.name} take no parameters. Leave out {', '.join(params)}.")
        return observer_for(self.setup, iig_obs_type)

    def replayed(self, history: list[int]) -> Deals:
        players = self.setup.players
        hands = [history[seat : self.cards_dealt : players] for seat in range(players)]
        deals = set_up_deals(self.setup, 1, [hands], self._leader, self._trump)
        batch = as_batch(deals)  # a saved history may have been edited, so its moves are checked
        for move in history[self.cards_dealt :]:
            batch.step([move])
        return deals


class _DealInPlay:
    """The deal in play. OpenSpiel clones a state with `deepcopy`, and serializes it with `pickle`."""

    def __init__(self, deals: Deals) -> None:
        self.deals = deals
        self.look()

    def look(self) -> None:
        """Note what OpenSpiel asks for several times a move."""
        state = self.deals.state
        self.player: int = _TERMINAL if state["over"].item() else state["seat"].item()
        self.legal: int = state["legal"].item()
        self.knowledge: dict[int, str] = {}  # by player, as it is asked for

    def __deepcopy__(self, _: object) -> "_DealInPlay":
        return _DealInPlay(self.deals.take())

    def __reduce__(self) -> tuple[Any, ...]:
        """It is saved as None and rebuilt from the history, so that no release can change a saved state."""
        return type(None), ()


class SpielState(pyspiel.State):  # type: ignore[misc]
    def __init__(self, game: SpielGame, deals: Deals | None = None) -> None:
        """With `deals`, the state goes on from that deal and has no history, which only a search can do without."""
        super().__init__(game)
        self._cache = None if deals is None else _DealInPlay(deals)

    def in_play(self) -> _DealInPlay | None:
        """Nothing until all the cards are dealt."""
        if self._cache is None and self.move_number() >= self.get_game().cards_dealt:
            self._cache = _DealInPlay(self.get_game().replayed(self.history()))
        return self._cache

    def seen_by(self, player: int) -> Deals | None:
        """What `player` knows, whoever is to move. Players pick up their cards when all are dealt."""
        playing, player = self.in_play(), whole_number("player", player, 0, self.num_players() - 1)
        if playing is None:
            return None
        return playing.deals.seen_by(seat=None if player == playing.player else player)

    def information_state_string(self, player: int | None = None) -> str:
        """A short cut for callers in Python, which a search takes at every node."""
        playing = self.in_play()
        player = self.current_player() if player is None else player
        if playing is None or not 0 <= player < playing.deals.setup.players:
            return str(super().information_state_string(player))
        if player not in playing.knowledge:
            playing.knowledge[player] = information_string(self.seen_by(player), player)
        return playing.knowledge[player]

    def legal_actions(self, player: int | None = None) -> list[int]:
        """Another short cut."""
        playing = self.in_play()
        if player is None and playing is not None:
            return members(playing.legal)
        return list(super().legal_actions(self.current_player() if player is None else player))

    def current_player(self) -> int:
        playing = self._cache or self.in_play()
        return _CHANCE if playing is None else playing.player

    def is_terminal(self) -> bool:
        return self.current_player() == _TERMINAL

    def chance_outcomes(self) -> list[tuple[int, float]]:
        cards = sorted(set(self.get_game().deck).difference(self.history())) if self.in_play() is None else []
        return [(card, 1 / len(cards)) for card in cards]

    def _legal_actions(self, player: int) -> list[int]:
        playing = self.in_play()
        return [] if playing is None else members(playing.legal)

    def _apply_action(self, action: int) -> None:
        playing = self.in_play()
        if playing is None:
            if action not in self.get_game().deck or action in self.history():
                raise IllegalMove(f"Card {action} is not left to deal. Choose from chance_outcomes().")
            return
        deals = playing.deals
        if playing.player == _TERMINAL:
            raise IllegalMove("The deal is over. Start another with new_initial_state().")
        if action < 0 or not playing.legal >> action & 1:
            raise IllegalMove(deals.why_illegal(0, action))
        deals.advance_in_deal(deals.all_rows, np.array([action]))
        playing.look()

    def _action_to_string(self, player: int, action: int) -> str:
        names = CARD_NAMES if player == _CHANCE else self.get_game().setup.game.move_names
        name: str = names[whole_number("An action", action, 0, len(names) - 1)]
        return f"deal {name}" if player == _CHANCE else name

    def returns(self) -> list[float]:
        playing = self.in_play()
        if playing is None or playing.player != _TERMINAL:
            return [0.0] * int(self.num_players())
        margins: list[float] = payoffs(playing.deals.scores(), "margin")[0].tolist()
        return margins

    def resample_from_infostate(self, player: int, sampler: Callable[[], float]) -> "SpielState":
        """A state that `player` cannot tell from this one, uniformly among those that there are, with its history."""
        game, seen = self.get_game(), self.seen_by(player)
        rng = np.random.default_rng(int(sampler() * 2**53))
        if seen is None:
            history = rng.permutation(game.deck)[: self.move_number()].tolist()
        else:
            world = seen.worlds(1, rng.integers(2**63, size=1))
            deal = world.state_of(0)
            moves, movers = deal.moves[: deal.move_count], deal.movers[: deal.move_count]
            hands = [
                rng.permutation([*members(deal.hand[seat]), *moves[(movers == seat) & (moves < CARDS)]])
                for seat in range(world.setup.players)
            ]
            history = [*np.transpose(hands).ravel().tolist(), *moves.tolist()]
        state = SpielState(game)
        for action in history:
            state.apply_action(action)
        return state

    def __str__(self) -> str:
        """The referee's seen: every hand, and every move."""
        setup, playing = self.get_game().setup, self.in_play()
        if playing is None:
            hands = [sum(1 << card for card in self.history()[seat :: setup.players]) for seat in range(setup.players)]
            moves = []
        else:
            deal = playing.deals.state_of(0)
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
        parameter_specification=parameters_of(Setup.checked(game.name, defaults.PLAYERS)),
    )
    # A class, not a function: the registry outlives the interpreter, and crashes if it then has to free its entry.
    pyspiel.register_game(kind, type(kind.long_name, (SpielGame,), {"game_type": kind}))


for _game in GAMES.values():
    _register(_game)
