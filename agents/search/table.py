"""The model of the table, from which search, advice and reviews all get their worlds. Importing it loads torch."""

from collections.abc import Callable, Iterator
from functools import lru_cache

import numpy as np

from tindahan_env.agents.protocols import NeuralAgent
from tindahan_env.agents.search.beliefs import Worlds
from tindahan_env.agents.search.fitted_beliefs import hand_effects, worlds_by_effects
from tindahan_env.agents.search.learned_beliefs import learned_beliefs
from tindahan_env.agents.search.playouts import Playouts, Trial
from tindahan_env.core.engine.rng import derive, stream
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.support.types import Bools, Floats, Ints

_WORLDS_AT_ONCE = 2048  # bounds memory
_FEWEST_PROBES = 64
_FORESIGHT = 4  # a quick look asks the critic after this many more of the seat's choices

# So that the tables of one network share their sample of scores.
_playouts_of: Callable[..., Playouts] = lru_cache(maxsize=1)(Playouts)


class Table:
    """Looks at some decisions, which are the rows of `seen`.

    It reads a row's moves once, the more closely the more `worlds` will be asked for. Each purpose gets fresh worlds.
    """

    foresight, is_learned = _FORESIGHT, False

    def __init__(self, network: NeuralAgent, seen: Deals, worlds: int, seed: int) -> None:
        self.seen, self._network, self._playouts = seen, network, _playouts_of(network)
        self._probes, self._seed = max(_FEWEST_PROBES, 3 * worlds // 4), seed
        self._effects: dict[int, Floats] = {}  # by row

    def logits(self) -> Floats:
        """The network's, with illegal moves masked."""
        return self._playouts.logits(self.seen, self.seen.all_rows)

    def own_moves(self) -> Ints:
        moves: Ints = self.logits().argmax(axis=1)
        return moves

    def worlds(self, purpose: str, rows: Ints, count: int) -> Worlds:
        seen, keys, logits_of = self.seen.take(rows), self._keys(purpose)[rows], self._playouts.logits
        if self.is_learned and (learned := learned_beliefs(self._network, seen.setup)):
            return learned.likely_worlds(seen, count, keys, logits_of)
        if new := [row for row in rows.tolist() if row not in self._effects]:
            effects = hand_effects(self.seen.take(new), self._probes, self._keys("probes")[new], logits_of)
            self._effects.update(zip(new, effects, strict=True))
        return worlds_by_effects(seen, count, keys, np.array([self._effects[row] for row in rows.tolist()]), logits_of)

    def trials(self, purpose: str, tried: Bools, count: int, quick: bool, split: bool = False) -> Iterator[Trial]:
        """One for each row in which `tried` marks a move."""
        open_rows, foresight = np.flatnonzero(tried.any(axis=1)), self.foresight if quick else np.inf
        at_once = max(1, _WORLDS_AT_ONCE // max(count, self._probes))
        for start in range(0, len(open_rows), at_once):
            rows = open_rows[start : start + at_once]
            yield from self._playouts.trials(self.worlds(purpose, rows, count), rows, tried, foresight, split)

    def wins(self, trial: Trial) -> Floats:
        """By move tried and world: the seat's chance of winning the match. The worlds must be played to the end."""
        return self._playouts.wins(trial)

    def _keys(self, purpose: str) -> Ints:
        keys: Ints = derive(self.seen.column("chance"), stream(self._seed, purpose))
        return keys
