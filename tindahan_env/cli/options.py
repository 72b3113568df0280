"""The flags that several commands share."""

import functools
import inspect
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

from tindahan_env.support.errors import InputError, brief

AGENT_HELP = (
    "An agent: random, greedy, heuristic, montecarlo, pretrained, search, a model or run folder, "
    "file.py:Class, module:Class or exec:COMMAND. Put LABEL= in front to name it in the report."
)

Game = Annotated[str, typer.Option(help="The game: tindahan or bastos.")]
Players = Annotated[int, typer.Option(help="The number of players: 3 to 5 for Tindahan, 3 or 4 for Bastos.")]
Rule = Annotated[
    list[str] | None, typer.Option(metavar="KEY=VALUE", help="A rule option, as in sellers=6. Repeatable.")
]
Match = Annotated[bool, typer.Option("--match", help="Play whole matches. Every count of deals then counts matches.")]
Seed = Annotated[int, typer.Option(help="The seed for the deals and for the agents' random choices.")]
Deals = Annotated[int, typer.Option(help="How many deals. Each is played from every seat.")]
Workers = Annotated[int, typer.Option(help="Worker processes to play in. The result does not depend on how many.")]
Ray = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Play on a Ray cluster: its HOST:PORT, auto, or local for a new one."),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Csv = Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the result as CSV.")]
Html = Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a self-contained report with plots.")]
Record = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Save the deals that were played, as a .jsonl file of records.")
]
TrustPickle = Annotated[
    bool, typer.Option("--trust-pickle", help="Load Stable-Baselines3 .zip files, which can run code.")
]
MoveTimeout = Annotated[float, typer.Option(metavar="SECONDS", help="The time that an exec: bot has for each move.")]
StartupTimeout = Annotated[
    float, typer.Option(metavar="SECONDS", help="The extra time that it has for its first move.")
]

_TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def _rule_value(text: str) -> Any:
    if text.lower() in _TRUTHS:
        return _TRUTHS[text.lower()]
    try:
        numbers = [int(part) for part in text.strip("()[]").replace(",", " ").split()]
    except ValueError:
        return text  # the rule's own check says what it wants
    return numbers[0] if len(numbers) == 1 else numbers


def rules_from(flags: Iterable[str] | None) -> dict[str, Any]:
    rules = {}
    for item in flags or ():
        key, equals, value = item.partition("=")
        if not equals:
            raise InputError(f"Cannot read --rule {brief(item)}. Write KEY=VALUE, as in sellers=6 or stall_prizes=4,2.")
        rules[key.strip().replace("-", "_")] = _rule_value(value.strip())
    return rules


def taking(command: Callable[..., None], parameters: list[inspect.Parameter]) -> Callable[..., None]:
    """`command`, described to typer as taking these parameters."""
    vars(command)["__signature__"] = inspect.Signature(parameters)
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command


def with_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer the fields of a dataclass as flags, in place of the command's first parameter, which is one."""
    first, *own = inspect.signature(command).parameters.values()
    fields = inspect.signature(first.annotation).parameters

    @functools.wraps(command)
    def flat(**given: object) -> None:
        command(first.annotation(**{name: given.pop(name) for name in fields}), **given)

    return taking(flat, [*own, *fields.values()])
