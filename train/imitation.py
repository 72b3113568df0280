"""Behaviour cloning: learn to make the moves in a file of records."""

import warnings
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from tindahan_env.agents.neural.compute import masked
from tindahan_env.agents.neural.contract import CRITIC_UNITS
from tindahan_env.agents.neural.critic import other_hands
from tindahan_env.core.rewards import payoffs
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.setup import Setup
from tindahan_env.formats.decisions import SeatFilter, as_they_began
from tindahan_env.formats.record_files import checked_records
from tindahan_env.formats.records import AT_ONCE, Record
from tindahan_env.support import limits
from tindahan_env.support.errors import InputError
from tindahan_env.support.reading import read_path
from tindahan_env.support.types import Bools, Floats
from tindahan_env.train.descent import Descent
from tindahan_env.train.learner import Plan
from tindahan_env.train.selfplay.minibatches import minibatches
from tindahan_env.train.selfplay.rollout import Experience

_VALUE_COEF = 0.1  # small, because a critic soon learns a few thousand deals by heart


class Demonstrations(NamedTuple):
    """Records of one set-up, as arrays. They take far less room than their observations would."""

    starts: Deals
    moves: NDArray[np.int8]  # [record, move]
    wanted: Bools  # [record, seat]
    rewards: Floats  # [record, seat]

    @classmethod
    def of(cls, records: Sequence[Record], seats: SeatFilter, reward: str) -> "Demonstrations":
        starts, wanted = as_they_began(records), seats.wanted(records)
        moves = starts.state["moves"].copy()
        for row, record in zip(moves, records, strict=True):
            row[: len(record.moves)] = record.moves
        kept, scores = np.flatnonzero(wanted.any(axis=1)), np.array([record.scores for record in records])
        return cls(starts.take(kept), moves[kept], wanted[kept], payoffs(scores[kept], reward))


def _chunks(path: Path) -> Iterator[list[Record]]:
    records = checked_records(path)
    while chunk := [record for _, record in islice(records, AT_ONCE)]:
        yield chunk


def _read(path: Path, setups: Sequence[Setup], label: str, reward: str) -> list[Demonstrations]:
    """One for each set-up."""
    seats, parts, total, used = SeatFilter(label or None), [list[Demonstrations]() for _ in setups], 0, 0
    for chunk in _chunks(path):
        if (total := total + len(chunk)) > limits.IMITATED_DEALS:
            raise InputError(f"{path} has over {limits.IMITATED_DEALS:,} deals. Learn from a part of it at a time.")
        for setup, found in zip(setups, parts, strict=True):
            if alike := [record for record in chunk if record.setup == setup]:
                found.append(Demonstrations.of(alike, seats, reward))
                used += len(alike)
    if used:
        seats.check_found()
    for setup, found in zip(setups, parts, strict=True):
        if not any(len(part.starts) for part in found):
            raise InputError(
                f"{path} has no deal to learn from of {setup.name} for {setup.players} players under these rules. "
                "Leave out --game, --players and --rule to take those of its first deal."
            )
    if used < total:
        left_out = f"{total - used:,} of the {total:,} deals in {path} are left out"
        warnings.warn(f"{left_out}: they have another game, number of players or rules than this run.", stacklevel=2)
    columns = ([*zip(*found, strict=True)] for found in parts)
    return [Demonstrations(Deals.joined(starts), *map(np.concatenate, arrays)) for starts, *arrays in columns]


class ImitationLearner:
    def __init__(self, plan: Plan) -> None:
        settings = plan.settings
        self._plan, self._model, self._descent = plan, plan.model, Descent(plan)
        self._files = _read(read_path("records", settings.records), plan.setups, settings.imitate, settings.reward)
        self.optimizers = self._descent.optimizers

    def play(self, iteration: int, fraction: float) -> int:
        """Replay a random draw of the records."""
        self._iteration, self._rng = iteration, np.random.default_rng([self._plan.settings.seed, iteration])
        shown, model = self._files[iteration % len(self._files)], self._model
        drawn = self._rng.permutation(len(shown.starts))[: self._plan.settings.deals]
        deals, steps = shown.starts.take(drawn), list[tuple[Tensor, ...]]()
        while len(live := deals.live()):
            moves, seats = shown.moves[drawn[live], len(steps)].astype(np.int64), deals.to_move(live)
            kept = deals.forced_moves(live)[1] & shown.wanted[drawn[live], seats]
            rows, rewards = live[kept], shown.rewards[drawn[live], seats][kept] / CRITIC_UNITS[model.reward]
            targets = (
                torch.from_numpy(array) for array in (deals.masks(rows), moves[kept], rewards.astype(np.float32))
            )
            steps.append((*model.inputs(deals, rows), other_hands(deals, rows, model.device), *targets))
            deals.advance_in_deal(live, moves)
        *decisions, returns = (torch.cat(column).to(model.device) for column in zip(*steps, strict=True))
        self._setup, self._experience = deals.setup, Experience(*decisions, *[torch.zeros_like(returns)] * 3, returns)  # type: ignore[call-arg]
        return len(returns)

    def learn(self, fraction: float, share: float = 1.0) -> dict[str, float]:
        def loss_of(some: Experience, weights: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
            logits, values = self._model.logits_and_values(some.inputs, self._setup, some.hands)
            log_probs = masked(logits, some.masks).log_softmax(1)
            by_decision = {
                "policy_loss": -log_probs.gather(1, some.actions[:, None])[:, 0],
                "value_loss": (values - some.returns).square(),
                "entropy": -(log_probs.exp() * log_probs).sum(1),
                "accuracy": log_probs.argmax(1) == some.actions,
            }
            means = {name: (weights * figure).sum() for name, figure in by_decision.items()}
            bonus = self._plan.entropy(fraction) * means["entropy"]
            return means["policy_loss"] + _VALUE_COEF * means["value_loss"] - bonus, means

        batches = minibatches(self._experience, self._plan.settings.minibatch, 1, self._rng)
        return self._descent.epoch(batches, loss_of, self._iteration, fraction, share)
