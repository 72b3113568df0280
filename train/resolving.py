"""From what a user gives, in flags, a file or Python, to the settings of a run."""

import os
import warnings
from collections.abc import Mapping
from typing import Any

from tindahan_env.agents.bots.rule_bots import Coach
from tindahan_env.agents.neural.user_networks import name_class
from tindahan_env.core.games import game_named
from tindahan_env.formats.documents import write_setup
from tindahan_env.formats.record_files import checked_records
from tindahan_env.support.errors import InputError, brief
from tindahan_env.support.reading import by_plain_name, read_file_path
from tindahan_env.train.settings import LENGTHS, Settings


def _as_text(key: str, value: Any) -> Any:
    """Python may give a path or a class where a file can only give its name."""
    if key == "opponents" and isinstance(value, list | tuple):
        return [_as_text("", item) for item in value]
    if key == "network" and not isinstance(value, str):
        return name_class(value)
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _merged(below: Mapping[str, Any], layer: Mapping[str, Any]) -> dict[str, Any]:
    named = by_plain_name(layer.items(), "setting")
    above = {key: _as_text(key, value) for key, value in named.items() if value is not None}
    if not isinstance(rules := above.get("rules", {}), Mapping):
        raise InputError(f"rules must be a table of options and their values, not {brief(rules)}.")
    kept = {key: value for key, value in below.items() if key not in LENGTHS or not above.keys() & LENGTHS}
    return kept | above | {"rules": {**below.get("rules", {}), **by_plain_name(rules.items(), "rule")}}


def _table_of_records(settings: Settings, game_is_given: bool) -> dict[str, Any]:
    """The game, players and rules of the first deal in the file to imitate."""
    path = read_file_path("records", settings.records)
    for _, record in checked_records(path):
        if not game_is_given or record.setup.name == settings.game:
            return dict(write_setup(record.setup))
    raise InputError(f"{path} holds no deal{f' of {settings.game}' * game_is_given}. `eval --record` writes some.")


def _unused(settings: Settings) -> dict[str, str]:
    """The settings that mean nothing beside the others, and why."""
    unused = {} if settings.opponents else {"self_share": "there is no --opponent"}
    if not Coach.knows(game_named(settings.game).name):
        unused["coach"] = f"{settings.game} has no coach"
    if settings.algo != "selfplay":
        unused["coach"] = "only self-play has a coach"
    if settings.algo == "imitation":
        unused["gae_lambda"] = "imitation estimates no advantages"
    if settings.has_users_network:
        unused |= dict.fromkeys(("width", "depth"), "your network's settings go in its name, as in net.py:Net:width=64")
    return unused


def resolve(*layers: Mapping[str, Any], stored: Mapping[str, Any] | None = None) -> Settings:
    """Later layers override earlier ones, and all override the `stored` settings of a run that is resumed."""
    asked: dict[str, Any] = {}
    for layer in layers:
        asked = _merged(asked, layer)
    settings = Settings.checked(_merged(stored or {}, asked))
    if settings.algo == "imitation" and not stored:
        settings = Settings.checked(_merged(_table_of_records(settings, "game" in asked), asked))
    for name, reason in _unused(settings).items():
        if name in asked and getattr(settings, name):
            warnings.warn(f"--{name.replace('_', '-')} is ignored: {reason}.", stacklevel=3)
    return settings
