from torch import nn


class Tiny(nn.Module):
    def __init__(self, spec, width):
        super().__init__()
        self.body, self.policy = nn.Linear(spec.features, width), nn.Linear(width, spec.actions)
        self.critic = nn.Linear(width, 1)

    def forward(self, observation):
        memo = self.body(observation)
        return self.policy(memo), memo

    def value(self, memo, hands):
        return self.critic(memo)[:, 0]
