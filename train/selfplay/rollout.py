"""Play a batch to its end with the network, and turn each seat's decisions into a trajectory of its own."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from tindahan_env.agents.neural.contract import CRITIC_UNITS
from tindahan_env.agents.neural.critic import other_hands
from tindahan_env.agents.neural.model import Inputs, Model
from tindahan_env.agents.protocols import Agent
from tindahan_env.agents.seating import move_opponents
from tindahan_env.core.cardplay.cards import NONE
from tindahan_env.core.engine.jit import compile_loop
from tindahan_env.core.rewards import payoffs
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.view import view_of
from tindahan_env.support.types import Bools, Floats, Ints
from tindahan_env.train.learner import Diverged

_USUAL_CASES = 50  # imagined for each value of an option, so that a rare one gets no wild factor


class Experience(NamedTuple):
    """One entry for each decision with more than one legal move."""

    observations: Tensor
    history: Tensor
    rules: Tensor
    hands: Tensor  # the other seats', for the critic alone
    masks: Tensor
    actions: Tensor
    log_probs: Tensor
    avoided_moves: Tensor  # the move that the coach warned against, or -1
    advantages: Tensor
    returns: Tensor
    stakes: Tensor  # how much the rules of its deal make a decision matter. The advantages are divided by it

    @property
    def inputs(self) -> Inputs:
        return Inputs(self.observations, self.history, self.rules)

    def evened(self) -> "Experience":
        """So that deals with high stakes do not drown the others. Each option's value has a factor on the variance."""
        squares, variances = self.advantages.square().cpu().numpy() + 1e-4, np.ones(len(self.actions))
        for values in self.rules.cpu().numpy().view(np.uint8).T:
            rest = squares / variances
            variances *= (
                (np.bincount(values, rest / rest.mean()) + _USUAL_CASES) / (np.bincount(values) + _USUAL_CASES)
            )[values]
        stakes = self.stakes.new_tensor(np.sqrt(variances / np.median(variances)))
        return self._replace(advantages=self.advantages / stakes, stakes=stakes)


class Coaching(NamedTuple):
    coach: Agent
    barred_rows: int  # in the first so many rows, the move that the coach warns against is masked


def advantages_of(turns: Sequence[tuple[Ints, Ints, Floats]], rewards: Floats, gae_lambda: float) -> list[Floats]:
    """Undiscounted GAE along each seat's own decisions. A turn is the rows, seats and values of one step."""
    next_value, next_advantage = rewards.copy(), np.zeros_like(rewards)
    advantages = []
    for rows, seats, values in reversed(turns):
        advantage = next_value[rows, seats] - values + gae_lambda * next_advantage[rows, seats]
        next_value[rows, seats], next_advantage[rows, seats] = values, advantage
        advantages.append(advantage)
    return advantages[::-1]


@cache
def _drawer() -> Callable[..., bool]:
    def draw(logits: Any, masks: Bools, draws: Floats, actions: Ints, log_probs: Any) -> bool:
        """Sample a legal move for each row, and say whether the logits were all numbers. Few moves are legal."""
        legal, sums = np.empty(masks.shape[1] + 1, np.int64), np.empty(masks.shape[1])
        for row in range(len(masks)):
            count, best, total = 0, -np.inf, 0.0
            for move in range(masks.shape[1]):
                legal[count] = move
                count += masks[row, move]
            for move in legal[:count]:
                best = max(best, logits[row, move])
            for index in range(count):
                sums[index] = total = total + np.exp(logits[row, legal[index]] - best)
            actions[row] = legal[np.searchsorted(sums[: count - 1], draws[row] * total, side="right")]
            log_probs[row] = logits[row, actions[row]] - best - np.log(total)
        return bool(np.isfinite(log_probs).all())

    return compile_loop(draw, "draw_moves")


def collect(
    deals: Deals,
    model: Model,
    seating: Ints,
    opponents: Sequence[Agent],
    coaching: Coaching | None,
    gae_lambda: float,
    rng: np.random.Generator,
) -> Experience:
    device, infer, live = model.device, model.frozen(), deals.all_rows
    decisions, turns = [], []
    while True:
        if opponents:
            move_opponents(deals, seating, opponents, live)
        if not len(live := deals.live(live)):
            break
        moves, has_choice = deals.forced_moves(live)
        if len(rows := live[has_choice]):
            seats = deals.to_move(rows)
            allowed, avoided_moves = deals.masks(rows), np.full(len(rows), NONE)
            if coaching:
                avoided_moves[:] = coaching.coach.act(view_of(deals, rows))
                barred = np.flatnonzero((avoided_moves != NONE) & (rows < coaching.barred_rows))
                allowed[barred, avoided_moves[barred]] = False
            inputs, hands = model.inputs(deals, rows), other_hands(deals, rows, device)
            logits, values = (output.cpu().numpy() for output in infer(inputs, deals.setup, hands))
            actions, log_probs = np.empty(len(rows), np.int64), np.empty(len(rows), np.float32)
            if not _drawer()(logits, allowed, rng.random(len(rows)), actions, log_probs):
                raise Diverged
            decisions.append((*inputs, hands, *map(torch.from_numpy, (allowed, actions, log_probs, avoided_moves))))
            turns.append((rows, seats, values.astype(np.float64)))
            moves[has_choice] = actions
        deals.advance(live, moves)

    rewards = payoffs(deals.scores(), model.reward) / CRITIC_UNITS[model.reward]
    advantages = np.concatenate(advantages_of(turns, rewards, gae_lambda))
    returns = advantages + np.concatenate([values for _, _, values in turns])
    targets = (torch.from_numpy(array).float().to(device) for array in (advantages, returns, np.ones_like(returns)))
    return Experience(*(torch.cat(column).to(device) for column in zip(*decisions, strict=True)), *targets)
