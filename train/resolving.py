"""From what a user gives, in flags, a file or Python, to the settings of a run."""

import json
import os
import warnings
from collections import Counter
from collections.abc import Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from tindahan_env.agents.bots.rule_bots import Coach
from tindahan_env.agents.neural.user_classes import name_class
from tindahan_env.core.games import game_named
from tindahan_env.eval.reports.text import table_of
from tindahan_env.formats.documents import write_setup
from tindahan_env.formats.record_files import checked_records
from tindahan_env.support import limits
from tindahan_env.support.errors import InputError, brief
from tindahan_env.support.reading import by_plain_name, read_file_path
from tindahan_env.train.run.folder import TrainingFolder
from tindahan_env.train.settings import LENGTHS, Settings


def _as_text(key: str, value: Any) -> Any:
    """Python may give a path or a class where a file can only give its name."""
    if key == "opponents" and isinstance(value, list | tuple):
        return [_as_text("", item) for item in value]
    if key in ("network", "method") and not isinstance(value, str):
        return name_class(key, value)
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _merged(below: Mapping[str, Any], layer: Mapping[str, Any]) -> dict[str, Any]:
    named = by_plain_name(layer.items(), "setting")
    above = {key: _as_text(key, value) for key, value in named.items() if value is not None}
    if not isinstance(rules := above.get("rules", {}), Mapping):
        raise InputError(f"rules must be a table of options and their values, not {brief(rules)}.")
    kept = {key: value for key, value in below.items() if key not in LENGTHS or not above.keys() & LENGTHS}
    return kept | above | {"rules": {**below.get("rules", {}), **by_plain_name(rules.items(), "rule")}}


def _table_of_records(settings: Settings, asked: Mapping[str, Any]) -> dict[str, Any]:
    """The game, players and rules of the deals to imitate, if the file has only one table that fits what was asked."""
    path = read_file_path("records", settings.records)
    if path.is_file():
        with path.open("rb") as file:
            if sum(1 for line in islice(file, 2 * limits.IMITATED_DEALS) if len(line) > 8) > limits.IMITATED_DEALS:
                raise InputError(f"{path} has over {limits.IMITATED_DEALS:,} deals. Learn from a part of it at a time.")
    tables = Counter(json.dumps(write_setup(record.setup)) for _, record in checked_records(path))
    fitting = [
        table | ({"players": settings.players} if "players" in asked else {})
        for table in map(json.loads, tables)
        if ("game" not in asked or table["game"] == settings.game)
        and ("players" not in asked or table["players"] in settings.players)
    ]
    if not fitting:
        wanted = "".join(f" of {key} {asked[key]}" for key in ("game", "players") if key in asked)
        raise InputError(f"{path} holds no deal{wanted}. `eval --record` writes some.")
    if asked["rules"]:
        fitting = [table | {"rules": {}} for table in fitting] if len(tables) > 1 else fitting
    if any(table != fitting[0] for table in fitting):
        found = "; ".join(f"{count:,} of {table_of(json.loads(table))}" for table, count in tables.most_common(5))
        raise InputError(f"{path} has deals of several tables: {found}. Choose with --game, --players and --rule.")
    return dict(fitting[0])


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


def resolve(*layers: Mapping[str, Any], resumed: Path | None = None) -> Settings:
    """Later layers override earlier ones, and all override the settings of the run that is `resumed`."""
    asked: dict[str, Any] = {}
    for layer in layers:
        asked = _merged(asked, layer)
    stored = TrainingFolder.settings_in(resumed, asked.keys() - {"rules"}) if resumed else {}
    settings = Settings.checked(_merged(stored, asked))
    if settings.algo == "imitation" and not resumed:
        settings = Settings.checked(_merged(_table_of_records(settings, asked), asked))
    for name, reason in _unused(settings).items():
        if name in asked and getattr(settings, name):
            warnings.warn(f"--{name.replace('_', '-')} is ignored: {reason}.", stacklevel=3)
    return settings
