"""The model that a run starts from: a new network, ours or a user's, or the one that `init` names."""

from dataclasses import replace
from typing import Any

import torch

from tindahan_env.agents.loading import load_neural_agent
from tindahan_env.agents.neural.compute import seeded
from tindahan_env.agents.neural.contract_check import check_contract
from tindahan_env.agents.neural.features.traced import OF_GAME
from tindahan_env.agents.neural.model import NETWORKS, Architecture, Model
from tindahan_env.agents.neural.user_classes import class_code, parse_class, spell_class
from tindahan_env.core.games import game_named
from tindahan_env.core.setup import Setup
from tindahan_env.support.errors import InputError
from tindahan_env.support.validation import one_of
from tindahan_env.train.run.memory import check_memory
from tindahan_env.train.settings import UNSET, Settings


def architecture_of(settings: Settings) -> Architecture:
    if settings.has_users_network:
        return Architecture(*parse_class(settings.network))
    try:
        kind = one_of("network", settings.network, NETWORKS)
    except InputError as error:
        raise InputError(f"{error} Or name your own class, as in net.py:Net.") from None
    if kind == "relative" and game_named(settings.game).name not in OF_GAME:
        raise InputError(f"The relative network has no inputs for {settings.game}. Use --network fruit.")
    return Architecture(kind, {"width": settings.width, "depth": settings.depth})


def _reading_rules(model: Model, seed: int) -> Model:
    """The model with inputs for the rules. It plays as before until it has learnt from them."""
    kind, options = model.architecture
    if kind != "relative":
        raise InputError("Only the relative network has inputs for the rules. Use it, or leave --vary-rules out.")
    grown = Model(model.game, Architecture(kind, {**options, "reads_rules": True}), seed)
    grown.network.load_state_dict(model.network.state_dict(), strict=False)
    grown.learnt_deals = model.learnt_deals
    return grown


def _as_in(model: Model, settings: Settings) -> Settings:
    """The settings, with the network that `init` brings."""
    kind, options = model.architecture
    own: dict[str, Any] = {"network": kind, "width": options.get("width"), "depth": options.get("depth")}
    if model.architecture.is_users:
        own = {"network": spell_class(kind, options), "width": Settings.width, "depth": Settings.depth}
        if settings.has_users_network and class_code((asked := architecture_of(settings)).type) == model.code:
            own["network"] = settings.network if asked.options == options else own["network"]
    for name, value in own.items():
        if getattr(settings, name) not in (value, UNSET[name]):
            raise InputError(f"A run keeps the {name} of its --init, which is {value}. Leave --{name} out, or --init.")
    return replace(settings, **own)


def first_model(
    settings: Settings, setups: list[Setup], init: str, device: torch.device, reads_rules: bool
) -> tuple[Model, Settings]:
    """`init` is the name of a model, or empty for random weights. It also gives the settings as they then stand.

    A resumed run `reads_rules` if its `init` did.
    """
    largest = max(setups, key=lambda setup: setup.players)
    if model := load_neural_agent(init).model_for(setups[0]) if init else None:
        settings = _as_in(model, settings)
    architecture = architecture_of(settings)
    if not architecture.is_users:
        check_memory(settings, largest, device)
    model = model or Model(setups[0].name, architecture, settings.seed)
    if settings.vary_rules or reads_rules:
        model = _reading_rules(model, settings.seed)
    model.rule_ranges = OF_GAME[model.game].RULE_RANGES if settings.vary_rules else {}
    model.network.to(device)
    if architecture.is_users:
        with seeded(settings.seed, device):  # a lazy layer draws its weights on its first call
            for setup in setups:
                check_contract(model, setup)
        check_memory(settings, largest, device, model.network)
    model.trained_on, model.algo, model.reward = tuple(setups), settings.algo, settings.reward
    return model, settings if architecture.is_users else replace(settings, network=architecture.type)
