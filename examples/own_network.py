"""A recurrent network over the latest moves, trained by self-play: python examples/own_network.py [STEPS] [FOLDER]

The command line takes it too: tindahan train --out runs/gru --network examples/own_network.py:Gru:width=96
"""

import argparse

import torch
from torch import nn

from tindahan_env import agents
from tindahan_env.eval import evaluate
from tindahan_env.train import train


class Gru(nn.Module):
    uses_history = True

    def __init__(self, spec, width=128, memory=32, window=8):
        super().__init__()
        self.window = window
        self.move = nn.Embedding(spec.actions + 2, memory)  # -2 is a face-down card, and -1 no move
        self.mover = nn.Embedding(6, memory)
        self.gru = nn.GRUCell(memory, memory)
        self.body = nn.Sequential(
            nn.Linear(spec.features + memory, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU()
        )
        self.policy = nn.Linear(width, spec.actions)
        self.critic = nn.Sequential(nn.Linear(width + 4 * 50, width), nn.ReLU(), nn.Linear(width, 1))

    def forward(self, observation, moves, movers):
        latest = (movers >= 0).sum(1, keepdim=True) + torch.arange(-self.window, 0, device=moves.device)
        moves, movers = (torch.where(latest < 0, -1, each.gather(1, latest.clamp(min=0))) for each in (moves, movers))
        state = None
        for step in (self.move(moves + 2) + self.mover(movers + 1)).unbind(1):
            state = self.gru(step, state)
        memo = self.body(torch.cat([observation, state], dim=1))
        return self.policy(memo), memo

    def value(self, memo, hands):
        return self.critic(torch.cat([memo, hands.flatten(1).float()], dim=1))[:, 0]


if __name__ == "__main__":  # loading the model later imports this file for its class
    parser = argparse.ArgumentParser()
    parser.add_argument("steps", nargs="?", default=2_000_000)
    parser.add_argument("folder", nargs="?", default="runs/gru")
    asked = parser.parse_args()
    run = train(asked.folder, network=Gru, steps=asked.steps, deals=256)
    agent = agents.load(run.path, trust_code=True)
    for bot in ("random", "greedy"):
        print(bot, evaluate(agent, bot, deals=500))
