"""Self-play on `Batch` in plain torch, without our trainer: python examples/batch_loop.py [ROUNDS]"""

import sys

import numpy as np
import torch
from torch import nn

from tindahan_env import Batch, agents
from tindahan_env.eval import evaluate

rounds = int(sys.argv[1]) if len(sys.argv) > 1 else 200
torch.manual_seed(0)
batch = Batch(num_players=4, size=256)
features, actions = batch.observe().shape[1], batch.action_mask().shape[1]
# Any module will do. This one gives a logit for each action, and then a value.
module = nn.Sequential(nn.Linear(features, 128), nn.ReLU(), nn.Linear(128, 128), nn.ReLU(), nn.Linear(128, actions + 1))
optimizer = torch.optim.Adam(module.parameters(), 1e-3)


def judge(observations, masks):
    output = module(torch.as_tensor(observations).float())
    logits = output[:, :-1].masked_fill(~torch.as_tensor(masks), -1e9)
    return torch.distributions.Categorical(logits=logits, validate_args=False), output[:, -1]


@torch.no_grad()
def self_play():
    """Each decision is credited along its own seat's decisions, never with another seat's reward."""
    batch.reset()
    payoffs, turns = np.zeros((batch.size, 4)), []
    while len(rows := np.flatnonzero(~batch.done)):
        seen, masks, moves = batch.observe()[rows], batch.action_mask()[rows], np.zeros(batch.size, int)
        policy, values = judge(seen, masks)
        moves[rows] = policy.sample().numpy()
        turns.append((rows, batch.to_move[rows], values.numpy(), seen, masks, moves[rows]))
        batch.step(moves)
        payoffs += batch.rewards() / 4
    experience = []
    for rows, seats, values, *decision in reversed(turns):
        experience.append((*decision, payoffs[rows, seats], values))
        payoffs[rows, seats] += 0.3 * (values - payoffs[rows, seats])  # a lambda-return
    return [torch.from_numpy(np.concatenate(column)) for column in zip(*experience, strict=True)]


for _ in range(rounds):
    seen, masks, moves, returns, expected = self_play()
    for some in torch.randperm(len(moves)).chunk(8):
        policy, values = judge(seen[some], masks[some])
        gain = (returns - expected)[some] * policy.log_prob(moves[some]) + 0.02 * policy.entropy()
        optimizer.zero_grad()
        ((values - returns[some]).square() - gain).mean().backward()
        optimizer.step()

agent = agents.from_policy(lambda observations, masks: judge(observations, masks)[0].mode.numpy())
for bot in ("random", "greedy"):
    print(bot, evaluate(agent, bot, deals=500))
