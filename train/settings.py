"""Every setting of a training run. Each is a flag of `tindahan train`, and a key of its TOML file."""

import math
import tomllib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, Self

from tindahan_env.support import defaults, limits
from tindahan_env.support.errors import InputError, brief
from tindahan_env.support.files import decoded
from tindahan_env.support.reading import by_plain_name, plain, read_list
from tindahan_env.support.validation import flag, one_of, real_number, whole_number

DEFAULT_MINUTES = 2.0
ALGORITHMS = ("selfplay", "maskable-ppo")
# Its own defaults. It has Adam alone, which wants smaller steps.
_MASKABLE_PPO: dict[str, Any] = {
    "opponents": ("random", "greedy", "heuristic"),
    "deals": 512,
    "minibatch": 1024,
    "learning_rate": 2e-3,
    "entropy": 0.05,
}
_SELF_PLAY_ONLY = ("learn_share", "weight_decay", "revive")


def _setting(default: Any, meaning: str, low: float = 0, high: float = math.inf) -> Any:
    return field(default=default, metadata={"help": meaning, "low": low, "high": high})


@dataclass(frozen=True)
class Settings:
    algo: str = _setting("selfplay", "The trainer: selfplay or maskable-ppo.")
    game: str = _setting(defaults.GAME, "The game: tindahan or bastos.")
    players: tuple[int, ...] = _setting(
        (defaults.PLAYERS,), "The number of players. Self-play takes several, as in 3,4,5."
    )
    rules: Mapping[str, Any] = field(default_factory=dict)
    match: bool = _setting(False, "Train on whole matches.")
    seed: int = _setting(0, "Fixes the deals and the first weights.", high=2**31)
    minutes: float = _setting(0.0, f"How long to train. Without this or --steps, it is {DEFAULT_MINUTES:g}.")
    steps: int = _setting(0, "How many of the learner's decisions to train on.")
    opponents: tuple[str, ...] = _setting((), "An agent for the other seats; repeat it for a mix.")
    self_share: float = _setting(0.0, "With --opponent: the share of tables that stay pure self-play.", high=1)
    init: str = _setting("", "A model to start from, whose network, width and depth it takes.")
    network: str = _setting("relative", "The type of network: relative, or the older fruit.")
    device: str = _setting("cpu", "cpu, cuda, cuda:N, mps, or auto for a GPU if there is one.")
    threads: int = _setting(2, "CPU threads for the network.", low=1, high=limits.THREADS)
    width: int = _setting(96, "Features for each fruit in the network.", low=2, high=limits.WIDTH)
    depth: int = _setting(2, "Residual blocks in the network.", high=limits.DEPTH)
    deals: int = _setting(1024, "Deals played in each iteration.", low=2, high=limits.TRAINING_DEALS)
    minibatch: int = _setting(4096, "Decisions in each gradient step.", low=2)
    learning_rate: float = _setting(7e-3, "The learning rate at the start. It falls almost to 0.", high=1)
    entropy: float = _setting(0.15, "The entropy bonus at the start; it falls to a tenth.", high=10)
    gae_lambda: float = _setting(
        0.6, "The lambda of generalized advantage estimation. Lower relies more on the critic.", high=1
    )
    coach: float = _setting(
        0.3, "The weight of the loss that leads early self-play to the abstainer bonus. 0 turns it off.", high=100
    )
    eval_against: str = _setting("heuristic", "The agent that the evaluations during training play against.")
    eval_deals: int = _setting(500, "Deals in each evaluation.", low=2)
    evals: int = _setting(10, "How many evaluations a run makes.", low=1, high=10_000)
    learn_share: float = _setting(
        1.0,
        "The share of self-play's decisions to learn from, drawn by the size of their advantages.",
        low=0.01,
        high=1,
    )
    weight_decay: float = _setting(0.0, "Decoupled weight decay for the inner matrices, in self-play.", high=1)
    revive: bool = _setting(False, "Re-initialize the network's dead units now and then, in self-play.")

    @classmethod
    def checked(cls, given: Mapping[str, Any]) -> Self:
        known = {item.name: item for item in fields(cls)}
        given = {
            one_of("setting", name, known): value for name, value in by_plain_name(given.items(), "setting").items()
        }
        values = {
            name: value if name == "rules" else _checked(name, value, known[name]) for name, value in given.items()
        }
        values["algo"] = one_of("algo", values.get("algo", cls.algo), ALGORITHMS)
        values["game"] = plain(values.get("game", cls.game))
        if values.get("minutes") and values.get("steps"):
            raise InputError("Give --minutes or --steps, not both.")
        if not values.get("minutes") and not values.get("steps"):
            if "minutes" in given or "steps" in given:
                raise InputError("There is nothing to train in no time. Give --minutes or --steps above 0.")
            values["minutes"] = DEFAULT_MINUTES
        if values["algo"] == "maskable-ppo":
            values = _MASKABLE_PPO | {name: value for name, value in values.items() if value != ()}
            if len(values.get("players", ())) > 1 or values.get("self_share"):
                raise InputError("maskable-ppo takes one number of players, and no self-play. Use --algo selfplay.")
            for name in _SELF_PLAY_ONLY:
                if values.get(name, known[name].default) != known[name].default:
                    raise InputError(f"{name} is a setting of self-play. Leave it out, or use --algo selfplay.")
        if values.get("revive") and len(values.get("players", ())) > 1:  # a unit may be idle at one count alone
            raise InputError("revive takes one number of players. Give one, or leave it out.")
        return cls(**values)

    def document(self) -> dict[str, Any]:
        return {name: list(value) if isinstance(value, tuple) else value for name, value in asdict(self).items()}


def _checked(name: str, value: Any, item: Any) -> Any:
    default, low, high = item.default, item.metadata["low"], item.metadata["high"]
    if name == "players":
        counts = read_list(value) if isinstance(value, str) else value if isinstance(value, list | tuple) else [value]
        return tuple(whole_number("The number of players", count, 0) for count in counts or [value])
    if isinstance(default, bool):
        return flag(name, value)
    if isinstance(default, int):
        return whole_number(name, value, int(low), None if high == math.inf else int(high))
    if isinstance(default, float):
        return real_number(name, value, low, high)
    texts = value if isinstance(default, tuple) and isinstance(value, list | tuple) else [value]
    if not all(isinstance(text, str) for text in texts):
        raise InputError(f"{name} must be text, not {brief(value)}.")
    return tuple(texts) if isinstance(default, tuple) else value


def read_settings(path: Path) -> dict[str, Any]:
    """A TOML file's settings. Keys may be spelled like the flags, with hyphens, and in any letter case."""
    try:
        with decoded(path.open("rb")) as file:
            text = file.read(limits.FILE_BYTES + 1)
        if len(text) > limits.FILE_BYTES:
            raise ValueError(f"it is over {limits.FILE_BYTES:,} bytes long")
        table = tomllib.loads(text)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not TOML in UTF-8: {error}. Write lines like: minutes = 2") from None
    table = by_plain_name(table.items(), "setting")
    if (version := whole_number(f"The version in {path}", table.pop("version", 1), 1)) > 1:
        raise InputError(f"{path} has version {version}, and this release reads up to 1. Upgrade tindahan-env.")
    if not isinstance(table.get("rules", {}), dict):
        raise InputError(f"rules in {path} must be a table, as in: rules = {{ sellers = 6 }}")
    if "rules" in table:
        table["rules"] = by_plain_name(table["rules"].items(), "rule")
    return table
