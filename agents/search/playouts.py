"""Try moves in sampled worlds, with a network in every seat afterwards. Search, advice and reviews all do this."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from tindahan_env.agents.neural.compute import masked
from tindahan_env.agents.neural.critic import expected_margins
from tindahan_env.agents.neural.model import Inputs
from tindahan_env.agents.protocols import NeuralAgent
from tindahan_env.agents.search.beliefs import Worlds
from tindahan_env.agents.search.matches import sample_scores, win_chances
from tindahan_env.core.rewards import payoffs
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.setup import Setup
from tindahan_env.support.types import Bools, Floats, Ints

WORLDS_AT_ONCE = 2048  # bounds memory
FORESIGHT = 4  # a quick look asks the critic after this many more of the seat's choices, unless it names a number


class Trial(NamedTuple):
    row: int
    margins: Floats  # by move tried, and world
    weights: Floats  # by world
    worlds: Deals
    scores: Ints  # by move tried, world and seat: the points of this deal, or 0 where it was not played to its end
    parts: Floats  # by move tried, world and part of the score: the margin at the end. It has no parts unless asked


def _distinct(inputs: Inputs) -> tuple[Inputs, Ints]:
    """Each different row once, and where each row is among those. Worlds that give a seat one hand look alike to it."""
    table = np.concatenate([part.flatten(1).cpu().numpy().view(np.uint8) for part in inputs], axis=1)
    _, firsts, places = np.unique(table.view(f"V{table.shape[1]}")[:, 0], return_index=True, return_inverse=True)
    return Inputs(*(part[firsts] for part in inputs)), places


class Playouts:
    def __init__(self, guide: NeuralAgent) -> None:
        self._guide = guide
        self._samples: dict[str, Ints] = {}  # by set-up

    def logits(self, deals: Deals, rows: Ints) -> NDArray[np.float32]:
        model, masks = self._guide.model_for(deals.setup), deals.masks(rows)
        if not len(rows):
            return np.empty(masks.shape, np.float32)
        inputs, places = _distinct(model.inputs(deals, rows))
        logits, _ = model.infer(inputs, deals.setup)
        return masked(logits.cpu()[places], torch.from_numpy(masks)).numpy()

    def trusts_critic(self, setup: Setup) -> bool:
        """Whether the critic was trained for this set-up. If not, even a quick look plays each world to its end."""
        model = self._guide.model_for(setup)
        return model.critic_sees_hands and replace(setup, match=False) in model.trained_on

    def trials(self, likely: Worlds, rows: Ints, tried: Bools, quick: float, split: bool = False) -> list[Trial]:
        """Play the moves that `tried[rows]` marks, each in its row's worlds.

        With `split` every world is played to its end for its `parts`, even where the critic has given its margin.
        """
        worlds, owners, weights = likely
        sources, moves = np.nonzero(tried[rows][owners])
        tries = worlds.take(sources)
        seats, before = tries.to_move(), tries.scores()
        foresight = (FORESIGHT if quick is True else quick) if quick and self.trusts_critic(tries.setup) else np.inf
        self._play_on(tries, tries.all_rows, np.ascontiguousarray(moves), foresight)
        margins: Floats = payoffs(tries.scores() - before, "margin")[tries.all_rows, seats]
        if len(cut_short := tries.live()):
            margins[cut_short] = expected_margins(self._guide.model_for(tries.setup), tries, cut_short)
        parts = np.empty((len(tries), 0))
        if split:
            self._play_on(tries, cut_short, self.logits(tries, cut_short).argmax(axis=1), np.inf)
            parts = payoffs(tries.score_parts().swapaxes(1, 2), "margin")[tries.all_rows, :, seats]

        trials, outcomes = [], list[NDArray[Any]]((margins, tries.scores() - before, parts))
        for index, row in enumerate(rows.tolist()):
            own = np.flatnonzero(owners == index)
            by_move = np.flatnonzero(owners[sources] == index).reshape(len(own), -1)
            its_margins, its_scores, its_parts = (outcome[by_move].swapaxes(0, 1) for outcome in outcomes)
            trials.append(Trial(row, its_margins, weights[own], worlds.take(own), its_scores, its_parts))
        return trials

    def wins(self, trial: Trial) -> Floats:
        """By move tried and world: the seat's chance of winning the match. The worlds must be played to the end."""
        setup, now = trial.worlds.setup, trial.worlds.state_of(0)
        deals_left = int(now.deals - 1 - now.deal)
        if deals_left and repr(setup) not in self._samples:
            self._samples[repr(setup)] = sample_scores(setup, self.logits)
        sample = self._samples[repr(setup)] if deals_left else np.zeros((1, setup.players), np.int64)
        totals = (trial.worlds.scores()[0] + trial.scores).reshape(-1, setup.players)
        chances = win_chances(totals, deals_left, int(now.first_leader) + 1, sample)
        return chances[:, now.seat].reshape(trial.margins.shape)

    def _play_on(self, tries: Deals, live: Ints, moves: Ints, foresight: float) -> None:
        """Make `moves`, and then the network's, to the end of the deal or until the mover's `foresight`-th choice."""
        seats, choices = tries.to_move(), np.zeros(len(tries), np.int64)
        while len(live):
            tries.advance_in_deal(live, moves)
            live = tries.live(live)
            moves, has_choice = tries.forced_moves(live)
            choices[live] += has_choice & (tries.to_move(live) == seats[live])
            goes_on = choices[live] < foresight
            live, moves, has_choice = live[goes_on], moves[goes_on], has_choice[goes_on]
            moves[has_choice] = self.logits(tries, live[has_choice]).argmax(axis=1)


def mean_and_error(margins: Floats, weights: Floats) -> tuple[Floats, Floats]:
    means = margins @ weights
    spread = (margins - means[:, None]) ** 2 @ weights**2
    return means, np.sqrt(spread / max(1 - float(weights @ weights), 1e-9))
