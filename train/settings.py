"""Every setting of a training run. Each is a flag of `tindahan train`, and a key of its TOML file."""

import math
import re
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
ALGORITHMS = ("selfplay", "maskable-ppo", "imitation")
REWARDS = ("margin", "score", "win")
METRICS = ("margin", "nash_conv")
LENGTHS = ("minutes", "steps")
HARDWARE = ("device", "threads")  # the settings that a resumed run may change
LEAGUE_SNAPSHOTS = 10
MOST_SEED = 2**31
_SPACES_OUTSIDE_TEXT = re.compile(
    r"""("(?:[^"\\\n]|\\.)*"|'[^'\n]*')|[^\S\r\n]"""
)  # such as a web page's no-break space
NEUTRAL: dict[str, Any] = {"learn_share": 1.0, "weight_decay": 0.0}  # the values at which these settings do nothing
# Its own defaults. It has Adam alone, which wants smaller steps.
_MASKABLE_PPO: dict[str, Any] = {
    "opponents": ("random", "greedy", "heuristic"),
    "deals": 512,
    "minibatch": 1024,
    "learning_rate": 2e-3,
    "entropy": 0.05,
    "gae_lambda": 0.6,
    **NEUTRAL,
}
# The noise of large steps holds a long run back, and small steps a short one.
_LONG_MINUTES, _LONG_STEPS, _LONG_RATE = 2, 20_000_000, 3e-3
_USERS_NETWORK = {"minibatch": 1024, "learning_rate": 2e-3, "learn_share": 1.0}  # for any size and shape
_IMITATION = {"minibatch": 512, "learn_share": 1.0}
# A trained model needs gentle steps. Its network is its own, so those settings start as no value.
_FROM_A_MODEL = {"learning_rate": 4e-4, "entropy": 0.02, "coach": 0.0, "minibatch": 4096}
UNSET: dict[str, Any] = {"network": "", "width": 0, "depth": -1}
# The settings that only some trainers have.
_TRAINERS_OF = {
    **dict.fromkeys(("learn_share", "vary_rules", "method", "clip", "epochs", "league", "self_share"), ("selfplay",)),
    **dict.fromkeys(("records", "imitate"), ("imitation",)),
    "weight_decay": ("selfplay", "imitation"),
    "opponents": ("selfplay", "maskable-ppo"),
}


def _setting(default: Any, meaning: str, low: float = 0, high: float = math.inf) -> Any:
    return field(default=default, metadata={"help": meaning, "low": low, "high": high})


@dataclass(frozen=True)
class Settings:
    algo: str = _setting("selfplay", "The trainer: selfplay, maskable-ppo or imitation.")
    game: str = _setting(defaults.GAME, "The game: tindahan or bastos.")
    players: tuple[int, ...] = _setting(
        (defaults.PLAYERS,), "The number of players. Self-play takes several, as in 3,4,5."
    )
    rules: Mapping[str, Any] = field(default_factory=dict)
    vary_rules: bool = _setting(False, "Draw house rules for the deals, so that one model serves them all.")
    match: bool = _setting(False, "Train on whole matches.")
    reward: str = _setting(defaults.REWARD, "What the learner is paid: margin, score or win.")
    seed: int = _setting(0, "Fixes the deals and the first weights.", high=MOST_SEED)
    minutes: float = _setting(0.0, f"How long to train. Without this or --steps, it is {DEFAULT_MINUTES:g}.")
    steps: int = _setting(0, "How many of the learner's decisions to train on.")
    opponents: tuple[str, ...] = _setting((), "An agent for the other seats; repeat it for a mix.")
    self_share: float = _setting(0.0, "With --opponent: the share of tables that stay pure self-play.", high=1)
    snapshots: int = _setting(0, "Keep this many models, evenly spaced, in snapshots/.", high=limits.SNAPSHOTS)
    league: float = _setting(
        0.0,
        f"The share of tables where the other seats are the run's earlier snapshots ({LEAGUE_SNAPSHOTS}, unless set).",
        high=1,
    )
    records: str = _setting("", "For imitation: the .jsonl file whose moves to learn.")
    imitate: str = _setting("", "For imitation: learn only the moves of the agent with this label.")
    init: str = _setting("", "A model to start from, whose network, width and depth it takes.")
    network: str = _setting("relative", "relative, the older fruit, or your own class as file.py:Name or module:Name.")
    method: str = _setting("", "A training method of your own, as file.py:Name: a loss, or a call after each update.")
    device: str = _setting("cpu", "cpu, cuda, cuda:N, mps, or auto for a GPU if there is one.")
    threads: int = _setting(
        2, "CPU cores to train on. Up to one for each 512 --deals can be kept busy.", low=1, high=limits.THREADS
    )
    width: int = _setting(64, "Features for each fruit in the network.", low=2, high=limits.WIDTH)
    depth: int = _setting(2, "Residual blocks in the network.", high=limits.DEPTH)
    deals: int = _setting(
        1024, "Deals played in each iteration, at each number of players.", low=2, high=limits.TRAINING_DEALS
    )
    minibatch: int = _setting(2048, "Decisions in each gradient step.", low=2)
    learning_rate: float = _setting(
        5e-3,
        f"The learning rate at the start. It falls almost to 0. Self-play starts at {_LONG_RATE} in a run of at least "
        f"{_LONG_MINUTES} minutes or {_LONG_STEPS:,} steps.",
        high=1,
    )
    entropy: float = _setting(0.22, "The entropy bonus at the start; it falls to a tenth.", high=10)
    gae_lambda: float = _setting(
        0.5, "The lambda of generalized advantage estimation. Lower relies more on the critic.", high=1
    )
    clip: float = _setting(0.2, "How far PPO lets the chance of a move change in an iteration.", high=1000)
    epochs: int = _setting(1, "Passes over each iteration's decisions.", low=1, high=100)
    coach: float = _setting(
        0.3, "The weight of the loss that leads early self-play to the abstainer bonus. 0 turns it off.", high=100
    )
    eval_against: str = _setting("heuristic", "The agent that the evaluations during training play against.")
    eval_deals: int = _setting(500, "Deals in each evaluation.", low=2)
    evals: int = _setting(10, "How many evaluations a run makes.", low=1, high=10_000)
    metric: str = _setting("margin", "margin, or nash_conv to find the exact exploitability too, in a small game.")
    learn_share: float = _setting(
        0.35,
        "The share of self-play's decisions to learn from, drawn by the size of their advantages.",
        low=0.01,
        high=1,
    )
    weight_decay: float = _setting(0.05, "Decoupled weight decay for the network's matrices.", high=1)
    # An experiment's runs are: each is evaluated from step 0, at exactly the same steps, and on the same deals.
    comparable: bool = False

    @property
    def has_users_network(self) -> bool:
        return ":" in self.network

    @property
    def evaluation_seed(self) -> int:
        return 0 if self.comparable else self.seed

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
        values["reward"] = one_of("reward", values.get("reward", cls.reward), REWARDS)
        values["metric"] = one_of("metric", values.get("metric", cls.metric), METRICS)
        values["game"] = plain(values.get("game", cls.game))
        if values.get("minutes") and values.get("steps"):
            raise InputError("Give --minutes or --steps, not both.")
        if not values.get("minutes") and not values.get("steps"):
            if "minutes" in given or "steps" in given:
                raise InputError("There is nothing to train in no time. Give --minutes or --steps above 0.")
            values["minutes"] = DEFAULT_MINUTES
        is_long = values.get("minutes", 0) >= _LONG_MINUTES or values.get("steps", 0) >= _LONG_STEPS
        own_defaults: dict[str, Any] = {"learning_rate": _LONG_RATE} if is_long and values["algo"] == "selfplay" else {}
        own_defaults |= _USERS_NETWORK if ":" in values.get("network", "") else {}
        own_defaults |= {"maskable-ppo": _MASKABLE_PPO, "imitation": _IMITATION}.get(values["algo"], {})
        own_defaults |= _FROM_A_MODEL | UNSET if values.get("init") else {}
        own_defaults |= {"snapshots": LEAGUE_SNAPSHOTS} if values.get("league") else {}
        settings = cls(**own_defaults | {name: value for name, value in values.items() if value != ()})
        _check_together(settings)
        return settings

    def document(self) -> dict[str, Any]:
        own = {name: list(value) if isinstance(value, tuple) else value for name, value in asdict(self).items()}
        return {name: own[name] for name in own if not self.has_users_network or name not in ("width", "depth")}


def _check_together(settings: Settings) -> None:
    for name, trainers in _TRAINERS_OF.items():
        is_set = getattr(settings, name) != NEUTRAL.get(name, getattr(Settings, name))
        if is_set and settings.algo not in trainers:
            raise InputError(f"{name} is not a setting of {settings.algo}. Leave it out, or use --algo {trainers[0]}.")
    if len(settings.players) > 1 and settings.algo == "maskable-ppo":
        raise InputError("maskable-ppo takes one number of players. Give one, or use --algo selfplay.")
    if settings.league and settings.snapshots < 2:
        raise InputError("A league plays earlier snapshots, and the last comes at the end. Give --snapshots 2 or more.")
    if settings.algo == "imitation" and not settings.records:
        raise InputError("Imitation needs moves to learn. Name a file of them with --records.")
    if settings.algo == "imitation" and settings.match:
        raise InputError("Imitation learns deal by deal, even from the deals of matches. Leave --match out.")
    if settings.comparable and settings.evals > settings.steps:
        raise InputError("Runs are compared at the same steps, not minutes. Give steps, and at least as many as evals.")


def _checked(name: str, value: Any, item: Any) -> Any:
    default, low, high = item.default, item.metadata.get("low"), item.metadata.get("high")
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
        table = tomllib.loads(_SPACES_OUTSIDE_TEXT.sub(lambda found: found[1] or " ", text))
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
