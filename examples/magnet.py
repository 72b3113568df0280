"""Magnetic mirror descent (arXiv 2206.05825), as a training method.

    tindahan train --out runs/magnet --method examples/magnet.py:Magnet:strength=0.5

Self-play tends to circle around an equilibrium. A pull towards a slow copy of the policy, the magnet, damps that.
"""

import copy

import torch


class Magnet:
    def __init__(self, strength=0.5, rate=0.005):
        """The magnet moves `rate` of the way to the network after each gradient step."""
        self.strength, self.rate = strength, rate
        self.magnet = None

    def loss(self, batch, usual):
        if self.magnet is None:
            return usual
        own, slow = batch.logits.log_softmax(1), batch.logits_of(self.magnet).log_softmax(1)
        kl = batch.weights @ (own.exp() * (own - slow)).sum(1)
        return usual + self.strength * kl, {"kl": kl}

    @torch.no_grad()
    def after_update(self, run):
        if self.magnet is None:
            self.magnet = copy.deepcopy(run.model)
            self.magnet.network.to(run.model.device)
        for slow, weight in zip(self.magnet.network.parameters(), run.model.network.parameters(), strict=True):
            slow.lerp_(weight, self.rate)

    def state_dict(self):
        return {"magnet": self.magnet}

    def load_state_dict(self, state):
        self.magnet = state["magnet"]
